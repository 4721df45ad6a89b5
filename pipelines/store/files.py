"""The few operations that a store needs, on a folder or at any fsspec URL."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from ...models.errors import TocsinError
from .records import StoreError

DRAFT_PREFIX = ".tocsin-draft-"
# A login, in any part of a chained URL and with any characters in its password, or a query.
_SECRETS = re.compile(r"(?<=://)(?:[^/@]*:.*|[^/]*)@|[?#].*")
# What a wrong URL or a missing package raises, as against a server that is away.
_MISTAKES = (ValueError, TypeError, ImportError)


class Files:
    """Each write is atomic. A missing file raises FileNotFoundError, and any other failure
    `StoreError`."""

    def __init__(self, url: str) -> None:
        if not url.strip():
            raise StoreError("a store needs a folder or a URL")
        self._url, self.name = url, _without_secrets(url)
        self.folder: Path | None = None
        try:
            filesystem, root = self._opened
        except StoreError as error:
            # SFTP and the like connect at once. Each use tries again, and reports the failure.
            if isinstance(error.__cause__, _MISTAKES):
                raise
        else:
            self.folder = Path(root) if isinstance(filesystem, LocalFileSystem) else None

    @cached_property
    def _opened(self) -> tuple[Any, str]:
        with self._explained("open"):
            return fsspec.url_to_fs(self._url, use_listings_cache=False)

    @property
    def _filesystem(self) -> Any:
        return self._opened[0]

    def read(self, name: str) -> bytes:
        with self._explained(f"read {name} in", FileNotFoundError):
            return self._filesystem.cat_file(self._path(name))

    def write(self, name: str, content: bytes, *, exclusive: bool = False) -> None:
        """With `exclusive`, raises FileExistsError if anyone has written it before."""
        with self._explained(f"write {name} to", FileExistsError):
            if self.folder:
                _write_locally(self.folder / name, content, exclusive)
            else:
                mode = "create" if exclusive else "overwrite"
                self._filesystem.pipe_file(self._path(name), content, mode=mode)

    def names(self, folder: str) -> list[str]:
        with self._explained("list"), suppress(FileNotFoundError):
            paths = self._filesystem.ls(self._path(folder), detail=False)
            return sorted(map(posixpath.basename, paths))
        return []

    def written_at(self, name: str) -> float:
        with self._explained(f"read {name} in", FileNotFoundError):
            return self._filesystem.modified(self._path(name)).timestamp()

    def remove(self, name: str) -> None:
        with self._explained(f"remove {name} from"), suppress(FileNotFoundError):
            self._filesystem.rm_file(self._path(name))

    def _path(self, name: str) -> str:
        return f"{self._opened[1].rstrip('/')}/{name}"

    @contextmanager
    def _explained(self, doing: str, *expected: type[Exception]) -> Iterator[None]:
        try:
            yield
        except (TocsinError, *expected):
            raise
        except Exception as error:  # Each file system has errors of its own.
            cause = str(error).partition("\n")[0] or type(error).__name__
            cause = " ".join(map(_without_secrets, cause.split(" ")))
            raise StoreError(f"cannot {doing} the store {self.name}: {cause}") from error


def _write_locally(path: Path, content: bytes, exclusive: bool) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise NotADirectoryError(f"{error.filename} is not a folder") from error
    with NamedTemporaryFile(dir=path.parent, prefix=DRAFT_PREFIX) as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        # As open as its folder, so that workers may run as another user.
        Path(draft.name).chmod(path.parent.stat().st_mode & 0o666)
        link = path if exclusive else Path(f"{draft.name}-link")
        link.hardlink_to(draft.name)
        link.replace(path)


def _without_secrets(url: str) -> str:
    return _SECRETS.sub("", url) if "://" in url else url
