"""Posts from a batch of Kafka values, in any of the formats."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from . import limits
from .formats.flat import Layout, fit_layout, flat_posts
from .formats.unpack import Found, Unpacker, only_flat
from .kept import Keeper
from .post import Batch, Post, Skipped, Unreadable

__all__ = ["Batch", "PayloadReader", "Unreadable"]

_REFUSALS = (msgspec.MsgspecError, ValueError, TypeError, RecursionError)
# Compiling a layout costs about as much as reading this many values without one.
_VALUES_PER_LAYOUT = 64


class PayloadReader:
    """Reads values into posts, skips and dead entries, and never raises. Not for two threads.

    Flat JSON goes through a typed decoder compiled for the fields that the stream has shown so
    far. A value that it refuses is unpacked on its own, and the run resumes after it.
    """

    def __init__(
        self, keep: Sequence[str] = (), text_field: str | None = None, keep_all: bool = False
    ) -> None:
        self._text_field = text_field
        self._unpacker = Unpacker(text_field)
        self._keeper = Keeper(keep, keep_all, text_field) if keep or keep_all else None
        self._layout: Layout | None = None
        self._layouts_fitted = 0

    def read(self, values: Sequence[bytes | None], fallback_id: Callable[[int], str]) -> Batch:
        """`fallback_id(index)` names a post that has no id of its own."""
        batch = Batch([], [], [] if self._keeper else None, [], [])
        origins: list[int] = []
        self._layouts_fitted = 0
        typed = values
        if max(map(len, filter(None, values)), default=0) > limits.MAX_RECORD_BYTES:
            typed = [v if v and len(v) <= limits.MAX_RECORD_BYTES else None for v in values]
        pending = iter(typed)
        index = 0
        while index < len(values):
            if records := self._flat_run(pending):
                posts = flat_posts(records, index, fallback_id)
                run = range(index, index + len(posts))
                kept = self._keeper.pick_scalars(values[index : run.stop]) if self._keeper else None
                if self._keeper and kept is None:
                    for origin, post in zip(run, posts, strict=True):
                        self._add(batch, origins, origin, post, values[origin], {})
                elif len(run) == len(values):
                    return Batch(posts, run, kept, [], [])
                else:
                    batch.posts += posts
                    origins += run
                    if batch.kept is not None and kept:
                        batch.kept += kept
                index = run.stop
            if index < len(values):
                self._read_one(batch, origins, index, values[index], fallback_id)
                index += 1
        batch.origins = origins
        return batch

    def _flat_run(self, pending: Iterator[bytes | None]) -> list[Any]:
        """Decodes values until one is refused, and consumes that one too."""
        records: list[Any] = []
        if self._layout is None:
            next(pending)
            return records
        try:  # noqa: SIM105 - `suppress` would cost as much as a flat value
            records.extend(map(self._layout.decode, pending))
        except _REFUSALS:
            pass
        return records

    def _read_one(
        self,
        batch: Batch,
        origins: list[int],
        index: int,
        value: bytes | None,
        fallback_id: Callable[[int], str],
    ) -> None:
        found = self._unpacker.unpack(value)
        if value and self._unpacker.flat_names:
            self._learn(self._unpacker.flat_names, value, index)
        outer = self._envelope_fields(value, found) if self._keeper else {}
        dead_before = len(batch.dead)
        for position, (entry, source) in enumerate(found, 1):
            if isinstance(entry, Post):
                if not entry.id:
                    entry.id = fallback_id(index) + (f"#{position}" if len(found) > 1 else "")
                self._add(batch, origins, index, entry, source, outer)
            elif isinstance(entry, Skipped):
                batch.skipped.append((index, entry))
            else:
                batch.dead.append((index, entry))
        # A dead letter carries the whole value, so one is enough.
        if len(found) > 1 and (faults := batch.dead[dead_before:]):
            first = faults[0][1]
            message = f"{len(faults)} of {len(found)} items cannot be read; the first: {first}"
            batch.dead[dead_before:] = [(index, Unreadable(first.reason, message))]

    def _add(
        self,
        batch: Batch,
        origins: list[int],
        index: int,
        post: Post,
        source: bytes | msgspec.Raw | None,
        outer: dict[str, Any],
    ) -> None:
        if len(post.text) > limits.MAX_TEXT_CHARS:
            batch.dead.append((index, limits.too_long(len(post.text))))
            return
        if self._keeper and batch.kept is not None:
            try:
                kept = self._keeper.pick(source) if source else {}
            except (Unreadable, RecursionError):
                batch.dead.append((index, limits.too_deep()))
                return
            except _REFUSALS as error:
                batch.dead.append((index, Unreadable("malformed", f"a kept field is bad: {error}")))
                return
            batch.kept.append(outer | kept if outer else kept)
        batch.posts.append(post)
        origins.append(index)

    def _envelope_fields(self, value: bytes | None, found: list[Found]) -> dict[str, Any]:
        """Kept fields that stand beside the posts and not in them, such as `matching_rules`."""
        if self._keeper and value and isinstance(found[0][1], msgspec.Raw):
            try:
                return self._keeper.pick(value, named_only=True)
            except _REFUSALS:
                pass
        return {}

    def _learn(self, names: frozenset[str], value: bytes, index: int) -> None:
        if self._layouts_fitted > 3 + index // _VALUES_PER_LAYOUT:
            return
        self._layouts_fitted += 1
        # Widening the layout first lets it cover fields that only some records have.
        options = [names | self._layout.names, names] if self._layout else [names]
        options = (option for option in options if only_flat(option, self._text_field))
        self._layout = fit_layout(options, value, self._text_field) or self._layout
