"""Term weighting."""
