"""Running contenders, each on one core. Linux only."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from deploy.kafka.broker import Child

ROOT = Path(__file__).resolve().parents[2]
TOCSIN = Path(sys.executable).with_name("tocsin")

Command = Sequence[str | Path | int]


class BenchmarkError(Exception):
    """A measurement that cannot be made or trusted."""


class Contender(Child):
    """A process pinned to one core, with default Tocsin settings, for a `with` block."""

    def __init__(self, command: Command, core: int, **options: Any) -> None:
        self._name = " ".join(map(str, command))
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed in __exit__
        super().__init__(
            ["taskset", "--cpu-list", str(core), *map(str, command)],
            cwd=ROOT,
            env={key: value for key, value in os.environ.items() if not key.startswith("TOCSIN_")},
            **{"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log} | options,
        )

    def __exit__(self, *details: object) -> None:
        super().__exit__(*details)
        self._log.close()

    def failure(self, what: str) -> BenchmarkError:
        self._log.seek(0)
        log = self._log.read().decode(errors="replace")
        return BenchmarkError(f"`{self._name}` {what}:\n{log[-2000:]}")

    def check_running(self) -> None:
        if self.poll() is not None:
            raise self.failure(f"exited with {self.returncode}")

    def check_success(self) -> None:
        if self.wait():
            raise self.failure(f"exited with {self.returncode}")

    def memory_mb(self, field: str) -> float:
        """Resident memory now (VmRSS) or at its peak (VmHWM); 0 once the process has ended."""
        found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{self.pid}/status").read_text())
        return int(found[1]) * 1024 / 1e6 if found else 0.0


def output_of(command: Command, core: int) -> bytes:
    with Contender(command, core, stdout=subprocess.PIPE) as process:
        output, _ = process.communicate()
        process.check_success()
    return output
