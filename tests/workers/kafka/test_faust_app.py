"""A small Faust app, built and run as the learner and the board are."""

import sys

import pytest
from kafka import TopicPartition
from kafka.structs import OffsetAndMetadata
from support import Process, committed, create_topic, produce, unique_name, wait_for
from support.topics import _admin
from tocsin.workers.kafka.connection import Connection
from tocsin.workers.kafka.topics import open_topics

PROGRAM = """
import sys
from pathlib import Path
from tocsin.models.errors import TocsinError
from tocsin.workers.kafka.connection import Connection
from tocsin.workers.kafka.faust_app import new_app, run_app

brokers, topic, group, *login = sys.argv[1:]
secure = ("SASL_SSL", "SCRAM-SHA-512", *login[:2], Path(login[2])) if login else ()
connection = Connection(brokers, *secure)
app = new_app(connection, group)
seen = app.Table("seen", key_type=str, value_type=bytes)

@app.agent(app.topic(topic))
async def read(stream):
    async for event in stream.noack().events():
        if event.value == b"fail":
            raise TocsinError("cannot go on")
        seen[event.value.decode()] = b"1"
        print("holds", len(seen))
        await stream.ack(event)
        if event.value == b"leap":  # As if the log had been longer.
            app.loop.call_later(1, app.consumer._read_offset.update, {event.message.tp: 50})

try:
    run_app(app, connection, lambda count: print("expired", count))
except TocsinError as error:
    sys.exit(str(error))
"""


def start(*arguments, cwd):
    return Process([sys.executable, "-c", PROGRAM, *arguments], cwd=cwd)


def said(app):
    return [line for line in app.log.splitlines() if "replica(s)" not in line]


def commit(kafka, group, topic, offset):
    committed(kafka, group)  # Waits for the coordinator.
    with _admin(kafka) as admin:
        admin.alter_group_offsets(
            group, {TopicPartition(topic, 0): OffsetAndMetadata(offset, "", -1)}
        )
    assert committed(kafka, group) == offset


def test_it_logs_in_commits_on_sigterm_and_recovers_its_table(kafka, tmp_path):
    topic, group = create_topic(kafka), unique_name()
    login = kafka.username, kafka.password, kafka.ca_file
    for count, value in enumerate("ab", 1):
        produce(kafka, topic, [value])
        with start(kafka.address("SASL_SSL"), topic, group, *login, cwd=tmp_path) as app:
            app.wait_for_log("holds")
            assert app.stop() == 0
        assert said(app) == [f"holds {count}"]
    assert list(tmp_path.iterdir()) == []


def test_a_failed_agent_stops_the_app_with_one_line_and_commits_nothing(kafka, tmp_path):
    topic, group = create_topic(kafka), unique_name()
    produce(kafka, topic, ["fail", "b"])
    with start(kafka.bootstrap, topic, group, cwd=tmp_path) as app:
        assert app.wait(60) == 1
    assert said(app) == ["cannot go on"]
    assert committed(kafka, group) == 0


def test_a_log_that_has_begun_again_is_read_from_its_start(kafka, tmp_path):
    topic, group = create_topic(kafka), unique_name()
    produce(kafka, topic, "abc")
    commit(kafka, group, topic, 50)
    with start(kafka.bootstrap, topic, group, cwd=tmp_path) as app:
        app.wait_for_log("holds 3")
        app.wait_for(lambda: committed(kafka, group) == 3, "a commit")
        produce(kafka, topic, ["leap"])
        assert app.wait(60) == 1
    assert said(app)[-1] == f"{topic} has begun again: restart to read it anew"
    assert "Warning" not in app.log
    assert committed(kafka, group) == 0


def test_a_topic_that_is_made_again_is_read_at_once_or_after_a_restart(kafka, tmp_path):
    topic, group = create_topic(kafka), unique_name()
    produce(kafka, topic, "abcde")
    with start(kafka.bootstrap, topic, group, cwd=tmp_path) as app:
        wait_for(lambda: committed(kafka, group) == 5, "a commit")
        with _admin(kafka) as admin:
            admin.delete_topics([topic])
            wait_for(lambda: topic not in admin.list_topics(), "the deletion")
        with open_topics(Connection(kafka.bootstrap)) as topics:
            topics.ensure(topic, 1)
        produce(kafka, topic, "f")
        # It depends on when the app notices.
        wait_for(lambda: "holds 6" in app.log or "restart to read" in app.log, "either")


def test_records_that_expired_unread_are_logged_and_counted(kafka, tmp_path):
    topic, group = create_topic(kafka), unique_name()
    produce(kafka, topic, "abcdef")
    commit(kafka, group, topic, 1)
    with _admin(kafka) as admin:
        admin.delete_records({TopicPartition(topic, 0): 4})
    with start(kafka.bootstrap, topic, group, cwd=tmp_path) as app:
        app.wait_for_log("holds 2")
        app.wait_for(lambda: committed(kafka, group) == 6, "a commit")
    assert "expired 3" in said(app)
    assert "deleted offsets 1 to 3" in app.log


@pytest.mark.parametrize("policy", ["delete", "compact,delete"])
def test_a_changelog_that_would_expire_is_refused(kafka, tmp_path, policy):
    group = unique_name()
    with open_topics(Connection(kafka.bootstrap)) as topics:
        topics.ensure(f"{group}-seen-changelog", 1, {"cleanup.policy": policy})
    with start(kafka.bootstrap, create_topic(kafka), group, cwd=tmp_path) as app:
        assert app.wait(60) == 1
    (line,) = said(app)
    assert line.endswith("set cleanup.policy=compact")
