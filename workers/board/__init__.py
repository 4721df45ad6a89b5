"""The board: a triage queue and a reputation feed, on the web and on topics."""
