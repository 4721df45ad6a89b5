"""Each section takes the `Bench` and returns a `Table`."""
