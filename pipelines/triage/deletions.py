"""Remembers deletions, so that a post that comes late or comes again stays away."""

from collections import OrderedDict

_MOST_REMEMBERED = 200_000


class RecentDeletions:
    """Most deletions are of posts that the board never had, so only the latest are kept."""

    def __init__(self) -> None:
        self._ids: OrderedDict[str, None] = OrderedDict()

    def add(self, post_id: str) -> None:
        self._ids[post_id] = None
        if len(self._ids) > _MOST_REMEMBERED:
            self._ids.popitem(last=False)

    def __contains__(self, post_id: str) -> bool:
        return post_id in self._ids
