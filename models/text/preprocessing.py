"""The preprocessing switches, which are saved with a model."""

import msgspec


class Preprocessing(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Whatever these say, digits become 0, accents go, and e-mail addresses become `<email>`."""

    # Emoticons and emoji become their names. Off, an emoji is a token without a meaning.
    emoticons: bool = True
    # Punctuation and symbols become their names. Off, they are dropped.
    symbols: bool = True
    usernames: bool = True
    lowercase: bool = True
    links: bool = True
    # Hashtags become `<hashtag>`. Off, they are split into words at their capitals.
    hashtags: bool = False
    # Stop words of these languages (ISO 639-1 codes) are removed.
    stop_words: tuple[str, ...] = ()
