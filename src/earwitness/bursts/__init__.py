"""Vocal bursts: locating, naming and captioning them."""
