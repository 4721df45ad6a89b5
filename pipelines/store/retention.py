"""Keeps a store's size bounded."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress

from ...models.errors import ModelError
from .files import DRAFT_PREFIX, Files
from .records import Deployment, StoreError
from .versions import CONTENTS, VERSIONS, Versions

DEPLOYMENTS, DECISIONS = "deployments", "decisions"
KEPT_ONLINE, KEPT_OTHERS, KEPT_DECISIONS = 5, 10, 100
# Until it is this old, a file that nothing refers to may be another writer's work in progress.
ABANDONED_S = 600
# A store may be given a folder that holds other things too.
_OURS = re.compile(rf"[0-9a-f]{{64}}|{re.escape(DRAFT_PREFIX)}.*")


def kept_deployments(history: list[Deployment]) -> list[Deployment]:
    """The latest few, and what each of those that are no online update replaced."""
    places = range(len(history))
    others = [at for at in places if history[at].kind != "online"][-KEPT_OTHERS:]
    kept = {*places[-KEPT_ONLINE:], *others, *(at - 1 for at in others if at)}
    return [history[at] for at in sorted(kept)]


def prune_models(
    files: Files, versions: Versions, history: list[Deployment], kept: list[Deployment]
) -> None:
    wanted, retired = _versions_of(kept), _versions_of(history)
    used: set[str] = set()
    freed: set[str] = set()
    for version in versions.names():
        name = f"{VERSIONS}/{version}.json"
        stays = version in wanted or not (version in retired or _is_abandoned(files, name))
        try:
            (used if stays else freed).update(versions.manifest(version).files.values())
        except StoreError:
            raise
        except ModelError:
            if stays:
                # Nobody can tell which files it needs, and it may be a later release's.
                freed.clear()
                used.update(files.names(CONTENTS))
        if not stays:
            files.remove(name)
    for checksum in set(filter(_OURS.fullmatch, files.names(CONTENTS))) - used:
        if checksum in freed or _is_abandoned(files, f"{CONTENTS}/{checksum}"):
            files.remove(f"{CONTENTS}/{checksum}")


def prune_decisions(files: Files) -> None:
    names = files.names(DECISIONS)
    for kind in ("online", "refresh"):
        for name in [name for name in names if re.fullmatch(rf"{kind}-\d+\.json", name)][
            :-KEPT_DECISIONS
        ]:
            files.remove(f"{DECISIONS}/{name}")


def _versions_of(deployments: Iterable[Deployment]) -> set[str]:
    return {name for each in deployments for name in (each.version, each.base, each.origin)}


def _is_abandoned(files: Files, name: str) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - files.written_at(name) > ABANDONED_S
    return False
