"""The worker's settings, which are also its command-line options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from ..kafka.names import aid_topic_of
from ..options import CompressionOption, Keep, MetricsHost, MetricsPort, Partitions, TextField

METRICS_PORT = 9464


@dataclass(frozen=True)
class WorkerSettings:
    input: Annotated[str, Option(help="The topic of posts.")] = "posts"
    output: Annotated[str, Option(help="The topic for labelled records.")] = "labels"
    dead_letters: Annotated[
        str | None, Option(help="The topic for unreadable records.", show_default="OUTPUT.dead")
    ] = None
    aid_topic: Annotated[
        str | None,
        Option(
            help="The board's topic of needs and offers, or '' for none.", show_default="OUTPUT.aid"
        ),
    ] = None
    entities: Annotated[
        Path | None,
        Option(help="A TOML file of entities, whose mentions go to OUTPUT.mentions for the board."),
    ] = None
    group: Annotated[
        str | None, Option(help="The consumer group.", show_default="tocsin-OUTPUT")
    ] = None
    keep: Keep = None
    text_field: TextField = None
    partitions: Partitions = 4
    compression: CompressionOption = "none"
    session_timeout_s: Annotated[
        float, Option(help="How long a silent worker keeps its partitions.", min=6)
    ] = 10
    metrics_host: MetricsHost = "127.0.0.1"
    metrics_port: MetricsPort = None

    @property
    def dead_letter_topic(self) -> str:
        return self.dead_letters or f"{self.output}.dead"

    @property
    def aid_topic_name(self) -> str:
        return aid_topic_of(self.output) if self.aid_topic is None else self.aid_topic

    @property
    def group_name(self) -> str:
        # Workers with different outputs must not share out one input between them.
        return self.group or f"tocsin-{self.output}"
