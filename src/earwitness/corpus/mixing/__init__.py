"""Training examples, mixed from a manifest's clips."""
