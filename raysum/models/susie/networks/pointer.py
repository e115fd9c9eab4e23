"""The recurrent models of See, Liu and Manning (2017): attention, pointer-generator, and coverage.

An id of `vocabulary` or more names a word outside the vocabulary, within its own example. It is read as unknown, and
can be written only by copying it.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from raysum.models.susie.networks.attention import Attention, Memory, stack_steps
from raysum.models.susie.networks.padding import source_mask
from raysum.models.susie.networks.softmax import wanted_log_probs

PAD, UNKNOWN, START, END = range(4)

_LEAST_PROBABILITY = 1e-20
_CHECKPOINTED_TOKENS = 256


class PointerGenerator(nn.Module):
    """All three models. With neither `copy` nor `coverage`, it is the plain attention model."""

    def __init__(
        self, vocabulary: int, embedding: int, hidden: int, *, copy: bool, coverage: bool, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.vocabulary, self.copy, self.coverage = vocabulary, copy, coverage
        self.embedding = nn.Embedding(vocabulary, embedding)
        self.dropout = nn.Dropout(dropout)
        self.encoder = _Encoder(embedding, hidden)
        self.recurrence = _Recurrence(embedding, hidden, coverage)
        self.mix = nn.Linear(3 * hidden, hidden)
        self.output = _Output(hidden, vocabulary)
        self.gate = nn.Linear(4 * hidden + embedding, 1) if copy else None

    def checkpoint_activations(self) -> None:
        # Attention is always recomputed, so the only large activations left are the scores over the vocabulary.
        self.output.recompute = True

    def forward(self, source: Tensor, source_lengths: Tensor, target: Tensor, positions: Tensor) -> dict[str, Tensor]:
        mask = source_mask(source, source_lengths)
        words = self.embed(functional.pad(target[:, :-1], (1, 0), value=START))
        steps = self.recurrence(words, *self.encoder(self.embed(source), mask), mask, positions)
        word, hidden, cell, context, attention, coverage = steps
        rows = positions[:, 0]
        wanted = target[rows, positions[:, 1]]
        known = wanted < self.vocabulary
        log_probs = self.output(self.mixed(hidden, context), wanted.where(known, UNKNOWN))
        if self.copy:
            # The loss needs only the target word's probability, so the distribution over all words is never built.
            matches = (source[rows] == wanted[:, None]) & mask[rows]
            copied = (attention * matches).sum(dim=1).clamp(min=_LEAST_PROBABILITY).log()
            # A word outside the vocabulary can only be copied. If the truncated source lacks it too, the model learns
            # to generate the unknown token in its place.
            generated = log_probs.masked_fill(~known & matches.any(dim=1), -torch.inf)
            gate = self.gate_logit(word, hidden, cell, context)[:, 0]
            log_probs = torch.logaddexp(functional.logsigmoid(gate) + generated, functional.logsigmoid(-gate) + copied)
        losses = {"tokens": -log_probs.sum()}
        if self.coverage:
            losses["coverage"] = coverage_loss(attention, coverage)
        return losses

    def decoder(self, source: Tensor, source_lengths: Tensor) -> "_Decoder":
        return _Decoder(self, source, source_lengths)

    def embed(self, ids: Tensor) -> Tensor:
        return self.dropout(self.embedding(ids.where(ids < self.vocabulary, UNKNOWN)))

    def mixed(self, hidden: Tensor, context: Tensor) -> Tensor:
        return self.mix(self.dropout(torch.cat([hidden, context], dim=-1)))

    def gate_logit(self, word: Tensor, hidden: Tensor, cell: Tensor, context: Tensor) -> Tensor:
        """The log-odds of generating a word rather than copying one."""
        assert self.gate is not None
        return self.gate(torch.cat([context, cell, hidden, word], dim=-1)).float()


def coverage_loss(attention: Tensor, coverage: Tensor) -> Tensor:
    """How much attention goes where earlier steps have already put it."""
    return torch.minimum(attention, coverage).sum()


class _Encoder(nn.Module):
    """A bidirectional LSTM, built from two one-way LSTMs over padded rows.

    torch's own needs packed sequences to skip the padding. Those are several times slower on a CPU, and stall a GPU.
    """

    def __init__(self, embedding: int, hidden: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(embedding, hidden, batch_first=True)
        self.leftward = nn.LSTM(embedding, hidden, batch_first=True)
        self.keys = nn.Linear(2 * hidden, 2 * hidden, bias=False)
        self.reduce = nn.Linear(2 * hidden, 2 * hidden)

    def forward(self, words: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Attention keys, states, and the decoder's first hidden and cell state."""
        rows = torch.arange(len(words), device=words.device)
        steps = torch.arange(words.size(1), device=words.device)
        last = mask.sum(dim=1) - 1
        # These flat indices reverse each row's words and leave its padding after them, where it affects no word.
        mirror = (torch.where(mask, last[:, None] - steps, steps) + rows[:, None] * len(steps)).flatten()
        # A CPU's autocast picks a half-precision LSTM kernel even where the processor lacks the instructions for it.
        with torch.autocast("cpu", enabled=False):
            rightward = self.rightward(words)[0]
            leftward = self.leftward(words.flatten(0, 1).index_select(0, mirror).view_as(words))[0]
        final = torch.cat([rightward[rows, last], leftward[rows, last]], dim=1)
        states = torch.cat([rightward, leftward.flatten(0, 1).index_select(0, mirror).view_as(rightward)], dim=2)
        hidden, cell = self.reduce(final).relu().chunk(2, dim=1)
        return self.keys(states), states, hidden, cell


