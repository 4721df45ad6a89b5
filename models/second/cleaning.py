"""The text that a network sees, in training and in serving alike."""

import re
import unicodedata

from ..text.alphabet import DOMAIN_ENDINGS
from ..text.entities import unescape

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufe0f\ufffd]")
_LINK = re.compile(r"(?:https?://|\bwww\.|\bpic\.twitter\.com/)\S*", re.IGNORECASE)
# The look-behind keeps the search linear on a long word.
_EMAIL = re.compile(r"(?<![\w.+@-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
# Bluesky's handles have dots, and Mastodon's a second @. "@city.Help us" keeps its plea.
_HANDLE = re.compile(
    rf"@\w+(?:@\w+(?:[.-]\w+)+|(?:[.-]\w+)*\.(?:{'|'.join(DOMAIN_ENDINGS)})\b)?", re.ASCII
)
_HASHTAG = re.compile(r"#(\w+)")
_WORD_JOINT = re.compile(r"(?<=[a-zà-ÿа-я])(?=[A-ZА-Я])|(?<=[A-Z])(?=[A-Z][a-z]{2})|_")
_RETWEET = re.compile(r"^(?:rt @ (?:: )?)+")
_DIGIT = re.compile(r"\d")
_LONG_NUMBER = re.compile(r"\+?\(?0(?:[ ().-]{0,2}0){6,}")
_STRETCH = re.compile(r"([^0])\1{3,}")
_REPEATED_MARK = re.compile(r"(?<!\S)(@|http)(?: \1(?!\S))+")
_QUOTES = str.maketrans("‘’“”", "''\"\"")


def clean(text: str) -> str:
    """Lower case, with one short mark for any handle, link, address or phone number.

    Lower case lets a plea in capitals read like any other, and short marks save tokens, which
    are what a network's time goes on.
    """
    text = unicodedata.normalize("NFKC", _UNPRINTABLE.sub(" ", unescape(text)))
    text = _LINK.sub(" http ", text)
    text = _HANDLE.sub(" @ ", _EMAIL.sub(" email ", text))
    text = _HASHTAG.sub(lambda tag: " #" + _WORD_JOINT.sub(" ", tag[1]), text)
    text = _LONG_NUMBER.sub("00000", _DIGIT.sub("0", text))
    text = " ".join(text.lower().translate(_QUOTES).split())
    text = _REPEATED_MARK.sub(r"\1", _RETWEET.sub("", text))
    return _STRETCH.sub(r"\1\1\1", text)
