"""The Faust app on real Kafka."""

import json
import signal
import time

from support import (
    committed,
    create_topic,
    local_kafka,
    produce,
    read_json,
    read_topic,
    start_tocsin,
)
from support.boards import BoardClient, need, offer
from support.workers import Flow, metrics_port, scrape
from tocsin.workers.kafka.connection import Connection
from tocsin.workers.kafka.topics import open_topics


def start_board(flow, *options):
    return start_tocsin(
        *("board", "--brokers", flow.cluster.bootstrap, "--labels", flow.output),
        *("--feedback", f"{flow.output}.feedback", "--port", 0, "--metrics-port", 0, *options),
    )


def test_posts_flow_from_a_worker_to_the_page_and_the_topics(kafka, tmp_path):
    flow = Flow(kafka, input=create_topic(kafka))
    (entities := tmp_path / "entities.toml").write_text('[entities]\n"Zentavo Bank" = ["zentavo"]')
    texts = [
        "We urgently need drinking water in Rockport, please send some",
        "Free drinking water is available and being distributed to flood victims in Rockport",
        "zentavo has a new app",
    ]
    produce(kafka, flow.input, [{"id": str(n), "text": text} for n, text in enumerate(texts)])
    with start_board(flow) as process:
        flow.run(3, "--entities", entities)
        produce(kafka, flow.aid, [b"\xff", b""])
        board = BoardClient.of(process)
        (case,) = process.wait_for(lambda: board.cases(text="urgently"))
        assert board.act(case, "correct", urgent=True)[0] == 200
        (feedback,) = read_topic(kafka, f"{flow.output}.feedback")
        assert feedback.key == b"0"
        assert json.loads(feedback.value) == {"id": "0", "text": texts[0], "urgent": True}
        assert read_json(kafka, f"{flow.output}.cases")[-1]["corrected"] == ["urgent"]
        process.wait_for(
            lambda: any(m["offers"] for m in read_json(kafka, f"{flow.output}.matches"))
        )
        (window,) = read_json(kafka, f"{flow.output}.reputation", at_least=1)
        assert (window["entity"], window["volume"]) == ("Zentavo Bank", 1)
        port = metrics_port(process)
        process.wait_for(lambda: scrape(port).get(("tocsin_board_lag", "aid")) == 0, "no lag")
        assert scrape(port)["tocsin_board_records_total", "unreadable"] == 2
        assert process.stop() == 0
        assert "Traceback" not in process.log
    assert committed(kafka, f"tocsin-board-{flow.output}") == 5


def test_kill_9_loses_nothing_and_inflates_nothing(kafka):
    flow, pleas, copies = Flow(kafka), 2000, 3
    records = [need(n, f"Need a boat at house {n % pleas}") for n in range(pleas * copies)]
    mentions = [
        [{"id": f"{n}.{m}", "text": "x", "entities": ["Z"]} for m in range(5)] for n in range(300)
    ]
    with start_board(flow) as process:
        board = BoardClient.of(process)
        produce(kafka, flow.aid, [need("first", "We need insulin"), offer("gone", "Spare tents")])
        (first,) = process.wait_for(board.cases)
        produce(kafka, f"{flow.output}.mentions", mentions)
        produce(kafka, flow.aid, [{"id": "gone", "deleted": True}, *records])
        assert board.act(first, "claim")[0] == 200
        process.stop(signal.SIGKILL)
    # As a worker would after a crash of its own.
    produce(kafka, flow.aid, [offer("gone", "Spare tents"), *records[::2]])
    produce(kafka, f"{flow.output}.mentions", mentions)
    total = 4 + len(records) + len(records[::2]) + 2 * len(mentions)
    with start_board(flow) as process:
        board = BoardClient.of(process)
        process.wait_for(
            lambda: committed(kafka, f"tocsin-board-{flow.output}") == total, "commits"
        )
        pages = [board.cases(text="boat", offset=at, limit=500) for at in range(0, pleas + 1, 500)]
        assert [case["count"] for page in pages for case in page] == [copies] * pleas
        assert [case["owner"] for case in board.cases(text="insulin")] == ["North desk"]
        assert [case["text"] for case in board.cases(kind="offer", status="all")] == [None]
        assert (
            sum(each["volume"] for each in board.get("reputation")["charts"][0]["windows"]) == 1500
        )
    latest = {case["id"]: case["count"] for case in read_json(kafka, f"{flow.output}.cases")}
    assert sum(latest.values()) == len(records) + 1


def test_state_of_an_unknown_format_stops_the_board(kafka):
    flow = Flow(kafka)
    changelog = f"tocsin-board-{flow.output}-state-changelog"
    with open_topics(Connection(kafka.bootstrap)) as topics:
        topics.ensure(changelog, 1, {"cleanup.policy": "compact"})
    produce(kafka, changelog, [b"\x09?"], keys=["post:1"])
    with start_board(flow) as process:
        assert process.wait(90) == 1
        assert "has format 9" in process.log.splitlines()[-1]


def test_it_starts_without_its_store_and_stays_live_while_a_claim_waits_for_kafka(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store/deployments").symlink_to("deployments")
    with local_kafka(tmp_path / "kafka") as kafka:
        flow = Flow(kafka)
        with start_board(flow, "--store", tmp_path / "store") as process:
            board, port = BoardClient.of(process), metrics_port(process)
            assert scrape(port)[("tocsin_store_up",)] == 0
            produce(kafka, flow.aid, [need(1, "We need insulin")])
            (case,) = process.wait_for(board.cases)
            kafka.kill()
            assert board.act(case, "claim")[0] == 503
            time.sleep(4)
            assert scrape(port)[("tocsin_loop_idle_seconds",)] < 10
            process.stop(signal.SIGKILL)


def test_a_second_board_stands_by_and_takes_over(kafka):
    flow = Flow(kafka)
    with start_board(flow) as first:
        BoardClient.of(first)
        with start_board(flow) as second:
            standby = second.wait_for(
                lambda: next((one for one in (first, second) if "Standing by" in one.log), None),
                "a standby",
                120,
            )
            active = first if standby is second else second
            produce(kafka, flow.aid, [need(1, "We need insulin")])
            time.sleep(2)
            assert active.stop() == 0
            assert len(standby.wait_for(BoardClient.of(standby).cases)) == 1
