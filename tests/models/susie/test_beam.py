from itertools import product
from math import inf, log

import pytest
import torch

from raysum.models.susie.networks.beam import _top, beam_search

END = 0


class TableDecoder:
    """Each example is a function from the tokens so far to the next token's log-probabilities."""

    def __init__(self, tables):
        self.tables = list(tables)
        self.beams = [[()] for _ in self.tables]
        self.sizes = []

    def first(self):
        self.sizes.append(len(self.tables))
        return torch.stack(
            [torch.stack([t(b) for b in beams]) for t, beams in zip(self.tables, self.beams, strict=True)]
        )

    def advance(self, kept, origins, tokens):
        kept = range(len(self.tables)) if kept is None else kept.tolist()
        self.tables = [self.tables[row] for row in kept]
        self.beams = [
            [(*self.beams[row][origin], token) for origin, token in zip(row_origins, row_tokens, strict=True)]
            for row, row_origins, row_tokens in zip(kept, origins.tolist(), tokens.tolist(), strict=True)
        ]
        return self.first()


def random_table(seed, size=4):
    def table(prefix):
        generator = torch.Generator().manual_seed(hash((seed, *prefix)) % 2**31)
        return (2 * torch.randn(size, generator=generator)).log_softmax(dim=0)

    return table


def fixed_table(probabilities, otherwise):
    return lambda prefix: torch.tensor(probabilities.get(prefix, otherwise)).log()


def search(tables, least=0, most=8, **options):
    lengths = {"min_lengths": [least] * len(tables), "max_lengths": [most] * len(tables)}
    return beam_search(TableDecoder(tables), end=END, **lengths | options)


def exhaustive(table, least, most, block):
    ended = [(*words, END) for length in range(least, most) for words in product((1, 2, 3), repeat=length)]
    scores = {}
    for tokens in [*ended, *product((1, 2, 3), repeat=most)]:
        ngrams = [tokens[i : i + block] for i in range(len(tokens) - block + 1)]
        if not block or len(set(ngrams)) == len(ngrams):
            scores[tokens] = sum(table(tokens[:i])[token].item() for i, token in enumerate(tokens)) / len(tokens)
    return max(scores.items(), key=lambda item: item[1])


@pytest.mark.parametrize(("least", "block"), [(0, 0), (2, 0), (0, 1), (3, 2)])
def test_a_wide_beam_equals_exhaustive_search(least, block):
    tables = [random_table(seed) for seed in range(6)]
    for table, found in zip(tables, search(tables, least, 4, beams=81, block_ngrams=block), strict=True):
        tokens, score = exhaustive(table, least, 4, block)
        assert (*found.tokens, *[END] * found.ended) == tokens
        assert found.score == pytest.approx(score, abs=1e-5)


@pytest.mark.parametrize("beams", [1, 3])
def test_a_batch_equals_one_at_a_time_and_drops_finished_examples(beams):
    tables = [random_table(seed, size=6) for seed in range(8)]
    least, most = [0, 1, 2, 3, 4, 5, 6, 0], [9, 3, 12, 4, 7, 12, 6, 1]
    decoder = TableDecoder(tables)
    together = beam_search(decoder, min_lengths=least, max_lengths=most, beams=beams, end=END, block_ngrams=2)
    cases = list(zip(tables, least, most, strict=True))
    assert together == [search([table], low, high, beams=beams, block_ngrams=2)[0] for table, low, high in cases]
    assert all(low <= len(found.tokens) <= high for found, (_, low, high) in zip(together, cases, strict=True))
    assert decoder.sizes[-1] < decoder.sizes[1] < 8


@pytest.mark.parametrize("size", [5, 320, 1000])
def test_the_best_tokens_by_block_are_those_of_topk(size):
    scores = torch.randn(3, 2, size, generator=torch.Generator().manual_seed(0))
    scores[0, 0, -4:] += 10
    scores[1, 0, :4] += 10
    scores[2, 0, 4:] = -inf
    torch.testing.assert_close(tuple(_top(scores, 4)), tuple(scores.topk(4, dim=2)))


def test_two_beams_find_what_greedy_search_misses():
    table = fixed_table({(): [0.0, 0.6, 0.4], (1,): [0.4, 0.3, 0.3]}, otherwise=[0.9, 0.05, 0.05])
    assert search([table], most=2, beams=1)[0].tokens == [1]
    (found,) = search([table], most=2, beams=2)
    assert (found.tokens, found.ended) == ([2], True)
    assert found.score == pytest.approx((log(0.4) + log(0.9)) / 2)


def test_a_banned_token_is_never_written():
    (found,) = search([fixed_table({}, [0.01, 0.9, 0.09])], least=3, most=3, beams=4, banned=[1])
    assert (found.tokens, found.ended) == ([2, 2, 2], False)


def test_blocking_every_token_keeps_what_was_written():
    (found,) = search([fixed_table({}, [0.1, 0.6, 0.3])], least=5, beams=2, block_ngrams=1)
    assert (sorted(found.tokens), found.score) == ([1, 2], -inf)
