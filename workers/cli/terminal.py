"""Showing users' text on a terminal, where it must stay text."""

import re

# Control characters could move the cursor or recolour the screen, and bidirectional overrides
# could reorder the columns.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with a space or U+FFFD for each character that a terminal would act on."""
    return _UNSAFE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)
