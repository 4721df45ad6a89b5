"""From a column's cells to a head, and from a cell to that head's targets."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from difflib import get_close_matches

from ...models.errors import InputError
from ...models.labels.schema import AID, AID_VALUES, RESOURCES, STANDARD, Head
from ..reading.names import listing
from .cells import NO, YES, Cell, commas_separate, folded, parts
from .columns import MOST_CLASSES

# Which of a head's columns are on.
Choice = tuple[bool, ...]
_STANDARD = {head.name: head for head in STANDARD.heads}
# These say "not labelled" unless the label has such a class.
_UNSURE = frozenset({"na", "?", "-"})


def infer_head(name: str, counts: Mapping[Cell, int]) -> Head:
    """The standard head of this name if the cells fit it, or else one made to fit them."""
    cells = {cell: count for cell, count in counts.items() if cell is not None}
    commas = name == RESOURCES.name or commas_separate(cells)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, count in cells.items():
        for part in parts(cell, commas):
            spellings[folded(part)][part] += count
    names = spellings.keys() - _UNSURE
    several = any(len(parts(cell, commas)) != 1 for cell in cells)
    standard = _STANDARD.get(name)
    if standard and standard.kind != "flag" and not (several and standard.kind == "single"):
        strays = names - {*_values(standard), *(["none"] if standard == RESOURCES else [])}
        # A rare near miss is a slip of the keyboard, which `Encoder` reports with its place.
        rare = sum(spellings[stray].total() for stray in strays) <= sum(cells.values()) / 10
        if not strays or (rare and all(_meant(stray, standard) for stray in strays)):
            return standard
    if names and names <= YES | NO and not several:
        return Head(name, "flag", (name,))
    if len(spellings) > MOST_CLASSES:
        raise InputError(
            f"{name} has {len(spellings):,} different values, and a label may have {MOST_CLASSES}"
        )
    ranked = sorted(spellings, key=lambda key: (-spellings[key].total(), key))
    classes = (
        spellings[key].most_common(1)[0][0] for key in ranked if not (several and key == "none")
    )
    return Head(name, "multi" if several else "single", tuple(classes))


class Encoder:
    """Reads cells in any letter case. If `lenient`, unknown classes are listed, not refused."""

    def __init__(self, head: Head, lenient: bool = False) -> None:
        self._head = head
        self._lenient = lenient and head.kind in ("single", "multi")
        self._values = {folded(value): value for value in _values(head)}
        self._commas = not any("," in name for name in head.classes)
        self.strangers: set[str] = set()

    def __call__(self, cell: Cell) -> Choice | None:
        head = self._head
        if cell is None:
            return None
        whole = isinstance(cell, str) and folded(cell) in self._values
        names = [str(cell)] if whole else list(parts(cell, self._commas))
        keys = {folded(name): name for name in names}
        if keys and keys.keys() <= _UNSURE - self._values.keys():
            return None
        if head.kind == "multi":
            if "none" not in self._values:
                keys.pop("none", None)
            return tuple(head.encode(self._known(keys)))
        if not keys:
            return None
        if head == AID and keys.keys() == set(AID.classes):
            return (True, True)
        if len(keys) > 1:
            raise InputError(f"{head.name} takes one value, not {listing(names)}")
        if head.kind == "flag":
            if not keys.keys() <= YES | NO:
                raise InputError(f"{head.name} cannot be {listing(names)}: it takes yes or no")
            return (keys.keys() <= YES,)
        known = self._known(keys)
        return tuple(head.encode(known[0])) if known else (False,) * len(head.classes)

    def _known(self, keys: dict[str, str]) -> list[str]:
        head = self._head
        for key, name in keys.items():
            if key in self._values:
                continue
            meant = _meant(key, head) if head in STANDARD.heads else None
            if meant or not self._lenient:
                hint = f"is {meant!r} meant?" if meant else f"it takes {listing(_values(head))}"
                raise InputError(f"{head.name} cannot be {listing([name])}: {hint}")
            self.strangers.add(name)
        return [self._values[key] for key in keys if key in self._values]


def _values(head: Head) -> tuple[str, ...]:
    return AID_VALUES if head.kind == "aid" else head.classes


def _meant(key: str, head: Head) -> str | None:
    return next(iter(get_close_matches(key, _values(head), 1, cutoff=0.8)), None)
