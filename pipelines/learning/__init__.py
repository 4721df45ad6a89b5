"""Learning from feedback, at once and by refresh, behind guards. No broker is involved."""
