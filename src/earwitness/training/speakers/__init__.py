"""Training the speaker model."""
