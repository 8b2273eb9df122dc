"""Recognisers: from a recording's speech to timed words."""
