"""The shapes that a payload comes in."""
