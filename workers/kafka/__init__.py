"""The Kafka worker and its connections."""
