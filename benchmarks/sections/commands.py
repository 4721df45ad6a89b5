"""`tocsin classify`: the time to a first answer, and a large file."""

import subprocess
import time
from functools import partial

from ..harness.bench import Bench
from ..harness.processes import TOCSIN, Contender
from ..harness.table import Table
from ..harness.tweets import flat, records

FILE_BYTES = {"fast": 1_000_000_000, "accurate": 2_000_000}
PIPE_BYTES = 1 << 20


def startup(bench: Bench) -> Table:
    def seconds(mode: str) -> float:
        start = time.perf_counter()
        bench.run([TOCSIN, "classify", "--mode", mode, "--text", "Six of us need a boat"])
        return time.perf_counter() - start

    trials = {mode: partial(seconds, mode) for mode in bench.modes}
    for trial in trials.values():
        trial()  # Compiles, if that is yet to be done.
    medians = bench.medians(trials, 2 * bench.rounds + 1)
    rows = [[mode, f"{median:.2f}", "1"] for mode, median in medians.items()]
    note = "`tocsin classify --text` from launch to exit, once compiled."
    return Table("Start-up", note, ["mode", "seconds", "limit"], rows)


def classify(bench: Bench) -> Table:
    rows, path = [], bench.scratch / "posts.jsonl"
    for mode in bench.modes:
        posts, size, wanted = 0, 0, bench.scaled(FILE_BYTES[mode])
        with path.open("wb") as file:
            for _, value in records(bench.tweets, flat, wanted):
                posts, size = posts + 1, size + file.write(value + b"\n")
                if size >= wanted:
                    break
        command = [TOCSIN, "classify", path, "--mode", mode]
        lines, peaks, start = 0, [], time.perf_counter()
        with Contender(command, bench.cores[0], stdout=subprocess.PIPE, pipesize=PIPE_BYTES) as run:
            assert run.stdout
            while chunk := run.stdout.read(PIPE_BYTES // 4):
                lines += chunk.count(b"\n")
                peaks.append(run.memory_mb("VmHWM"))
            run.check_success()
            seconds = time.perf_counter() - start
            if lines != posts:
                raise run.failure(f"wrote {lines:,} lines for {posts:,} posts")
        path.unlink()
        figures = (size / 1e6, posts, posts / seconds, peaks[len(peaks) // 10], max(peaks))
        rows.append([mode, *(f"{figure:,.0f}" for figure in figures)])
    header = ["mode", "file, MB", "posts", "posts a second", "memory at 10%, MB", "peak, MB"]
    note = "`tocsin classify FILE` on JSON Lines, piped, from launch to exit. Tweets repeat."
    return Table("A large file", note, header, rows)
