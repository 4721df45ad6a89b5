"""From needs and offers to cases that responders work on."""
