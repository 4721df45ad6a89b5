"""Cutting a file into records, each of which is a payload."""
