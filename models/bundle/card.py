"""The model card, generated at each save."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from ..model import Model
from ..text.terms import FAMILIES


def write_card(model: Model, path: Path) -> None:
    path.write_text("\n".join(_lines(model)) + "\n", encoding="utf-8")


def _as_text(name: str) -> str:
    """A user's name for a label or class, which must not turn into Markdown or HTML."""
    return re.sub(r"([\\`*\[\]<>&|!])", r"\\\1", " ".join(name.split()))


def _lines(model: Model) -> Iterator[str]:
    fast, facts = model.fast, model.facts
    yield f"# Tocsin model {model.version}\n\n## Labels\n"
    for head in model.schema.heads:
        yield f"- {_as_text(head.name)} ({head.kind}): {', '.join(map(_as_text, head.classes))}"
    yield "\n## Data\n"
    yield from (f"- {source}" for source in facts.sources or ["Not recorded."])
    kept = len(fast.linear.terms)
    yield "\n## Terms\n"
    yield f"The fast reader keeps {kept:,} of {fast.candidates:,} candidate terms"
    yield f"({kept / fast.candidates:.1%}), as 64-bit hashes without their spellings.\n"
    yield "| family | terms |\n|---|---:|"
    counts = np.bincount(fast.linear.families, minlength=len(FAMILIES))
    yield from (f"| {name} | {count:,} |" for name, count in zip(FAMILIES, counts, strict=True))
    yield "\n## Settings\n"
    settings = msgspec.structs.asdict(fast.preprocessing) | facts.settings
    yield from (
        f"- {name}: {msgspec.json.encode(value).decode()}" for name, value in settings.items()
    )
    if facts.figures:
        yield f"\n## Scores\n\nMeasured on {facts.measured_on}.\n"
        yield f"| figure | {' | '.join(facts.figures)} |\n|---|{'---:|' * len(facts.figures)}"
        for name in dict.fromkeys(name for figures in facts.figures.values() for name in figures):
            cells = (f"{by[name]:g}" if name in by else "" for by in facts.figures.values())
            yield f"| {name} | {' | '.join(cells)} |"
