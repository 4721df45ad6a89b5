"""Scores a model against labelled posts."""
