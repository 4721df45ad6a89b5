"""model.json, which says what a model's folder holds."""

from typing import Any

import msgspec

from ..gate import Gate
from ..labels.schema import Schema

FORMAT = 1
MANIFEST, CARD = "model.json", "README.md"


class Facts(msgspec.Struct, frozen=True):
    """What the card says beyond what the model itself shows."""

    # A line of Markdown for each source of training data, or base model.
    sources: list[str] = []
    # What the figures were measured on.
    measured_on: str = ""
    # By mode, then by the figure's name.
    figures: dict[str, dict[str, float]] = {}
    # How it was trained, such as the seed.
    settings: dict[str, Any] = {}


class Versioned(msgspec.Struct):
    format: int


class Manifest(Versioned):
    schema: Schema
    # The second reader's kind, if there is one.
    second: str | None
    gate: Gate
    facts: Facts
    # SHA-256 by path within the folder.
    files: dict[str, str]
    # A hash of all the above.
    version: str = ""
