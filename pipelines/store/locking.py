"""One refresh at a time, with a lock that a killed run does not keep."""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .files import Files
from .records import Conflict, StoreError

_LEASE = "refresh.lease"
LEASE_S = 60


@contextmanager
def refresh_lock(files: Files) -> Iterator[None]:
    """Raises `Conflict` if it is taken."""
    try:
        release = _lock_folder(files.folder) if files.folder else _take_lease(files)
    except (BlockingIOError, FileExistsError):
        raise Conflict(f"a refresh of {files.name} is already running") from None
    try:
        yield
    finally:
        release()


def _lock_folder(folder: Path) -> Callable[[], None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return lambda: os.close(descriptor)


def _take_lease(files: Files) -> Callable[[], None]:
    """Two runs may both take over an expired lease. Even then, only one of them can deploy."""
    with suppress(FileNotFoundError):
        if time.time() - files.written_at(_LEASE) > LEASE_S:
            files.remove(_LEASE)
    files.write(_LEASE, b"refreshing", exclusive=True)
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE_S / 6):
            with suppress(StoreError):
                files.write(_LEASE, b"refreshing")

    def release() -> None:
        done.set()
        renewing.join()
        files.remove(_LEASE)

    (renewing := threading.Thread(target=renew, daemon=True)).start()
    return release
