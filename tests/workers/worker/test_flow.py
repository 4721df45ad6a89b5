"""What comes out for what goes in, on real Kafka."""

import json
import os

import pytest
from support import committed, count_records, create_topic, produce, read_json, read_topic
from support.workers import Flow, http_get, metrics_port, scrape, values
from tocsin.models import load

PLEA = "Six of us are trapped on the roof, please send a rescue boat"
OFFER = "We have free food and water available at the school for flood victims"


def test_a_backlog_comes_out_labelled_in_order_with_keys_headers_and_kept_fields(kafka):
    flow = Flow(kafka, create_topic(kafka, partitions=3))
    texts = [PLEA, OFFER, "Good morning everyone!"] * 200
    posts = [{"id": 2**63 + n, "text": text, "lang": "en", "x": 1} for n, text in enumerate(texts)]
    headers = [("trace", b"\xff1"), ("trace", b"2")]
    produce(kafka, flow.input, posts, [f"key{n % 7}" for n in range(600)], headers)

    flow.run(600, "--keep", "lang")

    inputs, outputs = read_topic(kafka, flow.input), read_topic(kafka, flow.output)
    assert [(r.partition, r.key, r.headers) for r in outputs] == [
        (r.partition, r.key, headers) for r in inputs
    ]
    labels = load(mode="fast").predict([post["text"] for post in values(inputs)])
    assert values(outputs) == [
        {"id": str(post["id"]), "text": post["text"], "created_at": None, "lang": "en", **label}
        for post, label in zip(values(inputs), labels, strict=True)
    ]
    assert sorted(r["aid"] for r in read_json(kafka, flow.aid)) == (
        ["availability"] * 200 + ["need"] * 200
    )


def test_every_record_is_labelled_skipped_or_dead(kafka):
    flow = Flow(kafka, create_topic(kafka))
    page = {"data": [{"id": "1", "text": PLEA}, {"id": "2", "text": OFFER}], "meta": {}}
    deletion = {"delete": {"status": {"id": 1, "id_str": "1"}}}
    bad = [b'{"id": 3, "text": "cut sho', b"\xff\xfe\x00\x01", b'{"colour": "red"}']
    keys = [f"k{n}" for n in range(7)]
    produce(kafka, flow.input, [page, bad[0], deletion, None, bad[1], PLEA, bad[2]], keys)

    samples = flow.run(7)

    assert [r["id"] for r in read_json(kafka, flow.output)] == ["1", "2", f"{flow.input}:0:5"]
    assert read_json(kafka, flow.aid)[2] == {"id": "1", "deleted": True}
    letters = read_topic(kafka, flow.dead)
    assert [(r.key, r.value) for r in letters] == list(zip([b"k1", b"k4", b"k6"], bad, strict=True))
    notes = [dict(letter.headers) for letter in letters]
    assert [note["tocsin-reason"] for note in notes] == [b"malformed", b"encoding", b"no_text"]
    assert [note["tocsin-offset"] for note in notes] == [b"1", b"4", b"6"]
    assert notes[0]["tocsin-topic"] == flow.input.encode()
    outcomes = [samples["tocsin_records_total", name] for name in ("labelled", "skipped", "dead")]
    assert (samples["tocsin_records_in_total",], outcomes) == (7, [2, 2, 3])
    assert samples["tocsin_posts_total", "fast"] == 3
    assert samples["tocsin_labels_total", "aid", "need"] == 2
    assert samples["tocsin_dead_letters_total", "malformed"] == 1
    assert samples["tocsin_score_count", "need"] == 3
    assert samples["tocsin_end_to_end_seconds_count",] == 7
    assert samples["tocsin_model_info", "fast", load(mode="fast").version] == 1


def test_an_output_too_large_for_its_topic_is_a_dead_letter(kafka):
    small = create_topic(kafka, config={"max.message.bytes": "2000"})
    flow = Flow(kafka, create_topic(kafka), small)
    large = json.dumps({"id": "large", "text": os.urandom(2000).hex()}).encode()
    produce(kafka, flow.input, [*[PLEA] * 20, large, *[PLEA] * 20])

    samples = flow.run(41)

    assert count_records(kafka, flow.output) == samples["tocsin_posts_total", "fast"] == 40
    (letter,) = read_topic(kafka, flow.dead)
    assert (letter.value, dict(letter.headers)["tocsin-reason"]) == (large, b"too_large")


def test_a_dead_letter_too_large_for_its_topic_is_cut_and_says_so(kafka):
    flow = Flow(kafka, create_topic(kafka))
    dead = create_topic(kafka, config={"max.message.bytes": "2000"})
    produce(kafka, flow.input, [b"\xff" * 5000, PLEA])

    flow.run(2, "--dead-letters", dead)

    (letter,) = read_topic(kafka, dead)
    assert dict(letter.headers)["tocsin-truncated"] == b"true"
    assert set(letter.value) == {0xFF}


def test_a_refused_write_stops_the_worker_and_commits_nothing(kafka):
    # A compacted topic refuses records that have no key.
    compacted = create_topic(kafka, config={"cleanup.policy": "compact"})
    flow = Flow(kafka, create_topic(kafka), compacted)
    produce(kafka, flow.input, [PLEA])

    with flow.worker() as worker:
        assert worker.wait(60) == 1

    assert f"cannot write to {compacted}[0]" in worker.log.splitlines()[-1]
    assert "Traceback" not in worker.log
    assert committed(kafka, flow.group) == 0


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_each_codec_is_read_and_written(kafka, codec):
    flow = Flow(kafka, create_topic(kafka))
    produce(kafka, flow.input, [PLEA] * 300, compression_type=codec)

    flow.run(300, "--compression", codec)

    assert [record["aid"] for record in read_json(kafka, flow.output)] == ["need"] * 300
    (segment,) = kafka.folder.rglob(f"{flow.output}-0/*.log")
    attributes = segment.read_bytes()[22]
    assert attributes & 7 == ["none", "gzip", "snappy", "lz4", "zstd"].index(codec)


def test_missing_topics_are_created_and_lag_follows_the_assignment(kafka):
    flow = Flow(kafka)

    def lag_series(port):
        return {key[1] for key in scrape(port) if key[0] == "tocsin_consumer_lag"}

    with flow.worker("--partitions", 2) as first:
        port = metrics_port(first)
        first.wait_for(lambda: http_get(port, "/readyz")[0] == 200, "readiness")
        assert http_get(port, "/healthz") == (200, "ok\n")
        first.wait_for(lambda: lag_series(port) == {"0", "1"}, "the lag of both partitions")
        with flow.worker():
            first.wait_for(lambda: len(lag_series(port)) == 1, "one partition's series to go")
        produce(kafka, flow.input, [PLEA])
        assert read_json(kafka, flow.output, at_least=1)[0]["aid"] == "need"


def test_sigterm_in_mid_backlog_repeats_and_loses_nothing(kafka):
    flow = Flow(kafka, create_topic(kafka, partitions=2))
    produce(kafka, flow.input, [{"id": n, "text": PLEA * 40} for n in range(3000)])

    with flow.worker() as worker:
        worker.wait_for_log("Reading")
        assert worker.stop() == 0
    assert count_records(kafka, flow.output) == committed(kafka, flow.group)
    flow.run(3000)

    assert sorted(int(r["id"]) for r in read_json(kafka, flow.output)) == list(range(3000))
