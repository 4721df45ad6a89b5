"""Measure Tocsin beside its peers. Tables go to stdout as Markdown, and progress to stderr."""

import argparse
import os
import platform
import re
import signal
import sys
from pathlib import Path

from tocsin.models.errors import TocsinError

from deploy.kafka.broker import KafkaUnavailableError

from .harness.bench import QUICK_DIVISOR, Bench, progress
from .harness.processes import BenchmarkError
from .sections import commands, latency, library, streaming

# Start-up comes first, since it compiles what the other sections then find in the cache.
SECTIONS = {
    "startup": commands.startup,
    "predict": library.predict,
    "api": library.api,
    "kafka": streaming.kafka,
    "workers": streaming.workers,
    "latency": latency.latency,
    "memory": streaming.memory,
    "classify": commands.classify,
}
MODES = ["fast", "accurate"]


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    add("--data", type=Path, required=True, help="folder of posts, fire2017 and sanders .jsonl")
    add("--mode", choices=MODES, help="measure only this mode")
    add("--rounds", type=int, help="rounds to take the median of (default: 3)")
    add("--compression", choices=["none", "gzip", "snappy", "lz4", "zstd"], default="none")
    add("--quick", action="store_true", help=f"one round at 1/{QUICK_DIVISOR} size, as a check")
    options = parser.parse_intermixed_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(sorted(unknown))}; there are {', '.join(SECTIONS)}")
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2:
        parser.error("pinning the contender and the broker apart needs Linux and two cores")
    return options


def heading(bench: Bench) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(bench.cores)}-core {processor[1] if processor else platform.machine()}, Python"
        f" {platform.python_version()}. Each contender has one core. {len(bench.tweets):,} distinct"
        f" real tweets that training never saw. Interleaved rounds behind each comparison's median:"
        f" {bench.rounds}.{' Quick scale: not for quoting.' if bench.quick else ''}\n"
    )


def main() -> None:
    options = read_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    modes = [options.mode] if options.mode else MODES
    rounds = options.rounds or (1 if options.quick else 3)
    failed = []
    with Bench(options.data, modes, rounds, options.compression, options.quick) as bench:
        print(heading(bench))
        for name in options.sections or SECTIONS:
            progress(f"Measuring {name}")
            try:
                print(SECTIONS[name](bench).markdown(), flush=True)
            except (BenchmarkError, KafkaUnavailableError) as error:
                progress(f"error: {error}")
                failed.append(name)
    if failed:
        sys.exit(f"Could not measure: {', '.join(failed)}")


if __name__ == "__main__":
    try:
        main()
    except TocsinError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
