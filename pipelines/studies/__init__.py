"""The papers' comparisons, rerun on any labelled file."""
