"""Model-written posts for the demo."""

import random
import tomllib
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import msgspec

from ..training.corpus import WRITTEN, read_rows
from ..triage.times import spell

WINDOW_S = 60
_PAST_WINDOWS = 48
_OPENING_GAP_S = 170
# Complaints in each of the last few windows before the board opens.
_SPIKE = (17, 26, 12)
_AID_SHARE, _RETWEET_SHARE, _BRAND_SHARE = 0.2, 0.06, 0.15


class _Script(msgspec.Struct):
    towns: list[str]
    streets: list[str]
    opening: list[tuple[str, int]]
    aid: list[str]
    everyday: list[str]
    troubled: str
    complaints: list[str]
    brands: dict[str, list[str]]


class Samples:
    """Payloads as a worker would read them. The same posts come in each run."""

    def __init__(self) -> None:
        text = (Path(__file__).parent / "data" / "demo.toml").read_text(encoding="utf-8")
        self._script = msgspec.convert(tomllib.loads(text), _Script)
        self.brands = self._script.brands
        self._chance, self._numbers = random.Random(0), count(1)

    def past(self, now: float) -> list[bytes]:
        """What came before the board opened: the first pleas, and a spike for one brand."""
        script, chance, posts = self._script, self._chance, []
        for back, (text, retweets) in enumerate(reversed(script.opening), 1):
            written = now - back * _OPENING_GAP_S
            posts.append((written, text))
            posts += [(chance.uniform(written, now), _retweet(text)) for _ in range(retweets)]
        for back in range(_PAST_WINDOWS):
            start = (now // WINDOW_S - back) * WINDOW_S
            texts = [
                chance.choice(script.everyday).format(brand=brand)
                for brand in self.brands
                for _ in range(chance.randint(3, 9))
            ]
            if 0 < back <= len(_SPIKE):
                complaints = chance.choices(script.complaints, k=_SPIKE[-back])
                texts += [text.format(brand=script.troubled) for text in complaints]
            posts += [(min(start + chance.uniform(0, WINDOW_S), now), text) for text in texts]
        return [self.payload(text, written) for written, text in sorted(posts)]

    def texts(self) -> Iterator[str]:
        """Without end: pleas, offers, retweets and brands among everyday posts."""
        script, chance = self._script, self._chance
        rows = read_rows(WRITTEN / "written.jsonl")
        chatter = [row["text"] for row in rows if row["lang"] == "en" and row["aid"] == "none"]
        while True:
            for template in chance.sample(script.aid, len(script.aid)):
                yield (latest := self._filled(template))
                while (draw := chance.random()) > _AID_SHARE:
                    if draw < _AID_SHARE + _RETWEET_SHARE:
                        yield _retweet(latest)
                    elif draw > 1 - _BRAND_SHARE:
                        brand = chance.choice(list(self.brands))
                        yield chance.choice(script.everyday).format(brand=brand)
                    else:
                        yield chance.choice(chatter)

    def payload(self, text: str, written: float) -> bytes:
        name = f"demo-{next(self._numbers)}"
        link = f"https://example.com/posts/{name}"
        return msgspec.json.encode(
            {"id": name, "text": text, "created_at": spell(written), "url": link}
        )

    def _filled(self, template: str) -> str:
        chance = self._chance
        return template.format(
            town=chance.choice(self._script.towns),
            address=f"{chance.randint(2, 240)} {chance.choice(self._script.streets)}",
            phone=f"361-555-01{chance.randrange(100):02}",
            few=chance.randint(2, 8),
            many=chance.randrange(20, 200, 10),
        )


def _retweet(text: str) -> str:
    return f"RT @user: {text}"
