"""Cutting a multilingual vocabulary, which is most of such a model's size, down to what we use."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping

from tokenizers import Tokenizer
from torch import nn

from ..errors import ModelError
from .encoder import EncoderClassifier


def prune_vocabulary(
    classifier: EncoderClassifier,
    tokenizer: Tokenizer,
    used: Iterable[int],
    quotas: Mapping[str, int],
    other_quota: int,
) -> Tokenizer:
    """Shrink the classifier's embeddings in place, and return the tokenizer that goes with them.

    It keeps the `used` ids, each script's commonest pieces up to its quota, and single characters,
    so that any word can still be spelt. A script is the first word of its letters' Unicode names.
    """
    spec = json.loads(tokenizer.to_str())
    if spec["model"]["type"] != "Unigram":
        raise ModelError(f"only a Unigram vocabulary can be pruned, not {spec['model']['type']}")
    pieces = spec["model"]["vocab"]
    kept = {*used, spec["model"]["unk_id"], *(token["id"] for token in spec["added_tokens"])}
    taken = Counter()
    for index in sorted(range(len(pieces)), key=lambda index: -pieces[index][1]):
        piece = pieces[index][0]
        # Cleaned text has no capitals, and no digit but zero.
        if piece != piece.lower() or any(each.isdecimal() and each != "0" for each in piece):
            continue
        script = unicodedata.name(piece[-1], "").partition(" ")[0]
        taken[script] += 1
        within_quota = taken[script] <= quotas.get(script, other_quota)
        # Ideographs and Hangul syllables run to thousands, so they count against the quota too.
        if within_quota or (len(piece) == 1 and script not in ("CJK", "HANGUL")):
            kept.add(index)

    new_ids = {old: new for new, old in enumerate(sorted(kept))}
    spec["model"]["vocab"] = [pieces[old] for old in new_ids]
    spec["model"]["unk_id"] = new_ids[spec["model"]["unk_id"]]
    for token in spec["added_tokens"]:
        token["id"] = new_ids[token["id"]]
    for token in (spec["post_processor"] or {}).get("special_tokens", {}).values():
        token["ids"] = [new_ids[old] for old in token["ids"]]
    vectors = classifier.encoder.get_input_embeddings().weight[list(new_ids)]
    classifier.encoder.set_input_embeddings(nn.Embedding.from_pretrained(vectors))
    return Tokenizer.from_str(json.dumps(spec))
