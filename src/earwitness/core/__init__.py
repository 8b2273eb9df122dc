"""Records, class names and interval arithmetic: what every other package may use."""
