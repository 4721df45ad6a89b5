"""Where the brokers are and how to log in, for every Kafka client."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from ...models.errors import TocsinError

Protocol = Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]
Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]
Compression = Literal["none", "gzip", "snappy", "lz4", "zstd"]


class BrokerError(TocsinError):
    """Kafka cannot be reached, or refuses something."""


def _option(meaning: str, **settings: Any) -> Any:
    return Option(help=meaning, rich_help_panel="Kafka", **settings)


@dataclass(frozen=True)
class Connection:
    brokers: Annotated[str, _option("HOST:PORT, or several with commas.")] = "127.0.0.1:9092"
    security_protocol: Annotated[
        Protocol | None,
        _option(
            "By default SASL_SSL with a user name, and SSL with a TLS file.", case_sensitive=False
        ),
    ] = None
    sasl_mechanism: Annotated[Mechanism, _option("How to log in.", case_sensitive=False)] = "PLAIN"
    sasl_username: Annotated[str | None, _option("The user to log in as.")] = None
    sasl_password: Annotated[
        str | None, _option("Best given in the environment, which `ps` does not show.")
    ] = field(default=None, repr=False)
    ssl_cafile: Annotated[
        Path | None, _option("PEM certificates to trust instead of the system's.")
    ] = None
    ssl_certfile: Annotated[Path | None, _option("A PEM client certificate.")] = None
    ssl_keyfile: Annotated[Path | None, _option("Its PEM private key.")] = None
    connect_timeout_s: Annotated[
        float, _option("How long to wait for a broker at the start.", min=0.1)
    ] = 15

    @property
    def protocol(self) -> Protocol:
        if self.security_protocol:
            return self.security_protocol
        if self.sasl_username or self.sasl_password:
            return "SASL_SSL"
        return "SSL" if self.ssl_cafile or self.ssl_certfile else "PLAINTEXT"

    @property
    def servers(self) -> list[str]:
        if "@" in self.brokers:
            raise BrokerError("--brokers takes no login: use --sasl-username and --sasl-password")
        servers = [server.strip() for server in self.brokers.split(",")]
        for server in servers:
            host, _, port = server.rpartition(":")
            if not (host and "/" not in host and port.isdecimal() and int(port) < 2**16):
                raise BrokerError(f"--brokers takes HOST:PORT, not {server!r}")
        return servers

    def ssl_context(self) -> ssl.SSLContext | None:
        if not self.protocol.endswith("SSL"):
            return None
        reading = self.ssl_cafile
        try:
            context = ssl.create_default_context(cafile=self.ssl_cafile)
            if self.ssl_certfile:
                reading = f"{self.ssl_certfile} with its key"
                context.load_cert_chain(self.ssl_certfile, self.ssl_keyfile, password="")
        except OSError as error:
            raise BrokerError(f"cannot use {reading} for TLS: {error}") from error
        return context

    def client_options(self) -> dict[str, Any]:
        """Keyword arguments that aiokafka and kafka-python both take."""
        options = {
            "bootstrap_servers": self.servers,
            "client_id": "tocsin",
            "security_protocol": self.protocol,
            "ssl_context": self.ssl_context(),
        }
        if not self.protocol.startswith("SASL"):
            return options
        if not (self.sasl_username and self.sasl_password):
            raise BrokerError(f"{self.protocol} needs --sasl-username and --sasl-password")
        return options | {
            "sasl_mechanism": self.sasl_mechanism,
            "sasl_plain_username": self.sasl_username,
            "sasl_plain_password": self.sasl_password,
        }
