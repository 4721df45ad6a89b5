"""What people run in place of Tocsin. These modules run in environments of their own."""
