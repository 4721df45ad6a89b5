"""Runs a refresh in a process of its own, which ends when the learner does."""

import asyncio
import os
import shutil
import sys
import threading
from asyncio.subprocess import PIPE
from contextlib import suppress
from tempfile import TemporaryDirectory

import msgspec

from ...models.errors import TocsinError
from ...pipelines.learning.corrections import Arrival
from ...pipelines.learning.refresh import RefreshSettings, refresh_from_feedback
from ...pipelines.store.records import Conflict, Decision
from ...pipelines.store.store import Store

# Beyond the search's own budget.
_LONGEST_RUN_S = 1800
_ALREADY_RUNNING = 75


class Job(msgspec.Struct):
    store: str
    settings: RefreshSettings
    arrivals: list[Arrival]


async def run_refresh(job: Job) -> Decision:
    """Raises `Conflict` if another is running, and `TocsinError` if it fails."""
    with TemporaryDirectory(prefix="tocsin-refresh-") as scratch:
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, scratch),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env=os.environ | {"TMPDIR": scratch},
        )
        assert child.stdin and child.stdout and child.stderr
        try:
            child.stdin.write(msgspec.json.encode(job) + b"\n")
            async with asyncio.timeout(_LONGEST_RUN_S + job.settings.search_s):
                answer, errors = await asyncio.gather(child.stdout.read(), child.stderr.read())
                await child.wait()
        except TimeoutError:
            raise TocsinError("it took too long") from None
        finally:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
    if child.returncode == 0:
        return msgspec.json.decode(answer, type=Decision)
    cause = errors.decode(errors="replace").strip().rpartition("\n")[2]
    kind = Conflict if child.returncode == _ALREADY_RUNNING else TocsinError
    raise kind(cause or f"its process ended with status {child.returncode}")


def _end_with_parent(scratch: str) -> None:
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _main(scratch: str) -> None:
    os.nice(10)
    if not (line := sys.stdin.buffer.readline()).endswith(b"\n"):
        _end_with_parent(scratch)
    threading.Thread(target=_end_with_parent, args=[scratch], daemon=True).start()
    job = msgspec.json.decode(line, type=Job)
    try:
        decision = refresh_from_feedback(Store(job.store), job.arrivals, job.settings)
    except TocsinError as error:
        print(error, file=sys.stderr)
        sys.exit(_ALREADY_RUNNING if isinstance(error, Conflict) else 1)
    sys.stdout.buffer.write(msgspec.json.encode(decision))


if __name__ == "__main__":
    _main(sys.argv[1])
