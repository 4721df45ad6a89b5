"""The learner's settings, which are also its command-line options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from ..options import MetricsHost, MetricsPort

METRICS_PORT = 9465

StoreUrl = Annotated[
    str, Option(help="The model store: a folder, or a URL such as s3://bucket/path.")
]
FirstModel = Annotated[
    Path | None,
    Option(help="The model to start an empty store with.", show_default="the bundled one"),
]
ReferenceFile = Annotated[
    str | None,
    Option(
        help="Labelled posts on which no new version may fall back.",
        show_default="the package's written posts",
    ),
]
SearchSeconds = Annotated[float, Option(help="The most that a refresh's search may take.", min=1)]


@dataclass(frozen=True)
class LearnerSettings:
    store: StoreUrl
    model: FirstModel = None
    feedback: Annotated[str, Option(help="The topic of corrections.")] = "feedback"
    labels: Annotated[
        str, Option(help="The workers' output topic, which is sampled for drift, or '' for none.")
    ] = "labels"
    learner_group: Annotated[
        str | None, Option(help="The consumer group.", show_default="tocsin-learner-FEEDBACK")
    ] = None
    refresh: Annotated[
        str,
        Option(
            help="An interval such as 30m, a cron line in UTC, 'drift' for on drift only, or 'off'."
        ),
    ] = "1h"
    reference: ReferenceFile = None
    search_s: SearchSeconds = 60
    metrics_host: MetricsHost = "127.0.0.1"
    metrics_port: MetricsPort = None

    @property
    def group_name(self) -> str:
        return self.learner_group or f"tocsin-learner-{self.feedback}"

    @property
    def dead_letter_topic(self) -> str:
        return f"{self.feedback}.dead"
