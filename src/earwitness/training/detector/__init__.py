"""Training, calibrating and exporting a detector."""
