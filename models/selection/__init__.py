"""Term selection."""
