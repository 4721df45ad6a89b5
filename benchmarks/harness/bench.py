"""What one run of the benchmarks shares. Each costly part is set up when first needed."""

import hashlib
import os
import statistics
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from deploy.kafka.broker import Cluster

from .processes import ROOT, output_of
from .traffic import Traffic
from .tweets import unseen_tweets

HOME = ROOT / ".bench"
PEERS = ROOT / "benchmarks" / "peers"
QUICK_DIVISOR = 10
BROKER_SETTINGS = {
    # Lets two workers that start together share the partitions from the first post.
    "group.initial.rebalance.delay.ms": 1_500,
    "log.segment.delete.delay.ms": 0,
    "num.partitions": 4,
}


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Bench(ExitStack):
    """Contenders get the first core. The broker and this process, which measures, get the last."""

    def __init__(
        self, data: Path, modes: list[str], rounds: int, compression: str, quick: bool
    ) -> None:
        super().__init__()
        self.data = data.resolve()
        self.modes = modes
        self.rounds = rounds
        self.compression = compression
        self.quick = quick
        self.cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, self.cores[-1:])
        self.callback(os.sched_setaffinity, 0, self.cores)
        HOME.mkdir(exist_ok=True)
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory(dir=HOME)))

    def scaled(self, size: int) -> int:
        return size // QUICK_DIVISOR if self.quick else size

    @cached_property
    def tweets(self) -> list[str]:
        return unseen_tweets(self.data)

    @cached_property
    def traffic(self) -> Traffic:
        progress("Starting Kafka")
        jvm = ["-Xms1g", "-Xmx1g"]
        cluster = Cluster(self.scratch / "kafka", settings=BROKER_SETTINGS, java_options=jvm)
        bootstrap = self.enter_context(cluster).bootstrap
        return self.enter_context(Traffic(bootstrap, self.compression))

    def peer_python(self, environment: str) -> Path:
        """The interpreter of an environment that holds just what peers/<environment>.txt pins."""
        folder, pins = HOME / environment, PEERS / f"{environment}.txt"
        python, installed = folder / "bin" / "python", folder / "requirements.txt"
        if not installed.exists() or installed.read_bytes() != pins.read_bytes():
            progress(f"Installing {pins.name} in {folder}, once; fastText needs a C++ compiler")
            self.run([sys.executable, "-m", "venv", "--clear", folder])
            self.run([python, "-m", "pip", "install", "--requirement", pins])
            installed.write_bytes(pins.read_bytes())
        return python

    @cached_property
    def peer_models(self) -> Path:
        posts = self.data / "posts.jsonl"
        recipe = [posts, PEERS / "common.txt", *sorted(PEERS.glob("*_model.py"))]
        digest = hashlib.sha256(b"".join(file.read_bytes() for file in recipe)).hexdigest()
        folder = HOME / f"models-{digest[:12]}"
        if not folder.exists():
            python, unfinished = self.peer_python("common"), self.scratch / "models"
            progress("Training the peers' models, once")
            unfinished.mkdir(exist_ok=True)
            self.run([python, "-m", "benchmarks.peers.train", posts, unfinished])
            unfinished.rename(folder)
        return folder

    def run(self, command: list) -> bytes:
        return output_of(command, self.cores[0])

    def medians(
        self, trials: Mapping[str, Callable[[], float]], rounds: int | None = None
    ) -> dict[str, float]:
        """Take turns, so that a change in the machine's speed falls on every contender alike."""
        figures: dict[str, list[float]] = {name: [] for name in trials}
        for _ in range(rounds or self.rounds):
            for name, trial in trials.items():
                figures[name].append(trial())
                progress(f"  {name}: {figures[name][-1]:,.2f}")
        return {name: statistics.median(values) for name, values in figures.items()}
