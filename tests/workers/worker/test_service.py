"""Stopping before the loop starts, and renewing the clients."""

import signal
import sys

import pytest
from support import Process, create_topic, free_port, produce, read_json, start_tocsin
from support.learning import model_without_aid
from support.workers import Flow
from tocsin.models import save

_SOON_WORN_OUT = """
from tocsin.workers.cli import main
from tocsin.workers.kafka import sending
sending._MOST_RECORDS_PER_PRODUCER = 500
main()
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_worker_that_is_still_connecting_stops_cleanly(number):
    options = ("--brokers", f"127.0.0.1:{free_port()}", "--connect-timeout-s", 60)
    with start_tocsin("worker", "--mode", "fast", "--metrics-port", 0, *options) as worker:
        worker.wait_for_log("Metrics are at")
        assert worker.stop(number, timeout_s=20) == 0
    assert "Traceback" not in worker.log


def test_a_producer_is_replaced_before_its_sequence_numbers_run_out(kafka):
    flow = Flow(kafka, create_topic(kafka))
    produce(kafka, flow.input, [{"id": n, "text": "Good morning"} for n in range(1500)])
    command = [sys.executable, "-c", _SOON_WORN_OUT, "worker", "--mode", "fast"]
    topics = ["--input", flow.input, "--output", flow.output, "--group", flow.group]

    with Process([*command, *topics, "--brokers", kafka.bootstrap, "--metrics-port", 0]) as worker:
        flow.settle(worker, 1500)

    assert worker.log.count("Reading") > 1
    assert [int(record["id"]) for record in read_json(kafka, flow.output)] == list(range(1500))


def test_a_model_without_aid_serves_and_says_what_the_board_will_miss(kafka, tmp_path):
    flow = Flow(kafka, create_topic(kafka))
    save(model_without_aid(), tmp_path / "own")
    produce(kafka, flow.input, ["We need water"])
    with flow.worker("--model", tmp_path / "own") as worker:
        flow.settle(worker, 1)
    assert f"{flow.aid} gets deletions and no pleas" in worker.log
