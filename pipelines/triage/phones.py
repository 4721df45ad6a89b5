"""Contact numbers in a post. They are found by shape, since a post seldom names its country."""

import re

# Not part of a word, an amount, a time or a decimal.
_DIGIT_RUN = re.compile(r"(?<![\w$€£₹])(?<!\d[.:])(?:\(?\+|\()?\d(?:[ ().\-–\xa0]{0,3}\d){6,}")
_NOT_A_NUMBER = re.compile(
    r"""
    (?:19|20)\d\d[-.]\d\d?[-.]\d\d?(?:\ .*)? | \d\d?[-.]\d\d?[-.](?:19|20)\d\d(?:\ .*)?  # dates
    | (?:19|20)\d\d\ ?[-–]\ ?(?:19|20)\d\d  # years
    | \d{1,3}\.\d{4,}(?:\ .*)?  # coordinates
    | [1-9]\d{0,2}(?:[ .]\d00)[ .]000 | [1-9]\d{0,2}0{5,} | \d+00\ ?[-–]\ ?\d+00  # amounts
    """,
    re.VERBOSE,
)
_DIGIT = re.compile(r"\d")
_FEWEST_DIGITS, _USUAL_DIGITS, _MOST_DIGITS = 7, 10, 15


def find_phones(text: str) -> tuple[str, ...]:
    """Each number once, as it was written."""
    found = {}
    for run in _DIGIT_RUN.findall(text):
        if not _NOT_A_NUMBER.fullmatch(run):
            for phone in _split(run):
                found.setdefault(digits_of(phone), phone if ")" in phone else phone.lstrip("("))
    return tuple(found.values())


def digits_of(phone: str) -> str:
    digits = "".join(_DIGIT.findall(phone))
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def _split(run: str) -> list[str]:
    """A run may be several numbers in a row, or a number and then a count."""
    phones, parts, size = [], [], 0
    groups = [(group, len(digits_of(group))) for group in run.split()]
    crowded = sum(length for _, length in groups) > _MOST_DIGITS
    for group, length in groups:
        if length >= _USUAL_DIGITS and parts and not parts[0].startswith(("+", "(", "0")):
            phones.append(" ".join(parts))
            parts, size = [], 0
        parts.append(group)
        size += length
        enough = _USUAL_DIGITS + parts[0].startswith("+")
        if (length >= _FEWEST_DIGITS and size > _FEWEST_DIGITS) or (
            size >= enough and (crowded or "-" in group[1:])
        ):
            phones.append(" ".join(parts))
            parts, size = [], 0
    phones.append(" ".join(parts))
    tidy = (phone.strip(" -–.") for phone in phones)
    return [phone for phone in tidy if _FEWEST_DIGITS <= len(digits_of(phone)) <= _MOST_DIGITS]
