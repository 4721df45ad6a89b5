"""HTML entities in a post."""

import html
import re

# Bounded, because `html.unescape` raises on a number of thousands of digits.
_ENTITY = re.compile(r"&#?\w{1,32};")


def unescape(text: str) -> str:
    """Also undoes the second escaping in "&amp;lt;", which reposting tools add."""
    # Nearly every entity is "&amp;", which is far cheaper to replace than to parse.
    return _ENTITY.sub(_character, text.replace("&amp;", "&"))


def _character(entity: re.Match[str]) -> str:
    return html.unescape(entity[0])
