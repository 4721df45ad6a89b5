"""TLS, SASL, and what a user is told when Kafka cannot be reached."""

import pytest
from support import create_topic, free_port, produce, read_json, run_tocsin
from support.workers import Flow


def secure_options(kafka, protocol, mechanism=None):
    options = ["--brokers", kafka.address(protocol), "--security-protocol", protocol]
    if protocol.endswith("SSL"):
        options += ["--ssl-cafile", kafka.ca_file]
    if mechanism:
        return [*options, "--sasl-mechanism", mechanism, "--sasl-username", kafka.username]
    return [
        *options,
        "--ssl-certfile",
        kafka.client_cert_file,
        "--ssl-keyfile",
        kafka.client_key_file,
    ]


@pytest.mark.parametrize(
    ("protocol", "mechanism"),
    [("SSL", None), ("SASL_SSL", "SCRAM-SHA-512"), ("SASL_PLAINTEXT", "PLAIN")],
)
def test_posts_flow_over_a_secure_listener(kafka, protocol, mechanism):
    flow = Flow(kafka, create_topic(kafka))
    produce(kafka, flow.input, ["We urgently need drinking water"])

    password = {"TOCSIN_SASL_PASSWORD": kafka.password}
    flow.run(1, *secure_options(kafka, protocol, mechanism), env=password)

    assert read_json(kafka, flow.output)[0]["aid"] == "need"


def failure(*options, env=None):
    result = run_tocsin("worker", "--mode", "fast", "--connect-timeout-s", 2, *options, env=env)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def test_a_wrong_password_is_named_and_not_shown(kafka):
    options = secure_options(kafka, "SASL_SSL", "PLAIN")
    message = failure(*options, env={"TOCSIN_SASL_PASSWORD": "wrong-secret"})
    assert "Invalid username or password" in message.splitlines()[-1]
    assert "wrong-secret" not in message


def test_an_untrusted_certificate_is_named(kafka):
    message = failure("--brokers", kafka.address("SSL"), "--security-protocol", "ssl")
    assert "certificate" in message.splitlines()[-1]


def test_an_unreachable_broker_is_named():
    address = f"127.0.0.1:{free_port()}"
    last_line = failure("--brokers", address).splitlines()[-1]
    assert address in last_line
    assert "refused" in last_line.lower()


def test_a_worker_will_not_read_its_own_output():
    assert "two jobs" in failure("--input", "posts", "--output", "posts")
