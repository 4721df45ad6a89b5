import json
import os
import signal

from support import create_topic, read_topic, run_tocsin, start_tocsin, unique_name


def test_a_file_is_sent_whole_to_a_new_topic_at_the_rate(kafka, tmp_path):
    file, topic = tmp_path / "posts.jsonl", unique_name()
    values = [json.dumps({"id": n, "text": f"post {n}"}).encode() for n in range(50)]
    file.write_bytes(b"\n".join(values))

    result = run_tocsin(
        "replay", file, "--brokers", kafka.bootstrap, "--topic", topic, "--rate", 50
    )

    assert result.returncode == 0
    records = read_topic(kafka, topic)
    assert sorted(record.value for record in records) == sorted(values)
    assert {record.partition for record in records} == {0, 1, 2, 3}
    times = [record.timestamp for record in records]
    assert max(times) - min(times) >= 500


def test_a_record_too_large_for_the_topic_is_named(kafka, tmp_path):
    file = tmp_path / "posts.txt"
    file.write_text("short\n" + "long " * 1000)
    topic = create_topic(kafka, config={"max.message.bytes": "2000"})
    result = run_tocsin("replay", file, "--brokers", kafka.bootstrap, "--topic", topic)
    assert result.returncode == 1
    assert "record 2 is over the 2,000 bytes" in result.stderr


def test_a_line_from_an_open_pipe_goes_at_once_and_ctrl_c_stops_it(kafka, tmp_path):
    os.mkfifo(pipe := tmp_path / "collector")
    topic = create_topic(kafka)
    with (
        start_tocsin("replay", pipe, "--brokers", kafka.bootstrap, "--topic", topic) as replay,
        pipe.open("r+b", buffering=0) as collector,
    ):
        collector.write(b"Send a boat\n")
        (record,) = replay.wait_for(lambda: read_topic(kafka, topic), "the post")
        assert record.value == b"Send a boat"
        assert replay.stop(signal.SIGINT, timeout_s=10) == -signal.SIGINT