class _State(NamedTuple):
    """What the decoder carries from one step to the next. Each tensor is (rows, beams, size)."""

    hidden: Tensor
    cell: Tensor
    context: Tensor
    coverage: Tensor

    @classmethod
    def initial(cls, hidden: Tensor, cell: Tensor, states: Tensor) -> "_State":
        coverage = states.new_zeros(len(states), 1, states.size(1), dtype=torch.float32)
        return cls(hidden[:, None], cell[:, None], torch.zeros_like(states[:, :1]), coverage)


class _Recurrence(nn.Module):
    """The decoder's loop over the target's words.

    It holds bare parameters and no submodules. Under ZeRO 3 all ranks must join in every call of a submodule, and they
    can't here, because their targets differ in length.
    """

    def __init__(self, embedding: int, hidden: int, coverage: bool) -> None:
        super().__init__()
        self.input_weight, self.input_bias = _linear(embedding + 2 * hidden, embedding)
        self.word_weight, self.word_bias = _linear(embedding, 4 * hidden)
        self.state_weight, self.state_bias = _linear(hidden, 4 * hidden)
        self.query_weight, self.query_bias = _linear(2 * hidden, 2 * hidden)
        self.score_weight = nn.Parameter(torch.randn(2 * hidden) * (2 * hidden) ** -0.5)
        # At zero, a model continued from a pointer-generator starts out as that model.
        self.coverage_weight = nn.Parameter(torch.zeros(2 * hidden)) if coverage else None

    def forward(
        self, words: Tensor, keys: Tensor, states: Tensor, hidden: Tensor, cell: Tensor, mask: Tensor, positions: Tensor
    ) -> tuple[Tensor, ...]:
        """At each of `positions`: the LSTM's input and two states, the context, the attention, the coverage so far."""
        rows, steps = positions.unbind(dim=1)
        writing = [len(words)] * words.size(1)
        # A CPU saves time by dropping finished rows. On a GPU, waiting to learn which they are would cost more.
        if words.is_cpu:
            writing = torch.ones(words.size(1), dtype=torch.long).scatter_reduce(0, steps, rows + 1, "amax").tolist()
        outputs = []
        with torch.autocast(words.device.type, enabled=False):
            memory = Attention(keys, states, mask, self.score_weight, self.coverage_weight)
            state = _State.initial(hidden.to(words.dtype), cell.to(words.dtype), states.to(words.dtype))
            for word, count in zip(words.split(1, dim=1), writing, strict=True):
                if count < len(state.hidden):
                    state = _State(*(part[:count] for part in state))
                mixed, attention, state = self.step(word[:count], state, memory)
                outputs.append((mixed, state.hidden, state.cell, state.context, attention))
        real = rows * words.size(1) + steps
        stacked = [stack_steps(list(part), len(words)) for part in zip(*outputs, strict=True)]
        # Coverage is summed again from the attention, so that it needs a gradient even if the target has one word.
        # ZeRO 3 counts the outputs that need one, and every rank must reach the same count.
        stacked.append(functional.pad(stacked[-1][:, :-1].cumsum(dim=1), (0, 0, 1, 0)))
        return tuple(part.flatten(0, 1).index_select(0, real) for part in stacked)

    def step(self, word: Tensor, state: _State, memory: Attention | Memory) -> tuple[Tensor, Tensor, _State]:
        """The LSTM's input, the attention, and the next state."""
        mixed = functional.linear(torch.cat([word, state.context], dim=2), self.input_weight, self.input_bias)
        weights = self.word_weight, self.state_weight, self.word_bias, self.state_bias
        flat = torch.lstm_cell(mixed.flatten(0, 1), (state.hidden.flatten(0, 1), state.cell.flatten(0, 1)), *weights)
        hidden, cell = (part.view_as(state.hidden) for part in flat)
        query = functional.linear(torch.cat([cell, hidden], dim=2), self.query_weight, self.query_bias)
        attention, context = memory.attend(query.float(), state.coverage)
        coverage = state.coverage if self.coverage_weight is None else state.coverage + attention
        return mixed, attention, _State(hidden, cell, context.to(word.dtype), coverage)


