"""Scoring detections against references."""
