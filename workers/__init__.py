"""Processes and their edges: Kafka, metrics, the web and the command line."""
