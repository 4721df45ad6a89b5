"""A small Faust app, built and run as the learner and the board are."""

import sys

from support import Process, committed, create_topic, produce, unique_name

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

try:
    run_app(app, connection)
except TocsinError as error:
    sys.exit(str(error))
"""


def start(*arguments, cwd):
    return Process([sys.executable, "-c", PROGRAM, *arguments], cwd=cwd)


def test_it_logs_in_commits_on_sigterm_and_recovers_its_table(kafka, tmp_path):
    topic, group = create_topic(kafka), unique_name()
    login = kafka.username, kafka.password, kafka.ca_file
    for count, value in enumerate("ab", 1):
        produce(kafka, topic, [value])
        with start(kafka.address("SASL_SSL"), topic, group, *login, cwd=tmp_path) as app:
            app.wait_for_log("holds")
            assert app.stop() == 0
        assert app.log == f"holds {count}\n"
    assert list(tmp_path.iterdir()) == []


def test_a_failed_agent_stops_the_app_with_one_line_and_commits_nothing(kafka, tmp_path):
    topic, group = create_topic(kafka), unique_name()
    produce(kafka, topic, ["fail", "b"])
    with start(kafka.bootstrap, topic, group, cwd=tmp_path) as app:
        assert app.wait(60) == 1
    assert app.log == "cannot go on\n"
    assert committed(kafka, group) == 0
