"""Recognisers that write the tags themselves: their corpora, training and scores."""
