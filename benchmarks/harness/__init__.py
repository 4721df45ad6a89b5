"""What the sections share: tweets, pinned processes, Kafka traffic and tables."""
