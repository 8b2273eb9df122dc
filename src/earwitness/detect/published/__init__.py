"""Models in the layout that the Speech Event Detector is published in."""
