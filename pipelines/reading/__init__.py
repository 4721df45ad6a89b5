"""Posts and labelled rows from payloads and files."""
