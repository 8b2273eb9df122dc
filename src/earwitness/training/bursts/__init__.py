"""Training the burst namer and the captioner."""
