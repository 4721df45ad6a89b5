"""The published methods' other models, as second readers."""
