"""Tuning recognisers to write the tags themselves."""
