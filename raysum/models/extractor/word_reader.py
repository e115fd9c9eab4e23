"""A light reader of stems that needs no pretraining, and a head that predicts which of them the abstract will use."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from raysum.models.extractor.features import GRAM_FEATURES

_PAIR_WIDTH = 12
_CONVOLUTIONS = 2


class Words(NamedTuple):
    """A batch's papers, laid end to end. A token is one occurrence of a word, or the mark that ends a sentence."""

    word_ids: Tensor
    """For each distinct word of each paper, its id in the lexicon. A sentence's end has 0."""
    pair_ids: Tensor
    """The same, for each distinct pair of neighbouring words."""
    halves: Tensor
    """(distinct pairs, 2): indices into `word_ids`."""
    gram_features: Tensor
    """The distinct words' rows, then the distinct pairs'."""
    words: Tensor
    """For each token, an index into `word_ids`."""
    pairs: Tensor
    """For each token, the index into `pair_ids` of the pair that it starts."""
    owners: Tensor
    """For each token, its sentence, as an index into `lengths`."""
    lengths: Tensor
    """For each sentence, its number of tokens."""
    heading_ids: Tensor
    """For each sentence, the lexicon ids of the last few words of its heading."""
    cells: Tensor
    """For each sentence, its flat index in a (papers, sentences) grid."""


class Reading(NamedTuple):
    """The word reader's vector for each distinct word, each distinct pair and each token."""

    words: Tensor
    pairs: Tensor
    tokens: Tensor


def _summed(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """Sum the rows of each group. A common word has thousands of rows, which half precision would sum badly."""
    return values.new_zeros((count, values.shape[1]), dtype=torch.float32).index_add_(0, groups, values.float())


class WordReader(nn.Module):
    def __init__(self, lexicon: tuple[int, int], width: int, sentence_width: int, dropout: float) -> None:
        super().__init__()
        self.word_vectors = nn.Embedding(lexicon[0], width)
        self.pair_vectors = nn.Embedding(lexicon[1], _PAIR_WIDTH)
        # The vectors start small, so that those of rare entries, which training hardly moves, add no noise.
        for table in (self.word_vectors, self.pair_vectors):
            nn.init.normal_(table.weight, std=0.02)
        self.word_input = nn.Linear(GRAM_FEATURES, width)
        self.pair_input = nn.Linear(GRAM_FEATURES + _PAIR_WIDTH, width)
        self.convolutions = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(_CONVOLUTIONS))
        self.output = nn.Linear(3 * width, sentence_width)
        self.dropout = dropout

    def _known(self, ids: Tensor, table: nn.Embedding) -> Tensor:
        vectors = table(ids)
        # Dropping whole vectors teaches the model to manage with the features alone, as it must for unknown words.
        return vectors * functional.dropout(vectors.new_ones(len(ids), 1), self.dropout, self.training)

    def forward(self, batch: Words) -> tuple[Tensor, Reading]:
        """A vector for each sentence, and the finer vectors that `CountHead` takes."""
        known = self._known(batch.word_ids, self.word_vectors)
        word_features, pair_features = batch.gram_features.to(known.dtype).split([len(known), len(batch.pair_ids)])
        words = known + self.word_input(word_features)
        pairs = self.pair_input(torch.cat([pair_features, self._known(batch.pair_ids, self.pair_vectors)], dim=1))
        tokens = words.index_select(0, batch.words) + pairs.index_select(0, batch.pairs)
        # Sentence ends are zeroed before each convolution, so nothing passes from one sentence or paper to the next.
        inside = (batch.word_ids[batch.words] > 0)[:, None].to(tokens.dtype)
        for convolution in self.convolutions:
            tokens = tokens * inside
            tokens = tokens + convolution(torch.cat([tokens.roll(1, 0), tokens, tokens.roll(-1, 0)], dim=1)).relu()
        tokens = tokens * inside
        means = (_summed(tokens, batch.owners, len(batch.lengths)) / batch.lengths[:, None]).to(tokens.dtype)
        firsts = tokens.index_select(0, batch.lengths.cumsum(0) - batch.lengths)
        headings = self.word_vectors(batch.heading_ids).sum(dim=1)
        return self.output(torch.cat([means, firsts, headings], dim=1)), Reading(words, pairs, tokens)


class CountHead(nn.Module):
    """How often the abstract uses each distinct word and pair, judging by all the places where the body does."""

    def __init__(self, width: int, sentence_width: int) -> None:
        super().__init__()
        self.from_sentence = nn.Linear(sentence_width, width)
        self.from_token = nn.Linear(width, width)
        self.word_hidden = nn.Linear(2 * width, width)
        self.pair_hidden = nn.Linear(2 * width, width)
        self.from_first = nn.Linear(width, width, bias=False)
        self.from_second = nn.Linear(width, width, bias=False)
        self.word_output = nn.Linear(width, 2)
        self.pair_output = nn.Linear(width, 2)

    def forward(self, batch: Words, reading: Reading, sentences: Tensor) -> Tensor:
        """A level and a slope for each gram, as (grams, 2).

        The probability that the abstract uses the gram at least k times is `sigmoid(level - slope * log(k))`.
        """
        evidence = (
            self.from_token(reading.tokens) + self.from_sentence(sentences).index_select(0, batch.owners)
        ).relu()

        def pooled(own: Tensor, groups: Tensor) -> Tensor:
            return torch.cat([own, _summed(evidence, groups, len(own)).log1p().to(own.dtype)], dim=1)

        words = self.word_hidden(pooled(reading.words, batch.words)).relu()
        first, second = batch.halves.unbind(1)
        halves = self.from_first(words).index_select(0, first) + self.from_second(words).index_select(0, second)
        pairs = (self.pair_hidden(pooled(reading.pairs, batch.pairs)) + halves).relu()
        level, slope = torch.cat([self.word_output(words) - 1, self.pair_output(pairs) - 3]).float().unbind(1)
        return torch.stack([level, functional.softplus(slope + 2) + 0.1], dim=1)


def count_losses(predicted: Tensor, counts: Tensor) -> Tensor:
    """Each gram's negative log-likelihood, where P(exactly k uses) = P(at least k) - P(at least k + 1)."""
    level, slope = predicted.unbind(1)
    least = counts.clamp(min=1)
    reached, passed = level - slope * least.log(), level - slope * counts.log1p()
    # The difference of two close sigmoids can round to zero, whose log is infinite. So it is computed as a product:
    # sigmoid(a) - sigmoid(b) = sigmoid(a) * sigmoid(-b) * (1 - exp(b - a)).
    gap = -torch.expm1(-slope * (1 / least).log1p())
    return functional.softplus(passed) + (counts > 0) * (functional.softplus(-reached) - gap.log())
