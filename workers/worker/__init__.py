"""The worker: posts in, labels out, at least once."""
