"""From raw text to hashed terms."""
