"""A model as a folder of arrays and JSON."""
