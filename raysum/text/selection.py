"""From a ranking of a paper's sentences to a summary that fits a budget."""

import re
from collections.abc import Iterable

from raysum.paper import DEFAULT_WORDS, Budget, Paper, Summary, SummarySentence

# Closer to the budget than this, the only sentences that still fit are poorly ranked ones.
_FULL_ENOUGH = 0.96


def extract(paper: Paper, picked: Iterable[int], notes: tuple[str, ...] = ()) -> Summary:
    """The summary made of these indices into `paper.sentences`, in paper order."""
    places = [(i, j) for i, section in enumerate(paper.body) for j in range(len(section.sentences))]
    sentences = []
    for index in sorted(picked):
        i, j = places[index]
        section = paper.body[i]
        sentences.append(SummarySentence(section.sentences[j].text, section.top_heading, section.kind, i, j))
    return Summary(paper.id, paper.title, tuple(sentences), notes)


def repeat_marks(text: str, trigrams: bool) -> set[tuple[str, ...]]:
    """No two sentences of a summary share one of these."""
    tokens = re.findall(r"\w+", text.lower())
    return {tuple(tokens), *(zip(tokens, tokens[1:], tokens[2:], strict=False) if trigrams else ())}


def select(
    paper: Paper,
    ranking: Iterable[int],
    budget: Budget,
    *,
    sentence_words: tuple[int, int] = (6, 99),
    block_trigrams: bool = False,
) -> Summary:
    """Take sentences from the top of `ranking` while they fit, leaving out fragments, run-ons and repeats."""
    texts = [sentence.text for sentence in paper.sentences]
    lengths = [len(text.split()) for text in texts]
    ranked = list(ranking)
    candidates = [i for i in ranked if sentence_words[0] <= lengths[i] <= sentence_words[1]] or ranked
    most_words = None if budget.sentences else budget.words or DEFAULT_WORDS

    picked: list[int] = []
    used = 0
    seen: set[tuple[str, ...]] = set()
    for index in candidates:
        if most_words and used + lengths[index] > most_words:
            continue
        marks = repeat_marks(texts[index], block_trigrams)
        if not seen.isdisjoint(marks):
            continue
        seen |= marks
        picked.append(index)
        used += lengths[index]
        if len(picked) == budget.sentences or (most_words and used >= _FULL_ENOUGH * most_words):
            break
    if candidates and not picked:
        return extract(paper, candidates[:1], (f"No sentence fits in {most_words} words; this is the best one.",))
    return extract(paper, picked)
