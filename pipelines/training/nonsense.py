"""Text that means nothing, from which a reader learns to have no opinion."""

import random
import string

import numpy as np

from ...models.arrays import Floats
from ...models.labels.schema import Schema

_ALPHABETS = (
    *("qwertyuiop", "asdfghjkl", "asdfjkl;", "zxcvbnm", "qwerasdfzxcv"),
    *[string.ascii_lowercase] * 4,
    string.ascii_lowercase + string.digits,
    *("фывапролджэ", "йцукенгшщзхъ", "कखगघचछजझटठडढणतथ"),
    *(string.punctuation, string.digits),
)
_BARE = ("", "@user", "https://example.org", "@user https://example.org", ".", "...", "-", "#")


def nonsense(count: int, seed: int) -> list[str]:
    """Keyboard mash, and posts with nothing in them."""
    chance = random.Random(seed)

    def word(alphabet: str) -> str:
        length = chance.randint(3, 9)
        if chance.random() < 0.25:
            return alphabet[chance.randrange(len(alphabet) - 3) :][:length]
        return "".join(chance.choices(alphabet, k=length))

    def post() -> str:
        if chance.random() < 0.1:
            return chance.choice(_BARE)
        family = chance.choices(_ALPHABETS, k=chance.randint(1, 2))
        return " ".join(word(chance.choice(family)) for _ in range(chance.choice((1, 1, 2, 3, 6))))

    return [post() for _ in range(count)]


def no_opinion(count: int, schema: Schema) -> Floats:
    """Targets that are even within each single head, and off everywhere else."""
    targets = np.zeros((count, schema.width), np.float32)
    for head, columns in schema:
        if head.kind == "single":
            targets[:, columns] = 1 / len(head.classes)
    return targets
