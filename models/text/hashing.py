"""64-bit term hashes, and a table from a hash to a small number.

Saved models hold these hashes, so a change here needs a new format version.
"""

import numpy as np

from ..arrays import Hashes, Ints
from ..compiled import inline, leaf, prefetch

WORD_SEED = np.uint64(0x243F6A8885A308D3)
CHARACTER_SEED = np.uint64(0x13198A2E03707344)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
# A slot packs the top 40 bits of a hash with its value + 1, so that a probe reads one word.
_VALUE_BITS = np.uint64(0xFFFFFF)
_LOOK_AHEAD = 24
MAX_ENTRIES = int(_VALUE_BITS) - 1


@inline
def extend(state: np.uint64, item: int) -> np.uint64:
    return (state ^ np.uint64(item)) * _MULTIPLIER


@inline
def finish(state: np.uint64) -> np.uint64:
    """Bring the well-mixed high bits down to the low ones, which pick the slot."""
    return state ^ (state >> _HALF)


@inline
def _distance(entry: np.uint64, key: np.uint64) -> np.uint64:
    """Within `_VALUE_BITS` only if the slot is empty or holds this key."""
    return np.minimum(entry ^ key, entry)


@inline
def probe(table: Hashes, key: np.uint64) -> np.uint64:
    """The slot that holds `key`, or the empty one where it belongs."""
    mask = np.uint64(len(table) - 1)
    slot = key & mask
    while True:
        # Two at a time and without a branch: one test that the processor can predict.
        after = (slot + np.uint64(1)) & mask
        first, second = _distance(table[slot], key), _distance(table[after], key)
        if min(first, second) <= _VALUE_BITS:
            return (slot + np.uint64(first > _VALUE_BITS)) & mask
        slot = (after + np.uint64(1)) & mask


@inline
def find(table: Hashes, key: np.uint64) -> np.int64:
    """The value stored for `key`, or -1."""
    return np.int64(table[probe(table, key)] & _VALUE_BITS) - 1


@inline
def expect(table: Hashes, key: np.uint64) -> None:
    """Start loading the slot that a search for `key` will read first."""
    prefetch(table, key & np.uint64(len(table) - 1))


@leaf
def find_all(table: Hashes, keys: Hashes) -> None:
    """Replace each key by its value, or by 0 if it has none. Many waits for memory overlap."""
    for key in keys[:_LOOK_AHEAD]:
        expect(table, key)
    for index in range(len(keys)):
        expect(table, keys[np.uint64(min(index + _LOOK_AHEAD, len(keys) - 1))])
        keys[index] = max(find(table, keys[index]), 0)


@inline
def store(table: Hashes, key: np.uint64, value: int) -> None:
    table[probe(table, key)] = (key & ~_VALUE_BITS) | np.uint64(value + 1)


@leaf
def _fill(table: Hashes, keys: Hashes, values: Ints) -> None:
    for index in range(len(keys)):
        store(table, keys[index], values[index])


def empty_table(entries: int) -> Hashes:
    """At most a third full with `entries` keys, so that probes stay short and always end."""
    return np.full(1 << (3 * entries).bit_length(), 0, np.uint64)


def build_table(keys: Hashes, values: Ints | None = None) -> Hashes:
    """Map each key to its value, by default its position."""
    table = empty_table(len(keys))
    _fill(table, keys, np.arange(len(keys)) if values is None else values)
    return table


def holds_values_below(table: Hashes, limit: int) -> bool:
    """Whether a stored table is safe to probe."""
    has_room = len(table).bit_count() == 1 and not table.all()
    return has_room and bool((table & _VALUE_BITS).max() <= limit)


def hash_word(word: str) -> int:
    """What the tokeniser computes for a word that is already normalised."""
    state = int(WORD_SEED)
    for character in word:
        state = (state ^ ord(character)) * int(_MULTIPLIER) % 2**64
    return state ^ (state >> 32)
