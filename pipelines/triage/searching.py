"""A column of text that can be searched again and again at little cost."""

from collections import OrderedDict
from itertools import repeat
from operator import contains

import numpy as np

from ...models.arrays import Bools

_REMEMBERED_SEARCHES = 64
_REMEMBERED_EDITS = 50_000


class TextColumn:
    """Each open page repeats its search, so a repeat reads only the slots changed since."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._edited: list[int] = []
        # What was found, and how many edits there had been by then.
        self._searches: OrderedDict[str, tuple[Bools, int]] = OrderedDict()

    def put(self, slot: int, text: str) -> None:
        """Into a slot in use, or the next."""
        self._texts[slot : slot + 1] = [text]
        self._edited.append(slot)
        if len(self._edited) > _REMEMBERED_EDITS:
            self._edited.clear()
            self._searches.clear()

    def holding(self, part: str) -> Bools:
        texts = self._texts
        if part in self._searches:
            earlier, edits = self._searches.pop(part)
            found, slots = np.pad(earlier, (0, len(texts) - len(earlier))), self._edited[edits:]
            found[slots] = [part in texts[slot] for slot in slots]
        else:
            found = np.fromiter(map(contains, texts, repeat(part)), bool, len(texts))
        self._searches[part] = found, len(self._edited)
        if len(self._searches) > _REMEMBERED_SEARCHES:
            self._searches.popitem(last=False)
        return found
