"""The local Kafka, and the helpers that other tests reach it by."""

import signal
import socket
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
import support
from kafka import KafkaAdminClient, KafkaConsumer

from deploy.kafka import broker


def script(folder, port):
    return [sys.executable, broker.__file__, "--folder", str(folder), "--port", str(port)]


def test_records_come_back_as_sent(kafka):
    topic = support.create_topic(kafka, partitions=2)
    assert support.read_topic(kafka, topic) == []
    support.produce(kafka, topic, [b"\xff", "agua"], keys="ab", headers=[("h", b"1")], partition=0)
    support.produce(kafka, topic, [{"id": 1}], partition=1)
    records = support.read_topic(kafka, topic, at_least=3)
    assert [record.value for record in records] == [b"\xff", b"agua", b'{"id": 1}']
    assert (records[0].key, records[0].headers) == (b"a", [("h", b"1")])
    assert support.count_records(kafka, topic) == 3


def test_a_missing_topic_reads_as_empty(kafka):
    assert support.read_topic(kafka, support.unique_name()) == []


def test_a_group_commits(kafka):
    topic, group = support.create_topic(kafka), support.unique_name()
    support.produce(kafka, topic, ["one", "two"])
    assert support.committed(kafka, group) == 0
    options = {"bootstrap_servers": kafka.bootstrap, "auto_offset_reset": "earliest"}
    with closing(KafkaConsumer(topic, group_id=group, **options)) as consumer:
        assert [next(consumer).value, next(consumer).value] == [b"one", b"two"]
        consumer.commit()
    assert support.committed(kafka, group) == 2


@pytest.mark.parametrize(
    ("protocol", "mechanism", "client_certificate"),
    [
        ("SSL", None, False),
        ("SSL", None, True),
        ("SASL_SSL", "PLAIN", False),
        ("SASL_SSL", "SCRAM-SHA-512", False),
        ("SASL_PLAINTEXT", "SCRAM-SHA-256", False),
    ],
)
def test_secure_listeners(kafka, protocol, mechanism, client_certificate):
    topic = support.create_topic(kafka)
    admin = KafkaAdminClient(
        bootstrap_servers=kafka.address(protocol),
        security_protocol=protocol,
        ssl_cafile=str(kafka.ca_file),
        ssl_certfile=str(kafka.client_cert_file) if client_certificate else None,
        ssl_keyfile=str(kafka.client_key_file) if client_certificate else None,
        sasl_mechanism=mechanism,
        sasl_plain_username=kafka.username,
        sasl_plain_password=kafka.password,
    )
    with closing(admin):
        assert topic in admin.list_topics()


def test_the_script_keeps_its_data_and_never_leaves_a_broker_behind(tmp_path):
    support.require(not (reason := broker.missing_tool()), reason)
    folder, port = tmp_path / "año नया", support.free_port()
    cluster = SimpleNamespace(bootstrap=f"127.0.0.1:{port}")
    with support.Process(script(folder, port)) as first:
        first.wait_for_log(f"ready at {cluster.bootstrap}", timeout_s=240)
        topic = support.create_topic(cluster)
        support.produce(cluster, topic, [{"text": "kept"}])
        assert first.stop() == 0
    assert (folder / "node-0" / "meta.properties").exists()
    with support.Process(script(folder, port)) as second:
        second.wait_for_log("ready at", timeout_s=120)
        assert support.read_json(cluster, topic, at_least=1) == [{"text": "kept"}]
        second.stop(signal.SIGKILL)
        support.wait_for(lambda: broker.is_free(port), "the broker to die with its parent")


def test_a_taken_port_is_named(tmp_path):
    support.require(not (reason := broker.missing_tool()), reason)
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        result = subprocess.run(script(tmp_path, port), capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, f"error: port {port} on 127.0.0.1 is taken\n")


@pytest.mark.parametrize(
    ("java_version", "expected"),
    [(None, "no `java`"), ("1.8.0_402", "is 1.8.0_402"), ("21.0.2", "needs Maven")],
)
def test_a_missing_tool_is_named(tmp_path, monkeypatch, java_version, expected):
    if java_version:
        java = tmp_path / "java"
        java.write_text(f"#!/bin/sh\necho 'openjdk version \"{java_version}\"' >&2\n")
        java.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(broker, "HOME", tmp_path)
    with pytest.raises(broker.KafkaUnavailableError, match=expected), broker.Cluster(tmp_path):
        pass


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip), ("true", pytest.fail)])
def test_a_missing_part_skips_but_fails_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises(outcome.Exception, match="no Java"):
        support.require(False, "no Java")
