import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from deploy.kafka.broker import Child

from .conditions import wait_for

TOCSIN = Path(sys.executable).with_name("tocsin")


def _environment(extra):
    """Ours without the developer's own Tocsin settings, plus `extra`."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("TOCSIN_")}
    return inherited | {"PYTHONUNBUFFERED": "1"} | (extra or {})


class Process(Child):
    """A Popen with its output in `log`, killed on leaving its `with` block.

    The log is printed then, so pytest shows it beside a failure.
    """

    def __init__(self, command, env=None, cwd=None):
        self._log_file = tempfile.TemporaryFile()  # noqa: SIM115 - closed in __exit__
        self._final_log = None
        super().__init__(
            [str(part) for part in command],
            env=_environment(env),
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=self._log_file,
            stderr=subprocess.STDOUT,
        )

    @property
    def log(self):
        if self._final_log is not None:
            return self._final_log
        descriptor = self._log_file.fileno()
        return os.pread(descriptor, os.fstat(descriptor).st_size, 0).decode(errors="replace")

    def wait_for(self, condition, what="the condition", timeout_s=60):
        """As `support.wait_for`, but fails at once if the process ends first."""

        def check():
            status = self.poll()
            result = condition()
            assert result or status is None, f"exited with {status} before {what}:\n{self.log}"
            return result

        return wait_for(check, what, timeout_s)

    def wait_for_log(self, pattern, timeout_s=60):
        """Return the first match of a regular expression in the log, once there is one."""
        return self.wait_for(lambda: re.search(pattern, self.log), repr(pattern), timeout_s)

    def stop(self, signal_number=signal.SIGTERM, timeout_s=60):
        """Send a signal and return the exit status."""
        self.send_signal(signal_number)
        return self.wait(timeout_s)

    def __exit__(self, *details):
        super().__exit__(*details)
        self._final_log = self.log
        self._log_file.close()
        print(f"--- {self.args}\n{self.log}")


def start_tocsin(*arguments, env=None, cwd=None):
    """`tocsin ...` in the background, for a `with` block."""
    return Process([TOCSIN, *arguments], env, cwd)


def run_tocsin(*arguments, stdin="", env=None, cwd=None, timeout_s=120):
    """Run `tocsin ...` to its end; returns the CompletedProcess, with text output."""
    return subprocess.run(
        [TOCSIN, *map(str, arguments)],
        input=stdin,
        env=_environment(env),
        cwd=cwd,
        timeout=timeout_s,
        capture_output=True,
        encoding="utf-8",
    )
