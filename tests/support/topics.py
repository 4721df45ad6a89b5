"""Each helper takes the `Cluster` first, and uses a client of its own."""

import json
import uuid
from contextlib import closing

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import RetriableError

from deploy.kafka.broker import Cluster, missing_tool

from .conditions import require, wait_for


def local_kafka(folder, nodes=1, secure=False, **options):
    """A `Cluster` to enter, after skipping the test if this machine cannot run one."""
    reason = missing_tool(secure)
    require(reason is None, reason)
    return Cluster(folder, nodes, secure, **options)


def unique_name(prefix="test"):
    """A name for a group, or for a topic that does not exist yet."""
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def _admin(cluster):
    return closing(KafkaAdminClient(bootstrap_servers=cluster.bootstrap.split(",")))


def _consumer(cluster):
    return closing(
        KafkaConsumer(
            bootstrap_servers=cluster.bootstrap.split(","),
            auto_offset_reset="earliest",
            enable_auto_commit=False,
            fetch_max_wait_ms=50,
        )
    )


def _end_offsets(consumer, topic):
    numbers = consumer.partitions_for_topic(topic) or ()
    partitions = [TopicPartition(topic, number) for number in numbers]
    return consumer.end_offsets(partitions) if partitions else {}


def create_topic(cluster, prefix="test", partitions=1, config=None):
    """Create a topic with a new name, and return the name once it has leaders."""
    topic = unique_name(prefix)
    with _admin(cluster) as admin:
        admin.create_topics({topic: {"num_partitions": partitions, "configs": config or {}}})
    with _consumer(cluster) as consumer:
        wait_for(lambda: len(_end_offsets(consumer, topic)) == partitions, f"leaders of {topic}")
    return topic


def _as_bytes(value):
    if value is None or isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value)).encode()


def produce(cluster, topic, values, keys=None, headers=None, partition=None, **producer_options):
    """Send bytes, text or anything that JSON can hold, and wait until all is acknowledged."""
    values = list(values)
    keys = [None] * len(values) if keys is None else keys
    servers = cluster.bootstrap.split(",")
    with closing(KafkaProducer(bootstrap_servers=servers, **producer_options)) as producer:
        sent = [
            producer.send(topic, _as_bytes(value), _as_bytes(key), headers, partition)
            for key, value in zip(keys, values, strict=True)
        ]
        producer.flush()
        for result in sent:
            result.get(timeout=60)


def count_records(cluster, topic):
    """How many records were ever written to the topic; 0 if it does not exist."""
    with _consumer(cluster) as consumer:
        return sum(_end_offsets(consumer, topic).values())


def committed(cluster, group):
    """The sum of a group's committed offsets."""
    with _admin(cluster) as admin:

        def ask():
            try:
                return admin.list_group_offsets(group)
            except RetriableError:  # A new or restarted cluster has no coordinator for a moment.
                return None

        offsets = wait_for(ask, f"the coordinator of {group}")[group]
    return sum(entry.offset for entry in offsets.values())


def read_topic(cluster, topic, at_least=0, timeout_s=60):
    """All of a topic's records in partition and offset order, once it holds `at_least`."""
    records = []
    with _consumer(cluster) as consumer:
        wait_for(
            lambda: sum(_end_offsets(consumer, topic).values()) >= at_least,
            f"{at_least} records in {topic}",
            timeout_s,
        )
        ends = _end_offsets(consumer, topic)
        consumer.assign(list(ends))

        def read_to_end():
            while batches := consumer.poll(timeout_ms=50, max_records=100_000):
                records.extend(record for batch in batches.values() for record in batch)
                if at_end():
                    break
            return at_end()

        def at_end():
            return all(consumer.position(partition) >= end for partition, end in ends.items())

        if ends:
            wait_for(read_to_end, f"the end of {topic}", timeout_s)
    return sorted(records, key=lambda record: (record.partition, record.offset))


def read_json(cluster, topic, at_least=0, timeout_s=60):
    """As `read_topic`, but only the values, decoded."""
    return [json.loads(record.value) for record in read_topic(cluster, topic, at_least, timeout_s)]
