"""JSON that is not one record a line: arrays of any size, and pretty-printed objects."""

import re
from collections.abc import Iterable, Iterator

from ..limits import MAX_RECORD_BYTES, too_large
from ..post import Unreadable
from .records import Records, faulty

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_UP_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|' + _STRING + rb")*+", re.DOTALL)
_WHOLE_STRING = re.compile(_STRING + rb"(?=\s*+[^\s:])", re.DOTALL)
_KEY = re.compile(_STRING + rb"\s*+:", re.DOTALL)
_SCALAR = re.compile(rb"(?:[-+.\deE]++|true|false|null)(?=\s*+[,\]])")
_GAP = re.compile(rb"(?:[\s,;]++|//[^\n]*+\n)*+")
# What the end of a block may leave of a scalar or a comment.
_UNFINISHED = re.compile(rb"[-+.\w]++\s*+\Z|/(/[^\n]*+)?\Z")


class _Splitter:
    """Finds where each element ends by counting brackets, and leaves parsing it to the reader."""

    def __init__(self) -> None:
        self.buffer = b""
        self.line = 1
        self.in_array = False
        # Past something that starts no element, fragments would pass for posts.
        self.lost = False
        self._count = 0
        # How far into the buffer's unfinished element we have looked, and how deep that is.
        self._scanned = 0
        self._depth = 0

    def feed(self, block: bytes) -> Records:
        buffer = self.buffer + block
        values: list[bytes] = []
        lines: list[int] = []
        start = counted = 0
        while (start := _skip(_GAP, buffer, start)) < len(buffer):
            if buffer[start] == ord("]" if self.in_array else "["):
                self.in_array = not self.in_array
                start += 1
                continue
            end = self._end(buffer, start)
            if end is None:
                break
            self.line += buffer.count(b"\n", counted, start)
            # On its own, a number would be taken for a post in plain text.
            value = buffer[start:end]
            values.append(value if value[0] in b'{["' else b"[%s]" % value)
            lines.append(self.line)
            counted, start = start, end
        self.line += buffer.count(b"\n", counted, start)
        self.buffer = buffer[start:]
        self._count += len(values)
        return Records(values, lines, range(self._count - len(values) + 1, self._count + 1))

    def _end(self, buffer: bytes, start: int) -> int | None:
        if buffer[start] == ord('"'):
            string = _WHOLE_STRING.match(buffer, start)
            self.lost = not string and _KEY.match(buffer, start) is not None
            return string.end() if string else None
        if buffer[start] not in b"[{":
            scalar = _SCALAR.match(buffer, start)
            self.lost = not scalar and not _UNFINISHED.match(buffer, start)
            return scalar.end() if scalar else None
        position, depth = start + self._scanned, self._depth
        while (position := _skip(_UP_TO_BRACKET, buffer, position)) < len(buffer):
            if buffer[position] == ord('"'):
                break
            depth += 1 if buffer[position] in b"[{" else -1
            position += 1
            if depth <= 0:
                self._scanned = self._depth = 0
                return position
        self._scanned, self._depth = position - start, depth
        return None


def _skip(pattern: re.Pattern[bytes], buffer: bytes, position: int) -> int:
    match = pattern.match(buffer, position)
    return match.end() if match else position


def document_records(blocks: Iterable[bytes]) -> Iterator[Records]:
    """Each element of a top-level array, and each top-level object, with its bytes unchanged."""
    splitter = _Splitter()
    for block in blocks:
        records = splitter.feed(block)
        if records.values:
            yield records
        if splitter.lost:
            yield _stop(splitter.line, Unreadable("malformed", "the JSON is damaged"))
            return
        if len(splitter.buffer) > MAX_RECORD_BYTES:
            yield _stop(splitter.line, too_large())
            return
    if splitter.buffer or splitter.in_array:
        cause = "the JSON is cut short, or a bracket or quote from here on is never closed"
        yield faulty(splitter.line, Unreadable("malformed", cause))


def _stop(line: int, fault: Unreadable) -> Records:
    return faulty(line, Unreadable(fault.reason, f"{fault}; the rest of the file was not read"))
