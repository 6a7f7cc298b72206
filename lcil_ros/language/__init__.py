"""Sentences: their word vectors, and which taught task they name."""
