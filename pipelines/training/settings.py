"""The choices of one training run."""

from collections.abc import Callable
from typing import Literal

import msgspec

from ...models.backends.settings import BackendSettings
from ...models.text.preprocessing import Preprocessing

Search = Literal["none", "gwo", "ga", "pso", "bat", "random"]
# Takes what is being done, and the share of it that is finished.
Progress = Callable[[str, float], object]


class Settings(msgspec.Struct, frozen=True):
    preprocessing: Preprocessing = Preprocessing()
    search: Search = "none"
    # For each search. The search is repeated in each calibration fold.
    evaluations: int = 48
    # For all the searches together.
    seconds: float | None = None
    # A number of terms or a share of them. By default a third, or a tenth after a search.
    max_features: int | float | None = None
    # None for the fast reader alone.
    backend: BackendSettings | None = None
    seed: int = 0
