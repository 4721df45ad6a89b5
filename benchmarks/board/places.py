"""Places found in IDRISI's tweets, against those that people marked."""

from pathlib import Path

from tocsin.pipelines.training.corpus import read_rows
from tocsin.pipelines.triage.places.finder import PlaceFinder
from tocsin.pipelines.triage.places.gazetteer import load_gazetteer
from tocsin.pipelines.triage.wording import keys_of, read_wording

from ..harness.table import Table


def places(data: Path, tuning: bool) -> Table:
    split = "train" if tuning else "dev"
    rows = [row for row in read_rows(data / "idrisi.jsonl") if row["split"] == split]
    gazetteer = load_gazetteer()
    finder = PlaceFinder(gazetteer)

    def ours(text: str) -> list[str]:
        return [found.written for found in finder.find(read_wording(text))]

    def lookup(text: str) -> list[str]:
        words, found, at = read_wording(text).words, [], 0
        while at < len(words):
            names = (" ".join(words[at : at + size]) for size in (3, 2, 1))
            name = next((name for name in names if " ".join(keys_of(name)) in gazetteer.places), "")
            found += [name] if name.istitle() else []
            at += name.count(" ") + 1
        return found

    lines = []
    for label, find in (("Tocsin", ours), ("capitalised names in the same gazetteer", lookup)):
        pairs = [(_names(find(row["text"])), _names(row["places"])) for row in rows]
        right = sum(len(found & marked) for found, marked in pairs)
        given, wanted = (sum(map(len, side)) for side in zip(*pairs, strict=True))
        figures = right / given, right / wanted, 2 * right / (given + wanted)
        lines.append([label, *(f"{100 * figure:.1f}" for figure in figures)])
    note = f"{len(rows):,} tweets of the {split} split. Only the whole name counts as right."
    return Table("Places", note, ["finder", "precision", "recall", "F1"], lines)


def _names(written: list[str]) -> set[str]:
    return {"".join(keys_of(name)) for name in written}
