"""L-CIL's language parts: word vectors to a context, and the context back to the words."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from lcil_ros.language.words import words

_WIDTH = 64
_END = 0
_IGNORED = -100
_MAX_READ_BACK_WORDS = 60


class SentenceEncoder(nn.Module):
    def __init__(self, word_width: int, context: int) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Dropout(0.1), nn.Linear(word_width, _WIDTH))
        self.gru = nn.GRU(_WIDTH, _WIDTH, batch_first=True)
        self.out = nn.Linear(_WIDTH, context)

    def forward(self, sentences: list[Tensor]) -> Tensor:
        """A (tokens, word_width) tensor for each sentence, to (sentences, context)."""
        states, _ = self.gru(self.narrow(pad_sequence(sentences, batch_first=True)))
        present = pad_sequence([torch.ones_like(one[:, :1]) for one in sentences], batch_first=True)
        return self.out((states * present).sum(1) / present.sum(1))


class SentenceDecoder(nn.Module):
    """Rebuilds a sentence from its context, in the words that were taught."""

    def __init__(self, vocabulary: list[str], context: int) -> None:
        super().__init__()
        self._vocabulary = ["", *vocabulary]
        self._index = {word: at for at, word in enumerate(self._vocabulary)}
        self.embedding = nn.Embedding(len(self._vocabulary), context)
        self.gru = nn.GRU(2 * context, _WIDTH, batch_first=True)
        self.out = nn.Linear(_WIDTH, len(self._vocabulary))

    def loss(self, contexts: Tensor, sentences: list[str]) -> Tensor:
        """The cross-entropy of each next word, given the true words before it."""
        rows = [torch.tensor([*map(self._index.get, words(text)), _END]) for text in sentences]
        wanted = pad_sequence(rows, batch_first=True, padding_value=_IGNORED).to(contexts.device)
        before = functional.pad(wanted[:, :-1].clamp(min=0), (1, 0), value=_END)
        logits, _ = self._next_words(before, contexts, None)
        return functional.cross_entropy(logits.transpose(1, 2), wanted, ignore_index=_IGNORED)

    def read(self, context: Tensor) -> str:
        """The likeliest word at each turn, for one (1, context)."""
        word, state, said = torch.full((1, 1), _END, device=context.device), None, []
        for _ in range(_MAX_READ_BACK_WORDS):
            logits, state = self._next_words(word, context, state)
            word = logits.argmax(-1)
            if int(word) == _END:
                break
            said.append(self._vocabulary[int(word)])
        return " ".join(said)

    def _next_words(
        self, before: Tensor, contexts: Tensor, state: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        repeated = contexts[:, None].expand(-1, before.shape[1], -1)
        states, last = self.gru(torch.cat([self.embedding(before), repeated], dim=-1), state)
        return self.out(states), last
