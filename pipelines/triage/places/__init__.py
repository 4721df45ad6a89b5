"""Finding the places that a post names."""
