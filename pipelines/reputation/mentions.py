"""A post that names an entity, cut down to what the board shows."""

import msgspec

from ...models.errors import InputError

_LONGEST_TEXT = 400


class Mention(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    text: str
    created_at: str | None = None
    url: str | None = None
    intention: str | None = None
    sentiment: str | None = None
    entities: list[str] = []


_many = msgspec.json.Decoder(list[Mention])


class _Labelled(msgspec.Struct, gc=False):
    """Leaves out `entities`, which may be the name of a field kept from the input."""

    id: str
    text: str
    created_at: str | None = None
    url: object = None
    intention: object = None
    sentiment: object = None


_labelled = msgspec.json.Decoder(_Labelled)


def mention_of(record: bytes, entities: list[str]) -> Mention:
    post = _labelled.decode(record)
    text = post.text if len(post.text) <= _LONGEST_TEXT else post.text[:_LONGEST_TEXT] + "…"
    url, intention, sentiment = (
        value if isinstance(value, str) else None
        for value in (post.url, post.intention, post.sentiment)
    )
    return Mention(post.id, text, post.created_at, url, intention, sentiment, entities)


def read_mentions(value: bytes | None) -> list[Mention]:
    try:
        return _many.decode(value or b"")
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"not an array of mentions: {error}") from error
