"""Words that posts mostly write in lower case. Towns are called Hope, Relief and Man too.

`python -m tocsin.pipelines.triage.places.ordinary DATA` rebuilds the list.
"""

import sys
from collections import Counter
from functools import cache
from pathlib import Path

from ...training.corpus import WRITTEN, read_rows
from ..wording import read_wording

_LIST = Path(__file__).parent / "data" / "ordinary.txt"
_FEWEST_USES = 3
_LEAST_LOWER_CASE_SHARE = 0.4


@cache
def ordinary_words() -> frozenset[str]:
    return frozenset(_LIST.read_text(encoding="utf-8").split())


def rebuild(data: Path) -> None:
    sources = [data / "crisislex.jsonl", data / "replab2013.jsonl", WRITTEN / "written.jsonl"]
    uses, lower = Counter[str](), Counter[str]()
    for text in {row["text"] for source in sources for row in read_rows(source)}:
        wording = read_wording(text)
        # Headlines and shouting say nothing of how a word is written.
        if sum(word.islower() for word in wording.words) * 2 < len(wording.words):
            continue
        for word, key, gap in zip(wording.words, wording.keys, wording.gaps, strict=False):
            if gap == " " and word.isalpha():
                uses[key] += 1
                lower[key] += word.islower()
    words = sorted(
        key
        for key, count in lower.items()
        if count >= max(_FEWEST_USES, _LEAST_LOWER_CASE_SHARE * uses[key])
    )
    _LIST.write_text("\n".join(words) + "\n", encoding="utf-8")


if __name__ == "__main__":
    rebuild(Path(sys.argv[1]))
