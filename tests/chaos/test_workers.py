"""Workers come, go and stall."""

import signal

from support import committed
from support.topics import _admin


def test_kill_a_worker(rig):
    victim, _ = rig.start(2)
    rig.surge()
    victim.stop(signal.SIGKILL)

    assert rig.audit("kill -9 a worker", interrupted=1).pause_s <= 15


def test_add_a_worker_and_partitions_and_remove_a_worker(rig):
    (first,) = rig.start(1)
    second = rig.add_worker()
    second.wait_for_log("Metrics are at")
    with _admin(rig.cluster) as admin:
        admin.create_partitions({rig.flow.input: 6})
    rig.surge(0.4)
    rig.wait_until_shared(first, second, partitions=6)
    rig.surge()
    assert first.stop() == 0

    rig.audit("add a worker, add partitions, remove a worker", interrupted=0)
    assert rig.feeder.partition.max() == 5


def test_freeze_a_worker_past_its_session(rig):
    sleeper, successor = rig.start(2)
    rig.surge()
    sleeper.send_signal(signal.SIGSTOP)
    rig.finish()
    # With its successor gone the group is empty, and Kafka would take a stale commit.
    assert successor.stop() == 0
    joins = sleeper.log.count("Reading")
    sleeper.send_signal(signal.SIGCONT)
    sleeper.wait_for(lambda: sleeper.log.count("Reading") > joins, "it to join again")
    assert committed(rig.cluster, rig.flow.group) == rig.posts

    rig.audit("freeze a worker past its session", interrupted=1)
