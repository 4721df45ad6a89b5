from unittest.mock import Mock

import pytest
from tocsin.workers.kafka.topics import Topics


@pytest.mark.parametrize(
    ("brokers", "replicas", "in_sync"), [(1, 1, None), (2, 2, None), (3, 3, "2"), (5, 3, "2")]
)
def test_a_write_needs_two_of_three_replicas_and_fewer_are_logged(
    caplog, brokers, replicas, in_sync
):
    admin = Mock(**{"describe_cluster.return_value": {"brokers": range(brokers)}})
    Topics(admin)._create("posts", 1, {})
    layout = admin.create_topics.call_args.args[0]["posts"]
    assert layout["replication_factor"] == replicas
    assert layout["configs"].get("min.insync.replicas") == in_sync
    assert (f"only {replicas} replica" in caplog.text) == (replicas < 3)
