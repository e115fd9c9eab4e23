"""Choosing a summary's sentences from an extractor's predictions, one at a time, so that none repeats earlier picks."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from raysum.config.extractor import ExtractorConfig
from raysum.models.extractor.worth import ExpectedMatches, Scores, Worth
from raysum.paper import DEFAULT_WORDS, Budget, Paper, Summary
from raysum.text.ngrams import NGrams
from raysum.text.readability import is_cased, is_readable
from raysum.text.selection import extract, repeat_marks, select

_WORDS_A_SENTENCE = 25
# Only the best-scored sentences are candidates: 30, and 6 more for each sentence that the summary has room for.
_CANDIDATES, _CANDIDATES_A_PICK = 30, 6
# If less than this share of a sentence's word pairs is new, it only rewords earlier picks.
_LEAST_NEW = 0.4
# If the readability filter leaves a summary less than this share of its length, the summary is made without it.
_LEAST_FILLED = 0.6
_UNFILTERED = "The paper has too few whole sentences for this length, so fragments and boilerplate may be included."


@dataclass(frozen=True)
class Judgement:
    scores: np.ndarray
    """Each sentence's predicted target."""
    grams: NGrams | None
    counts: np.ndarray | None
    """For each gram, the level and slope that predict how often the abstract uses it. See `CountHead.forward`."""


def pick(paper: Paper, judgement: Judgement, budget: Budget, config: ExtractorConfig) -> Summary:
    summary = _pick(paper, judgement, budget, config)
    if not config.readable or _size(summary, budget) >= _LEAST_FILLED * (budget.sentences or _most_words(budget)):
        return summary
    # The summary is short. The filter may have refused most of a paper that is a list or has lost its punctuation, or
    # the paper may just be short. Picking again without the filter tells the two apart.
    unfiltered = _pick(paper, judgement, budget, config.model_copy(update={"readable": False}))
    if _size(summary, budget) >= _LEAST_FILLED * _size(unfiltered, budget):
        return summary
    return replace(unfiltered, notes=(*unfiltered.notes, _UNFILTERED))


def _size(summary: Summary, budget: Budget) -> int:
    return len(summary.sentences if budget.sentences else summary.text.split())


def _most_words(budget: Budget) -> int:
    return min(_WORDS_A_SENTENCE * budget.sentences if budget.sentences else budget.words or DEFAULT_WORDS, 10**9)


def _pick(paper: Paper, judgement: Judgement, budget: Budget, config: ExtractorConfig) -> Summary:
    texts = [sentence.text for sentence in paper.sentences]
    words = np.array([len(text.split()) for text in texts])
    ranking = np.argsort(-judgement.scores, kind="stable").tolist()
    limits = config.min_sentence_words, config.max_sentence_words
    most = _most_words(budget)
    longest = limits[1] if budget.sentences else min(limits[1], most)
    cased = is_cased(texts)
    fitting = (index for index in ranking if limits[0] <= words[index] <= longest)
    usable = (index for index in fitting if not config.readable or is_readable(texts[index], cased))
    candidates = np.array([*islice(usable, _CANDIDATES + _CANDIDATES_A_PICK * most // _WORDS_A_SENTENCE)], np.int64)
    grams = judgement.grams
    if grams is None or not len(candidates) or (config.selection == "top" and not config.readable):
        return select(paper, ranking, budget, sentence_words=limits, block_trigrams=config.block_trigrams)

    worth: Worth
    if config.selection == "expected" and judgement.counts is not None:
        worth = ExpectedMatches(grams, candidates, judgement.counts, words, most)
    else:
        worth = Scores(grams, candidates, judgement.scores * words, discounted=config.selection == "discount")
    picked = _greedily(worth, [texts[index] for index in candidates], budget, config)
    return extract(paper, candidates[picked].tolist())


def _greedily(worth: Worth, texts: list[str], budget: Budget, config: ExtractorConfig) -> list[int]:
    """Keep taking the sentence with the highest worth per word, until none is left that fits and isn't a repeat."""
    words = np.array([len(text.split()) for text in texts])
    room = np.inf if budget.sentences else _most_words(budget)
    marks = [repeat_marks(text, config.block_trigrams) for text in texts]
    is_open = np.ones(len(texts), bool)
    picked: list[int] = []
    while len(picked) != budget.sentences and is_open.any():
        best = int(np.where(is_open, worth.after(picked) / words, -np.inf).argmax())
        picked.append(best)
        room -= words[best]
        is_open &= (words <= room) & np.array([marks[best].isdisjoint(own) for own in marks])
        if config.readable:
            is_open &= worth.new_share(picked) >= _LEAST_NEW
    return picked
