"""Connections, topics and delivery, for every process that speaks Kafka."""
