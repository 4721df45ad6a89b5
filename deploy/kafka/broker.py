"""Apache Kafka on loopback without Docker, from the jars that Maven resolves.

As a script (`make kafka`) it runs one broker until interrupted and keeps its data between runs.
Tests and benchmarks use `Cluster`. Only the standard library is needed.
"""

import argparse
import contextlib
import hashlib
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

HOST = "127.0.0.1"
POM = Path(__file__).resolve().with_name("pom.xml")
HOME = POM.parents[2] / ".kafka"
CLUSTER_ID = "dG9jc2luLWxvY2FsLWthZg"
SECURE_PROTOCOLS = ("SSL", "SASL_SSL", "SASL_PLAINTEXT")
SCRAM_MECHANISMS = ("SCRAM-SHA-256", "SCRAM-SHA-512")
# Gives up peak throughput for a start that costs half the CPU.
LIGHT_JVM = ("-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
START_TIMEOUT_S = 120

_ports_given_out: set[int] = set()


class KafkaUnavailableError(Exception):
    """Kafka cannot run here; the message says why."""


class Child(subprocess.Popen[bytes]):
    """A process that dies with this one, even by kill -9, and on leaving its `with` block."""

    def __init__(self, command: Sequence[str | Path], **options: Any) -> None:
        super().__init__(command, process_group=0, **options)
        # Only this process holds the pipe open, so the shell's `read` returns when we are gone.
        self._watchdog = subprocess.Popen(
            ["sh", "-c", f"read _; kill -s KILL -- -{self.pid}"],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )

    def close(self) -> None:
        """Kill the process and all that it started. Safe to call twice."""
        if self._watchdog.returncode is None:
            self._watchdog.communicate()
        self.wait()

    def __exit__(self, *_: object) -> None:
        self.close()
        super().__exit__(None, None, None)


def is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    """A port below the ephemeral range, so no outgoing connection takes it during a restart."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        if port not in _ports_given_out and is_free(port):
            _ports_given_out.add(port)
            return port


def jars_folder() -> Path:
    return HOME / f"jars-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"


def missing_tool(secure: bool = False) -> str | None:
    """Why Kafka cannot run on this machine, or None if it can."""
    if not shutil.which("java"):
        return "Kafka needs Java 17 or later, and there is no `java` on the PATH"
    banner = subprocess.run(["java", "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "((\d+)[^"]*)"', banner)
    if not version or int(version[2]) < 17:
        return f"Kafka needs Java 17 or later, and `java` is {version[1] if version else 'broken'}"
    if not jars_folder().is_dir() and not shutil.which("mvn"):
        return "fetching Kafka needs Maven, and there is no `mvn` on the PATH"
    if secure and not shutil.which("openssl"):
        return "the TLS listeners need `openssl`, and it is not on the PATH"
    return None


def fetch_jars() -> Path:
    folder = jars_folder()
    if not folder.is_dir():
        print("Fetching Apache Kafka with Maven, once.", file=sys.stderr)
        HOME.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=HOME) as scratch:
            fetched = Path(scratch, "jars")
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={fetched}"]
            _run("fetch Kafka", ["mvn", "--batch-mode", "--quiet", "--file", POM, *goal])
            if not folder.is_dir():  # Another process may have been quicker.
                fetched.rename(folder)
    return folder


def _run(purpose: str, command: Sequence[str | Path]) -> None:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        raise KafkaUnavailableError(f"could not {purpose}:\n{result.stdout[-2000:]}")


class Cluster:
    """Kafka nodes numbered from 0, each both broker and controller, for a `with` block.

    Data lives in `folder` and survives restarts. Topics are not created on first use, as on most
    production clusters; `settings` overrides that or any other broker setting.

    `secure` adds a listener for each of SECURE_PROTOCOLS (see `address`). Clients trust `ca_file`,
    may present `client_cert_file` with `client_key_file`, and log in by PLAIN or SCRAM with
    `username` and `password`.
    """

    username = "tocsin"

    def __init__(
        self,
        folder: Path,
        nodes: int = 1,
        secure: bool = False,
        port: int | None = None,
        settings: Mapping[str, object] | None = None,
        java_options: Sequence[str] = LIGHT_JVM,
    ) -> None:
        self.folder = Path(folder).resolve()
        self.nodes = range(nodes)
        self.secure = secure
        self.password = secrets.token_hex(12)
        self.ca_file = self.folder / "broker.crt"
        self.client_cert_file = self.folder / "client.crt"
        self.client_key_file = self.folder / "client.key"
        self._settings = settings or {}
        self._java_options = java_options
        self._listeners = ("PLAINTEXT", "CONTROLLER", *(SECURE_PROTOCOLS if secure else ()))
        self._ports = {(name, node): free_port() for name in self._listeners for node in self.nodes}
        if port is not None:
            self._ports["PLAINTEXT", 0] = port
        self.processes: dict[int, Child] = {}

    @property
    def bootstrap(self) -> str:
        return self.address("PLAINTEXT")

    def address(self, protocol: str) -> str:
        """Every node's HOST:PORT for a security protocol, joined by commas."""
        return ",".join(f"{HOST}:{self._ports[protocol, node]}" for node in self.nodes)

    def log_file(self, node: int = 0) -> Path:
        return self.folder / f"node-{node}.log"

    def __enter__(self) -> Self:
        if reason := missing_tool(self.secure):
            raise KafkaUnavailableError(reason)
        for port in self._ports.values():
            if not is_free(port):
                raise KafkaUnavailableError(f"port {port} on {HOST} is taken")
        self.folder.mkdir(parents=True, exist_ok=True)
        if self.secure:
            self._make_certificates()
        for node in self.nodes:
            self._configure(node)
        try:
            self.start(*self.nodes)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for node in list(self.processes):
            self.kill(node)

    def start(self, *nodes: int) -> None:
        """Start the nodes (by default, all that are down) and wait until they serve."""
        starting = [node for node in nodes or self.nodes if node not in self.processes]
        for node in starting:
            with self.log_file(node).open("wb") as log:
                command = [*self._java(), "kafka.Kafka", self._properties_file(node)]
                self.processes[node] = Child(command, stdout=log, stderr=log)
        deadline = time.monotonic() + START_TIMEOUT_S
        for node in starting:
            while "Kafka Server started" not in (log := self.log_file(node).read_text()):
                if self.processes[node].poll() is not None or time.monotonic() > deadline:
                    raise KafkaUnavailableError(f"Kafka node {node} did not start:\n{log[-2000:]}")
                time.sleep(0.1)

    def stop(self, node: int = 0) -> None:
        """Shut a node down cleanly. One that has lost its quorum cannot, and is killed."""
        self.processes[node].terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.processes[node].wait(30)
        self.kill(node)

    def kill(self, node: int = 0) -> None:
        self.processes.pop(node).close()

    def _java(self) -> list[str]:
        return [
            "java",
            *self._java_options,
            "-Djava.net.preferIPv4Stack=true",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
            "-cp",
            f"{fetch_jars()}/*",
        ]

    def _properties_file(self, node: int) -> Path:
        return self.folder / f"node-{node}.properties"

    def _configure(self, node: int) -> None:
        data = self.folder / f"node-{node}"
        replicas = min(len(self.nodes), 3)
        in_sync = replicas // 2 + 1
        controllers = self.address("CONTROLLER").split(",")
        properties = {
            "node.id": node,
            "process.roles": "broker,controller",
            "log.dirs": data,
            "listeners": ",".join(
                f"{name}://{HOST}:{self._ports[name, node]}" for name in self._listeners
            ),
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in self._listeners
            ),
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": ",".join(f"{n}@{at}" for n, at in enumerate(controllers)),
            "auto.create.topics.enable": "false",
            "default.replication.factor": replicas,
            "min.insync.replicas": in_sync,
            "offsets.topic.num.partitions": 3,
            "offsets.topic.replication.factor": replicas,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": in_sync,
            "group.initial.rebalance.delay.ms": 0,
            "broker.heartbeat.interval.ms": 500,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            **(self._security_properties() if self.secure else {}),
            **self._settings,
        }
        file = self._properties_file(node)
        # Java reads this file as Latin-1 with backslash escapes.
        lines = (f"{key}={value}".encode("unicode_escape") for key, value in properties.items())
        file.write_bytes(b"\n".join(lines).replace(b"\\x", b"\\u00"))
        if not (data / "meta.properties").exists():
            login = f"[name={self.username},password={self.password}]"
            users = [f"--add-scram={name}={login}" for name in SCRAM_MECHANISMS if self.secure]
            tool = ["kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", file, *users]
            _run("format Kafka's storage", [*self._java(), *tool])

    def _security_properties(self) -> dict[str, object]:
        modules = "org.apache.kafka.common.security"
        plain = f'{modules}.plain.PlainLoginModule required user_{self.username}="{self.password}";'
        scram = f"{modules}.scram.ScramLoginModule required;"
        logins = {"PLAIN": plain} | dict.fromkeys(SCRAM_MECHANISMS, scram)
        return {
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.folder / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.client_cert_file,
            "ssl.client.auth": "requested",
            "sasl.enabled.mechanisms": ",".join(logins),
            **{
                f"listener.name.{listener}.{mechanism.lower()}.sasl.jaas.config": login
                for listener in ("sasl_ssl", "sasl_plaintext")
                for mechanism, login in logins.items()
            },
        }

    def _make_certificates(self) -> None:
        """One self-signed certificate for the brokers and one for clients."""
        for name in ("broker", "client"):
            key, certificate = self.folder / f"{name}.key", self.folder / f"{name}.crt"
            request = (
                f"openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name}"
                f" -addext subjectAltName=IP:{HOST},DNS:localhost"
            ).split()
            _run("make a certificate", [*request, "-keyout", key, "-out", certificate])
            key.with_suffix(".pem").write_bytes(key.read_bytes() + certificate.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description="Run a local Apache Kafka until interrupted.")
    parser.add_argument("--port", type=int, default=9092, help="default: %(default)s")
    parser.add_argument("--folder", type=Path, default=HOME / "data", help="default: %(default)s")
    options = parser.parse_args()
    if not 0 < options.port < 65_536:
        parser.error("--port must be between 1 and 65535")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    cluster = Cluster(
        options.folder,
        port=options.port,
        settings={"auto.create.topics.enable": "true", "num.partitions": 4},
        java_options=["-Xmx1g"],
    )
    try:
        with contextlib.suppress(KeyboardInterrupt), cluster:
            print(f"Kafka is ready at {cluster.bootstrap}. Ctrl-C stops it.")
            print(f"Its data and log are kept in {cluster.folder}", flush=True)
            try:
                cluster.processes[0].wait()
            finally:
                cluster.stop()
            raise KafkaUnavailableError(f"Kafka stopped by itself: see {cluster.log_file()}")
    except KafkaUnavailableError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
