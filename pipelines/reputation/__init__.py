"""What is said about the entities that a user watches."""
