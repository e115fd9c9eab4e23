"""Generated text, made fit to read: whole sentences, each said once, in proper case and spacing."""

import re

from raysum.text.sentences import split_sentences

_SPACE_BEFORE_MARK = re.compile(r"\s+(?=[,;:.!?](?:\s|$)|[)\]])|(?<=[(\[])\s+")
_LOOSE_STOP = re.compile(r"(?<=\s[.!?])\s+")
_FINAL_MARK = re.compile(r"[.!?][\"'’”)\]]*$")
# Where text is cut off, these full stops may belong to "3.5" or "vs. placebo".
_DOUBTFUL_STOP = re.compile(r"(?:\d|\b(?:vs|al|e\.g|i\.e|fig|no|approx|[a-z]))\.$", re.IGNORECASE)
_LOWER_CASE_WORD = re.compile(r"(?:a|[a-z]{2,})(?=[\s,:;]|-[a-z]|$)")
_DANGLING = " ,;:-–—(["


def whole_sentences(text: str, *, ended: bool) -> list[str]:
    """The sentences of a generated text. Unless its writer `ended` it, the last one may be half a sentence."""
    # A full stop between spaces, as some pretrained models write it, ends a sentence whatever follows.
    sentences = [part for piece in _LOOSE_STOP.split(text) for part in split_sentences(_tidy(piece))]
    sentences = [_capitalized(part.lstrip(" ,;:)]")) for part in sentences if any(map(str.isalpha, part))]
    if not sentences:
        return []
    last = sentences.pop()
    closed = last.count("(") <= last.count(")") and last.count("[") <= last.count("]")
    if _FINAL_MARK.search(last):
        if ended or (closed and not _DOUBTFUL_STOP.search(last)):
            sentences.append(last)
    elif ended and closed and last[-1] not in _DANGLING:
        sentences.append(last + ".")
    return sentences


def without_repeats(parts: list[list[str]]) -> list[list[str]]:
    """Each part's sentences, less those whose words already stand in an earlier sentence of any part."""
    said: list[str] = []
    kept: list[list[str]] = []
    for part in parts:
        kept.append([])
        for sentence in part:
            words = " ".join(["", *re.findall(r"\w+|[<>=≤≥]", sentence.casefold()), ""])
            if not any(words in earlier for earlier in said):
                said.append(words)
                kept[-1].append(sentence)
    return kept


def fragment(text: str, words: int | None) -> str:
    """The start of a text, marked as cut off: the last resort when there is no whole sentence to give."""
    start = " ".join(_tidy(text).split()[:words]).rstrip(_DANGLING + ".")
    return _capitalized(start) + "…" if start else ""


def _tidy(text: str) -> str:
    return _SPACE_BEFORE_MARK.sub("", " ".join(text.split()))


def _capitalized(sentence: str) -> str:
    # Not mRNA, p53 or the p of "p < 0.05".
    return sentence[0].upper() + sentence[1:] if _LOWER_CASE_WORD.match(sentence) else sentence
