"""Options that several commands share. Nothing heavy is imported until a command runs."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from .kafka.connection import Compression

if TYPE_CHECKING:
    from prometheus_client.registry import Collector

    from ..models.model import Model

log = logging.getLogger(__name__)

Keep = Annotated[
    list[str] | None,
    Option(help="Input fields to copy to the output, such as lang,user.name. May be repeated."),
]
TextField = Annotated[
    str | None, Option(help="The field or column with the text, if it has an unusual name.")
]
Partitions = Annotated[int, Option(help="For the topic of posts, if it must be created.", min=1)]
CompressionOption = Annotated[
    Compression, Option(help="For what is written.", case_sensitive=False)
]
MetricsHost = Annotated[str, Option(help="The address for metrics and health probes.")]
MetricsPort = Annotated[
    int | None,
    Option(help="0 for any. By default the usual port, or any if it is taken.", min=0, max=65535),
]
Seed = Annotated[int, Option(help="The same seed and data give the same result.", min=0)]


@dataclass(frozen=True)
class ModelChoice:
    mode: Annotated[
        Literal["accurate", "fast"],
        Option(help="Fast skips the second reader.", case_sensitive=False, rich_help_panel="Model"),
    ] = "accurate"
    model: Annotated[
        Path | None,
        Option(help="A model's folder.", show_default="the bundled one", rich_help_panel="Model"),
    ] = None
    store: Annotated[
        str | None,
        Option(
            help="A model store's folder or URL. While it is empty, --model serves.",
            rich_help_panel="Model",
        ),
    ] = None

    def load(self) -> "Model":
        from ..models.bundle.folder import load

        if self.store:
            from ..pipelines.store.store import Store

            if current := (store := Store(self.store)).current():
                return store.versions.load(current.version, self.mode).model
            instead = self.model or "the bundled model"
            log.warning(
                "Nothing has been deployed to %s, so this uses %s", store.files.name, instead
            )
        return load(self.model, self.mode)

    @contextmanager
    def serving(
        self, keep_aid: bool = False
    ) -> Iterator[tuple[Callable[[], "Model"], "Collector | None"]]:
        """For a process that outlives the store's current version: what gives the model in use,
        and the metrics of following the store."""
        if not self.store:
            model = self.load()
            yield lambda: model, None
            return
        from ..pipelines.store.following import Follower
        from ..pipelines.store.store import Store
        from .monitoring.metrics import FollowerMetrics

        follower = Follower(Store(self.store), self.mode, self.model, keep_aid)
        with follower.following():
            yield lambda: follower.model, FollowerMetrics(follower)


def split_names(given: Iterable[str] | None) -> list[str]:
    """The names in an option that may be repeated, or given once with commas."""
    names = (name.strip() for part in given or () for name in part.split(","))
    return list(dict.fromkeys(filter(None, names)))
