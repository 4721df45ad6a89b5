"""Workers under traffic, and the audit of what they wrote."""

from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
from kafka.errors import KafkaError
from support import create_topic, wait_for
from support.topics import _admin
from support.workers import Flow
from tocsin.workers.worker.offsets import MOST_UNCOMMITTED

from .traffic import Feeder, read_output

PARTITIONS = 4
# Of one worker: what waits for a commit, which may overshoot by a batch, and two more batches.
IN_FLIGHT = MOST_UNCOMMITTED + 3 * 1000


@dataclass
class Audit:
    posts: int
    lost: int
    repeated: int
    # The longest wait between two outputs of one input partition. Posts come every 50 ms.
    pause_s: float
    models: set[str]
    note: str = ""


class Rig(ExitStack):
    """Call `start`, `surge`, do the harm, `recover`, and `audit`."""

    def __init__(self, cluster, posts, options, results):
        super().__init__()
        self.cluster, self.posts, self._options, self._results = cluster, posts, options, results
        self.flow = Flow(cluster, create_topic(cluster, partitions=PARTITIONS))
        self.feeder = Feeder(cluster, self.flow.input, posts)
        self.workers, self._safe = [], {}

    def add_worker(self, *options):
        self.workers.append(self.enter_context(self.flow.worker(*self._options, *options)))
        return self.workers[-1]

    def start(self, count, *options):
        """Start workers, and the traffic once they share the partitions."""
        workers = [self.add_worker(*options) for _ in range(count)]
        self.wait_until_shared(*workers)
        self.feeder.start()
        self.callback(self.feeder.close)
        return workers

    def wait_until_shared(self, *workers, partitions=PARTITIONS):
        def shared():
            latest = [worker.log.rpartition("Reading ")[2].split("\n")[0] for worker in workers]
            held = [line.count(f"{self.flow.input}[") for line in latest]
            return all(held) and sum(held) == partitions

        workers[-1].wait_for(shared, "the partitions to be shared out")

    def surge(self, share=0.8):
        """Pours in posts up to this share of all, and returns once the workers are busy."""
        enough = self.feeder.sent + self.posts // 20
        self.feeder.hurry_to = int(self.posts * share)

        def busy():
            self._safe = self._committed(admin)
            return sum(self._safe.values()) >= enough

        with _admin(self.cluster) as admin:
            wait_for(busy, "the workers to be busy")

    def recover(self, count=None):
        """Wait until posts that are sent from now on have been committed."""
        count = count or min(self.feeder.sent + 100, self.posts)

        def caught_up():
            if self.feeder.outcome.done():
                self.feeder.outcome.result()
            if self.feeder.sent < count:
                return False
            needed = np.bincount(self.feeder.partition[:count])
            done = self._committed(admin)
            return all(done.get(at, 0) >= end for at, end in enumerate(needed))

        with _admin(self.cluster) as admin:
            wait_for(caught_up, f"{count:,} posts to be committed", 180)

    def finish(self):
        self.recover()
        self.feeder.hurry_to = self.posts
        self.recover(self.posts)

    def audit(self, fault, interrupted):
        """Compares the ids. `interrupted` is how many workers had no chance to commit."""
        self.finish()
        for worker in self.workers:
            assert worker.returncode is not None or worker.stop() == 0
            assert "Traceback" not in worker.log
        ids, times_ms, models = read_output(self.cluster, self.flow.output)
        copies = np.bincount(ids, minlength=self.posts)
        partition, offset = self.feeder.partition, self.feeder.offset
        lanes = [partition[ids] == at for at in np.unique(partition)]
        pause_s = max(np.diff(np.sort(times_ms[lane])).max() for lane in lanes) / 1000
        lost = np.count_nonzero(copies == 0)
        audit = Audit(self.posts, lost, len(ids) - self.posts + lost, pause_s, models)
        self._results.append((fault, audit))

        assert audit.lost == 0
        assert audit.repeated <= interrupted * IN_FLIGHT
        for at, end in self._safe.items():
            assert (copies[(partition == at) & (offset < end)] == 1).all(), "a commit was undone"
        for lane in lanes:
            _, firsts = np.unique(ids[lane], return_index=True)
            assert (np.diff(firsts) > 0).all(), "a partition's order was broken"
        with _admin(self.cluster) as admin:
            names = admin.list_topics()
            admin.delete_topics([n for n in names if self.flow.output in n or n == self.flow.input])
        return audit

    def coordinator(self):
        """The node that keeps the group's offsets, by Kafka's rule: Java's hash of its name."""
        code = 0
        for letter in self.flow.group:
            code = (31 * code + ord(letter) + 2**31) % 2**32 - 2**31
        with _admin(self.cluster) as admin:
            partitions = admin.describe_topics(["__consumer_offsets"])[0]["partitions"]
        leaders = {one["partition_index"]: one["leader_id"] for one in partitions}
        return leaders[abs(code) % len(leaders)]

    def _committed(self, admin):
        try:
            offsets = admin.list_group_offsets(self.flow.group)[self.flow.group]
        except KafkaError:  # The coordinator is moving.
            return {}
        return {place.partition: entry.offset for place, entry in offsets.items()}
