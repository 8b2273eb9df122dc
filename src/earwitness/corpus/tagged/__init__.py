"""Corpora of tagged speech: scripts, their readings, and spliced utterances."""
