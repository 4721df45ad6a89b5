"""The model store: immutable versions, and a numbered log of which one is deployed."""
