"""A column of text that can be searched again and again at little cost."""

from collections import OrderedDict
from itertools import compress, repeat
from operator import contains

import numpy as np

from ...models.arrays import Bools

_REMEMBERED_SEARCHES = 64
_REMEMBERED_EDITS = 50_000
_UNREAD, _ABSENT, _PRESENT = range(3)


class TextColumn:
    """Each open page repeats its search, so a repeat reads only the slots changed since."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._edited: list[int] = []
        # What is known of each slot, and how many edits there had been by then.
        self._searches: OrderedDict[str, tuple[np.ndarray, int]] = OrderedDict()

    def put(self, slot: int, text: str) -> None:
        """Into a slot in use, or the next."""
        self._texts[slot : slot + 1] = [text]
        self._edited.append(slot)
        if len(self._edited) > _REMEMBERED_EDITS:
            self._edited.clear()
            self._searches.clear()

    def holding(self, part: str, among: Bools) -> Bools:
        known, edits = self._searches.pop(part, (np.zeros(0, np.uint8), len(self._edited)))
        known = np.pad(known, (0, len(self._texts) - len(known)), constant_values=_UNREAD)
        known[self._edited[edits:]] = _UNREAD
        unread = among & (known == _UNREAD)
        texts = compress(self._texts, unread.tobytes())
        known[unread] = np.fromiter(map(contains, texts, repeat(part)), bool) + _ABSENT
        self._searches[part] = known, len(self._edited)
        if len(self._searches) > _REMEMBERED_SEARCHES:
            self._searches.popitem(last=False)
        return among & (known == _PRESENT)
