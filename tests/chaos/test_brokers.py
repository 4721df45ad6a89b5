"""Brokers stop, die and stay away. Each test has a cluster of its own."""

import time

import pytest
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType
from support import committed, create_topic, local_kafka, produce, read_json
from support.topics import _admin
from support.workers import Flow, http_get, metrics_port


@pytest.fixture
def alone(rig_on, tmp_path):
    with local_kafka(tmp_path) as cluster, rig_on(cluster) as rig:
        yield rig


def test_restart_the_broker(alone):
    alone.start(1)
    alone.surge()
    alone.cluster.stop()
    alone.cluster.start()

    alone.audit("restart the only broker", interrupted=1)


def test_lose_one_broker_of_three(rig_on, full, tmp_path):
    settings = {} if full else {"broker.session.timeout.ms": 3000}
    with local_kafka(tmp_path, nodes=3, settings=settings) as cluster, rig_on(cluster) as rig:
        rig.start(1)
        coordinator = rig.coordinator()
        rig.surge()
        # Four partitions on three brokers: each leads at least one.
        cluster.kill(coordinator)

        rig.audit("kill -9 the group's coordinator, one broker of three", interrupted=1)


def test_a_long_outage_is_waited_out(full_only, alone):
    patient, leaving, leaving_later = alone.start(3)
    port = metrics_port(patient)
    alone.surge()
    alone.cluster.kill()
    killed = time.monotonic()

    # It cannot deliver, so it either had nothing in flight or says that it gave up.
    status = leaving.stop(timeout_s=30)
    assert ("Nothing undelivered was committed" in leaving.log) == (status != 0)
    patient.wait_for(lambda: http_get(port, "/readyz")[0] == 503, "readiness to fail", 10)
    while time.monotonic() < killed + 60:
        assert (http_get(port, "/healthz")[0], http_get(port, "/readyz")[0]) == (200, 503)
        time.sleep(1)
    assert leaving_later.stop(timeout_s=10) == 0
    alone.cluster.start()
    patient.wait_for(lambda: http_get(port, "/readyz")[0] == 200, "readiness")

    audit = alone.audit("kill -9 the only broker for 60 s; SIGTERM two workers meanwhile", 3)
    audit.note = "the third stayed live, was not ready, and carried on"


def test_a_deleted_output_is_made_again_and_a_refused_commit_is_named(full_only, tmp_path):
    settings = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
    }
    with local_kafka(tmp_path, settings=settings) as cluster, _admin(cluster) as admin:
        flow = Flow(cluster, create_topic(cluster))
        with flow.worker() as worker:
            produce(cluster, flow.input, ["before"])
            flow.settle(worker, 1)
            admin.delete_topics([flow.output])
            worker.wait_for(lambda: flow.output not in admin.list_topics(), "the deletion")
            produce(cluster, flow.input, ["after"])
            flow.settle(worker, 2)
            assert [record["text"] for record in read_json(cluster, flow.output)] == ["after"]

            group = ResourcePattern(ResourceType.GROUP, flow.group)
            only_look = ACL("User:*", "*", ACLOperation.DESCRIBE, ACLPermissionType.ALLOW, group)
            admin.create_acls([only_look])
            produce(cluster, flow.input, ["refused"])
            assert worker.wait(30) == 1

        assert "GroupAuthorizationFailed" in worker.log.splitlines()[-1]
        assert "Traceback" not in worker.log
        assert committed(cluster, flow.group) == 2
