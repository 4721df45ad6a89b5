"""What a model predicts, and how its scores become labels."""
