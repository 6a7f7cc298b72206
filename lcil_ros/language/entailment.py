"""Whether one command implies another, as a pretrained inference model sees it."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import torch
from safetensors import safe_open

from lcil_ros.core import Array
from lcil_ros.language.exports import Runner, padded, runner
from lcil_ros.language.pieces import Pieces
from lcil_ros.language.pretrained import JUDGE, WEIGHTS, file_of, load

# Tokens further apart than this count as this far apart. Up to here the model is exact.
_SPAN = 32
_EMBEDDINGS = "deberta.embeddings.word_embeddings.weight"


def implications(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """The log odds, for each pair, that doing the first is doing the second."""
    return list(_judge()(*_inputs(pairs)).tolist())


@lru_cache(maxsize=4096)
def is_way_of_going(verb: str) -> bool:
    """True of "drive" and "head over", and false of "point" and "talk"."""
    return implications([(f"{verb} to the door", "go to the door")])[0] > 1.5


class _Judge(torch.nn.Module):
    """DeBERTa projects all of its 512 relative positions in each call: most of its time."""

    def __init__(self) -> None:
        super().__init__()
        self.model = load(JUDGE, "AutoModelForSequenceClassification")
        encoder = self.model.deberta.encoder
        positions, middle = encoder.rel_embeddings.weight, len(encoder.rel_embeddings.weight) // 2
        positions.data = positions.data[middle - _SPAN : middle + _SPAN]
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = _SPAN

    def forward(self, embeddings: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        logits = self.model(inputs_embeds=embeddings, attention_mask=mask).logits
        return logits.softmax(1)[:, self.model.config.label2id["entailment"]].logit(1e-6)


def _inputs(pairs: Sequence[tuple[str, str]]) -> tuple[Array, Array]:
    """The embeddings are two thirds of the model, so their few rows are read from its file."""
    pieces, weights = _vocabulary()
    rows, table = [pieces.pair(*pair) for pair in pairs], weights.get_slice(_EMBEDDINGS)
    return padded([np.concatenate([table[at : at + 1] for at in row]) for row in rows])


@cache
def _vocabulary() -> tuple[Pieces, Any]:
    return Pieces(file_of(JUDGE, "tokenizer.json")), safe_open(file_of(JUDGE, WEIGHTS), "numpy")


@cache
def _judge() -> Runner:
    examples = [[("go", "stop now"), ("turn", "turn")], [("go on " * 30, "go")] + [("a", "b")] * 2]
    return runner(
        file_of(JUDGE, WEIGHTS), 1, lambda: (_Judge().eval(), list(map(_inputs, examples)))
    )
