"""The input fields that pass through to the output."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from .formats.flat import STRUCT_NAME
from .limits import MAX_DEPTH, check_depth
from .names import USUAL_NAMES, candidates, field_name, lookup

_SCALAR: Any = str | int | float | bool | None


class Keeper:
    """Picks `paths` from a JSON object, and with `keep_all` whatever the post does not replace."""

    def __init__(self, paths: Sequence[str], keep_all: bool, text_field: str | None) -> None:
        self._paths = tuple(paths)
        self._keep_all = keep_all
        self._text_field = text_field
        self._dotted = any("." in path for path in paths)
        names = dict.fromkeys([*paths, *(path.partition(".")[0] for path in paths if "." in path)])
        self._typed = not keep_all and all(map(STRUCT_NAME.fullmatch, names))
        shape: Any = dict[str, Any]
        self._decode_scalars = None
        if self._typed:
            rename = {f"field{position}": name for position, name in enumerate(names)}
            fields = [(field, Any, msgspec.UNSET) for field in rename]
            shape = msgspec.defstruct("Kept", fields, rename=rename)
            if not self._dotted:
                fields = [(field, _SCALAR, msgspec.UNSET) for field in rename]
                scalars = msgspec.defstruct("Scalars", fields, rename=rename, gc=False)
                self._decode_scalars = msgspec.json.Decoder(scalars).decode
        self._decode = msgspec.json.Decoder(shape, float_hook=float).decode

    def pick_scalars(self, sources: Sequence[Any]) -> list[dict[str, Any]] | None:
        """`pick` for many objects with no Python for each, or None unless all values are plain."""
        if self._decode_scalars:
            with suppress(msgspec.DecodeError, UnicodeError):
                return msgspec.to_builtins(list(map(self._decode_scalars, sources)))
        return None

    def pick(self, source: bytes | msgspec.Raw, named_only: bool = False) -> dict[str, Any]:
        """A field that the object lacks is left out. Raises if a kept one cannot be decoded."""
        record = self._decode(source)
        if self._typed:
            record = msgspec.to_builtins(record)
        kept = record
        if self._dotted or not self._typed:
            kept = self._others(record) if self._keep_all and not named_only else {}
            for path in self._paths:
                if (value := lookup(record, path, msgspec.UNSET)) is not msgspec.UNSET:
                    kept[path] = value
        if len(source) > 2 * MAX_DEPTH:
            check_depth(kept)
        return kept

    def _others(self, record: dict[str, Any]) -> dict[str, Any]:
        found = candidates(record, self._text_field)
        replaced = found["text"][:1] + [
            name for role in USUAL_NAMES for name in found[role][:1] if field_name(name) == role
        ]
        return {name: value for name, value in record.items() if name not in replaced}
