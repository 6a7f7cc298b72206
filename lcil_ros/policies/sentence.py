"""L-CIL's language parts: word vectors to a context, and the context back to the words."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from lcil_ros.language.words import words

SLOTS = 4
_GATE_NOISE, _EXPLORING = 0.3, 0.2
_WIDTH = 64
_END = 0
_IGNORED = -100
_MAX_READ_BACK_WORDS = 60


class SentenceEncoder(nn.Module):
    """Fills each slot of the context from the words that it attends to, near a place of its own.

    The paper has a GRU here. That mixes the clauses, and then fails on any new pairing of them.
    """

    def __init__(self, word_width: int, context: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.1)
        self.keys, self.values = nn.Linear(word_width, SLOTS), nn.Linear(word_width, context)
        self.place = nn.Parameter((torch.arange(SLOTS) + 0.5) / SLOTS)
        self.narrowness = nn.Parameter(torch.ones(SLOTS))

    def forward(self, sentences: list[Tensor]) -> Tensor:
        """A (words, word_width) tensor for each sentence, to (sentences, context)."""
        vectors = self.dropout(pad_sequence(sentences, batch_first=True))
        lengths = vectors.new_tensor(list(map(len, sentences)))[:, None, None]
        places = (torch.arange(vectors.shape[1], device=vectors.device)[:, None] + 0.5) / lengths
        logits = self.keys(vectors) - (SLOTS * self.narrowness * (places - self.place)) ** 2
        attention = logits.masked_fill(places > 1, -torch.inf).softmax(1)[..., None]
        return (attention * self.values(vectors).unflatten(2, (SLOTS, -1))).sum(1).flatten(1)


class SlotGate(nn.Module):
    """Lets the state choose the one slot of the context that the action module hears.

    So each clause comes to count only where it applies, whatever the other clauses say. People tell
    things in order, so the choice leans to later slots as the run goes on.
    """

    def __init__(self, state: int) -> None:
        super().__init__()
        self.choice = nn.Sequential(nn.Linear(state, 32), nn.SiLU(), nn.Linear(32, SLOTS))

    def logits(self, state: Tensor, ticks: Tensor) -> Tensor:
        """(batch, SLOTS). `ticks` (batch, 1) is the run's standardised age."""
        places = (torch.arange(SLOTS, device=state.device) + 0.5) / SLOTS
        return self.choice(state) - (SLOTS * ((1.7 * ticks).sigmoid() - places)) ** 2

    def forward(self, context: Tensor, logits: Tensor) -> Tensor:
        if self.training:
            # Each slot is heard now and then, or it could never prove to be the better one.
            chances = logits.detach().softmax(1) + _EXPLORING / SLOTS
            logits = chances / torch.empty_like(chances).exponential_()
        return self.hear(context, (logits == logits.amax(1, keepdim=True)).float())

    def hear(self, context: Tensor, chosen: Tensor) -> Tensor:
        """`chosen` (batch, SLOTS) is one-hot."""
        slots = context.reshape(-1, SLOTS, context.shape[1] // SLOTS)
        heard = (2 * chosen[..., None] * slots).flatten(1)
        return heard + _GATE_NOISE * torch.randn_like(heard) if self.training else heard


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
