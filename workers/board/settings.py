"""The board's settings, which are also its command-line options."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from typer import Option

from ..kafka.names import aid_topic_of
from ..options import MetricsHost, MetricsPort

METRICS_PORT = 9466
WEB_PORT = 8080


@dataclass(frozen=True)
class WebSettings:
    host: Annotated[str, Option(help="The page's address. Any but loopback needs a token.")] = (
        "127.0.0.1"
    )
    port: Annotated[
        int | None,
        Option(help=f"0 for any. By default {WEB_PORT}, or any if it is taken.", min=0, max=65535),
    ] = None
    token: Annotated[
        str | None, Option(help="What responders sign in with. Best given in the environment.")
    ] = field(default=None, repr=False)


@dataclass(frozen=True)
class BoardSettings:
    labels: Annotated[
        str, Option(help="The workers' output topic, after which the board's topics are named.")
    ] = "labels"
    aid_topic: Annotated[
        str | None, Option(help="The topic of needs and offers.", show_default="LABELS.aid")
    ] = None
    feedback: Annotated[str, Option(help="The topic for corrections.")] = "feedback"
    board_group: Annotated[
        str | None,
        Option(
            help="The consumer group, which owns the state.", show_default="tocsin-board-LABELS"
        ),
    ] = None
    places: Annotated[
        Path | None,
        Option(help="A CSV file of local places: a name, any aliases, and a position if known."),
    ] = None
    window_s: Annotated[int, Option(help="The length of a reputation window.", min=1)] = 300
    keep_days: Annotated[
        float, Option(help="How long offers and closed cases stay. Open needs always do.", min=0)
    ] = 7
    metrics_host: MetricsHost = "127.0.0.1"
    metrics_port: MetricsPort = None

    @property
    def aid_topic_name(self) -> str:
        return self.aid_topic or aid_topic_of(self.labels)

    @property
    def group_name(self) -> str:
        return self.board_group or f"tocsin-board-{self.labels}"