class _Output(nn.Module):
    """The softmax over the vocabulary."""

    def __init__(self, hidden: int, vocabulary: int) -> None:
        super().__init__()
        self.weight, self.bias = _linear(hidden, vocabulary)
        self.recompute = False

    def forward(self, features: Tensor, wanted: Tensor) -> Tensor:
        """The log-probability of each wanted word."""
        if not self.recompute:
            return self._wanted(features, wanted)
        chunks = zip(features.split(_CHECKPOINTED_TOKENS), wanted.split(_CHECKPOINTED_TOKENS), strict=True)
        return torch.cat([checkpoint(self._wanted, *chunk, use_reentrant=False) for chunk in chunks])

    def _wanted(self, features: Tensor, wanted: Tensor) -> Tensor:
        return wanted_log_probs(functional.linear(features, self.weight, self.bias), wanted)


def _linear(inputs: int, outputs: int) -> tuple[nn.Parameter, nn.Parameter]:
    layer = nn.Linear(inputs, outputs)
    return nn.Parameter(layer.weight), nn.Parameter(layer.bias)


class _Decoder:
    """See `raysum.models.susie.networks.beam.Decoder`. An example's beams share one copy of its encoded source."""

    def __init__(self, model: PointerGenerator, source: Tensor, source_lengths: Tensor) -> None:
        mask = source_mask(source, source_lengths)
        keys, states, hidden, cell = model.encoder(model.embed(source), mask)
        self._model, self._source = model, source
        # Words outside the vocabulary get columns of their own, where generating is impossible.
        extra = max(0, int(source.max()) + 1 - model.vocabulary) if model.copy else 0
        self._weight = functional.pad(model.output.weight.float(), (0, 0, 0, extra))
        self._bias = functional.pad(model.output.bias.float(), (0, extra), value=-torch.inf)
        self._buffers = self._bias.new_empty(2, 0, len(self._bias))
        # Each source position is mapped to the first that holds the same word, where the word's attention is added up.
        order = torch.arange(source.size(1), device=source.device).expand_as(source)
        firsts = source.new_zeros(len(source), int(source.max()) + 1)
        self._firsts = firsts.scatter_reduce_(1, source, order, "amin", include_self=False).gather(1, source)
        self._memory = Memory(keys, states, mask, model.recurrence.score_weight, model.recurrence.coverage_weight)
        self._state = _State.initial(hidden, cell, states)

    def first(self) -> Tensor:
        return self._step(torch.full_like(self._source[:, :1], START))

    def advance(self, kept: Tensor | None, origins: Tensor, tokens: Tensor) -> Tensor:
        if kept is None:
            kept = torch.arange(len(origins), device=origins.device)
        else:
            self._source, self._firsts = self._source[kept], self._firsts[kept]
            self._memory.keep(kept)
        self._state = _State(*(part[kept[:, None], origins] for part in self._state))
        return self._step(tokens)

    def _step(self, tokens: Tensor) -> Tensor:
        model = self._model
        word, attention, self._state = model.recurrence.step(model.embed(tokens), self._state, self._memory)
        hidden, cell, context, _ = self._state
        log_probs = self._generated(model.mixed(hidden, context).flatten(0, 1).float()).unflatten(0, tokens.shape)
        if not model.copy:
            return log_probs
        # Copying adds probability only to the source's words, so only their scores need the costly `logaddexp`.
        gate = model.gate_logit(word, hidden, cell, context)
        source, firsts = (part[:, None].expand_as(attention) for part in (self._source, self._firsts))
        copied = torch.zeros_like(attention).scatter_add_(2, firsts, attention).gather(2, firsts).log_()
        log_probs += functional.logsigmoid(gate)
        either = torch.logaddexp(log_probs.gather(2, source), copied + functional.logsigmoid(-gate))
        return log_probs.scatter_(2, source, either)

    def _generated(self, features: Tensor) -> Tensor:
        # The buffers are reused because a CPU is slow to get fresh memory for tensors this large at every step.
        if self._buffers.size(1) < len(features):
            self._buffers = self._bias.new_empty(2, len(features), len(self._bias))
        logits, log_probs = self._buffers[:, : len(features)]
        torch.addmm(self._bias, features, self._weight.T, out=logits)
        return torch.log_softmax(logits, dim=1, out=log_probs)
