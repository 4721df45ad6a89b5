"""Cells that stay text when a CSV file is opened in a spreadsheet."""

import re

# Spreadsheets skip blanks and control characters before a formula, and some take full-width signs.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff\u200b]*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def safe_cell(value: object) -> str:
    """The value as text, behind an apostrophe if a spreadsheet would run it as a formula."""
    text = "" if value is None else str(value)
    is_number = isinstance(value, int | float) or _NEGATIVE_NUMBER.fullmatch(text)
    return "'" + text if _FORMULA.match(text) and not is_number else text
