"""Whether one command implies another, as a pretrained inference model sees it."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from lcil_ros.language.pieces import Pieces
from lcil_ros.language.pretrained import JUDGE, file_of, load

# Tokens further apart than this count as this far apart. Up to here the model is exact.
_SPAN = 32


def implications(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """The log odds, for each pair, that doing the first is doing the second."""
    pieces, model = _judge()
    ids = pad_sequence([torch.tensor(pieces.pair(*pair)) for pair in pairs], batch_first=True)
    with torch.inference_mode():
        logits = model(input_ids=ids, attention_mask=(ids > 0).long()).logits
    chances = logits.softmax(1)[:, model.config.label2id["entailment"]]
    return list(chances.logit(1e-6).tolist())


@lru_cache(maxsize=4096)
def is_way_of_going(verb: str) -> bool:
    """True of "drive" and "head over", and false of "point" and "talk"."""
    return implications([(f"{verb} to the door", "go to the door")])[0] > 1.5


@cache
def _judge() -> tuple[Pieces, Any]:
    """DeBERTa projects all of its 512 relative positions in each call: most of its time."""
    model = load(JUDGE, "AutoModelForSequenceClassification")
    encoder = model.deberta.encoder
    positions, middle = encoder.rel_embeddings.weight, len(encoder.rel_embeddings.weight) // 2
    positions.data = positions.data[middle - _SPAN : middle + _SPAN]
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = _SPAN
    return Pieces(file_of(JUDGE, "tokenizer.json")), model
