"""Changing a trained model by feedback, without its training data."""
