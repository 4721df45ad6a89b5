"""From labelled rows to a saved model."""
