"""Batches and topics that misbehave, on the shared broker."""

import asyncio
import json
import random
import re
import struct
import time
from pathlib import Path

from aiokafka import AIOKafkaProducer
from aiokafka.record.util import calc_crc32c
from kafka import TopicPartition
from kafka.admin import ConfigResource, ConfigResourceType
from support import count_records, create_topic, produce, read_json, read_topic
from support.topics import _admin
from support.workers import Flow, http_get, metrics_port, scrape

PLEA = "Six of us are trapped on the roof, please send a rescue boat"


def post(name, text=PLEA):
    return json.dumps({"id": name, "text": text}).encode()


def ids(cluster, topic, at_least=0):
    return [record["id"] for record in read_json(cluster, topic, at_least)]


def send_batch(cluster, topic, values, headers=(), timestamp=None, edit=None, **options):
    """Send one batch. `edit` is a pair of bytes to replace in it, for what no client allows."""

    async def send():
        sizes = {"max_batch_size": 2**30, "max_request_size": 2**30}
        async with AIOKafkaProducer(bootstrap_servers=cluster.bootstrap, **sizes, **options) as to:
            batch = to.create_batch()
            for value in values:
                batch.append(key=None, value=value, timestamp=timestamp, headers=list(headers))
            if edit:
                data = batch._buffer = bytearray(batch._build().replace(*edit))
                struct.pack_into(">I", data, 17, calc_crc32c(data[21:]))
            await (await to.send_batch(batch, topic, partition=0))

    asyncio.run(send())


def peak_memory_mb(process):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) >> 10
    )


def test_odd_headers_and_a_damaged_batch_stop_nothing(kafka):
    flow = Flow(kafka, create_topic(kafka))
    send_batch(kafka, flow.input, [post("null")], [("empty", None)], timestamp=-1)
    send_batch(
        kafka, flow.input, [post("a"), post("b")], [("name", b"1")], edit=(b"name", b"n\xffme")
    )
    send_batch(kafka, flow.input, [post("rot-1"), post("rot-2")])
    send_batch(kafka, flow.input, [post("last")])
    (segment,) = kafka.folder.rglob(f"{flow.input}-0/*.log")
    with segment.open("r+b") as file:
        file.seek(segment.read_bytes().index(b"rot-2"))
        file.write(b"R")

    samples = flow.run(6)

    assert ids(kafka, flow.output) == ["null", "a", "b", "last"]
    assert [record.headers for record in read_topic(kafka, flow.output)[:2]] == [
        [("empty", None)],
        [("n\N{REPLACEMENT CHARACTER}me", b"1")],
    ]
    (letter,) = read_topic(kafka, flow.dead)
    assert post("rot-1") in letter.value
    assert dict(letter.headers)["tocsin-batch"].startswith(b"offsets 3 to 4: ")
    assert samples["tocsin_end_to_end_seconds_sum",] >= 0


def test_highly_compressed_batches_are_read_in_bounded_memory_or_refused(kafka):
    flow = Flow(kafka, create_topic(kafka))
    padded = json.dumps({"text": PLEA, "padding": " " * 2**20}).encode()
    for count in (60, 60, 60, 60, 60, 200, 1):
        send_batch(kafka, flow.input, [padded] * count, compression_type="zstd")

    with flow.worker() as worker:
        flow.settle(worker, 501)
        assert peak_memory_mb(worker) < 600

    assert count_records(kafka, flow.output) == 301
    (letter,) = read_topic(kafka, flow.dead)
    assert b"offsets 300 to 499" in dict(letter.headers)["tocsin-batch"]
    assert b"inflates past 128 MiB" in dict(letter.headers)["tocsin-batch"]


def test_aborted_transactions_are_left_out_and_markers_are_not_lag(kafka):
    flow = Flow(kafka, create_topic(kafka))

    async def transact():
        options = {"bootstrap_servers": kafka.bootstrap, "transactional_id": flow.group}
        async with AIOKafkaProducer(**options) as producer:
            for name in ("kept-1", "aborted-1", "kept-2", "aborted-2"):
                await producer.begin_transaction()
                await producer.send_and_wait(flow.input, post(name))
                end = producer.commit_transaction if "kept" in name else producer.abort_transaction
                await end()

    asyncio.run(transact())
    flow.run(8)

    assert ids(kafka, flow.output) == ["kept-1", "kept-2"]


def test_records_that_kafka_deleted_unread_are_logged_and_counted(kafka):
    flow = Flow(kafka, create_topic(kafka))
    produce(kafka, flow.input, [post("0")])
    flow.run(1)
    produce(kafka, flow.input, [post(str(number)) for number in range(1, 6)])
    with _admin(kafka) as admin:
        admin.delete_records({TopicPartition(flow.input, 0): 4})

    with flow.worker() as worker:
        flow.settle(worker, 6)
        assert scrape(metrics_port(worker))["tocsin_expired_records_total",] == 3

    assert f"offsets 1 to 3 of {flow.input}[0]" in worker.log
    assert ids(kafka, flow.output) == ["0", "4", "5"]


def test_topics_may_be_deleted_or_narrowed_under_a_running_worker(kafka):
    flow = Flow(kafka, create_topic(kafka))
    with flow.worker("--partitions", 1) as worker, _admin(kafka) as admin:
        produce(kafka, flow.input, [post("first")])
        flow.settle(worker, 1)

        narrow = ConfigResource(
            ConfigResourceType.TOPIC, flow.output, {"max.message.bytes": "2000"}
        )
        admin.alter_configs([narrow])
        worker.wait_for(lambda: "2000" in str(admin.describe_configs([narrow])), "the new limit")
        send_batch(kafka, flow.input, [*[post("small")] * 20, post("large", PLEA * 50)])
        flow.settle(worker, 22)
        assert ids(kafka, flow.output) == ["first", *["small"] * 20]
        assert {letter.offset for letter in read_topic(kafka, flow.dead)} == {0}

        admin.delete_topics([flow.input, flow.output])
        worker.wait_for_log(
            rf"Created the topic {flow.input}(.|\n)*Created the topic {flow.output}"
        )
        produce(kafka, flow.input, [post("again")])
        assert ids(kafka, flow.output, at_least=1) == ["again"]
        assert worker.stop() == 0
    assert "Traceback" not in worker.log


def test_a_burst_of_the_longest_posts_keeps_the_workers_place_in_accurate_mode(kafka):
    flow = Flow(kafka, create_topic(kafka))
    words = random.Random(0).choices(PLEA.split(), k=25_000)
    longest = post("long", " ".join(words)[:100_000])
    send_batch(kafka, flow.input, [post("short", "Good morning")] * 3000)
    send_batch(kafka, flow.input, [longest] * 8, compression_type="zstd")

    with flow.worker("--mode", "accurate", "--session-timeout-s", 6) as worker:
        port = metrics_port(worker)

        def done():
            assert http_get(port, "/healthz")[0] == 200
            time.sleep(0.5)
            return scrape(port)["tocsin_records_in_total",] == 3008

        worker.wait_for(done, "the burst", 240)
        assert scrape(port)["tocsin_posts_total", "second"] >= 8

    assert worker.log.count("Reading") == 1
    assert count_records(kafka, flow.output) == 3008
