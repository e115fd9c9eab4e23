"""Generated text, made fit to read: whole sentences, each said once, in proper case and spacing."""

import re
from itertools import pairwise

from raysum.text.sentences import split_sentences

_SPACE_BEFORE_MARK = re.compile(r"\s+(?=[,;:.!?](?:\s|$)|[)\]])|(?<=[(\[])\s+")
_LOOSE_STOP = re.compile(r"(?<=\s[.!?])\s+")
_FINAL_MARK = re.compile(r"[.!?][\"'’”)\]]*$")
# Where text is cut off, these full stops may belong to "3.5" or "vs. placebo".
_DOUBTFUL_STOP = re.compile(r"(?:\d|\b(?:vs|al|e\.g|i\.e|fig|no|approx|[a-z]))\.$", re.IGNORECASE)
_LOWER_CASE_WORD = re.compile(r"(?:a|[a-z]{2,})(?=[\s,:;]|-[a-z]|$)")
_DANGLING = " ,;:-–—(["
_DISPLAY = r"(?:see )?(?:Fig(?:ure)?s?\.?|Tables?) ?S?\d+[A-Za-z]?(?:(?:, | and |[-–])\d*[A-Za-z]?)*"
_POINTER = re.compile(rf" ?\({_DISPLAY}(?:[;,] {_DISPLAY})*\)|(?<=\(){_DISPLAY}; |; {_DISPLAY}(?=\))")
_ENDS_MIDWAY = re.compile(r" (?:an?|the|and|or|than|of|in|to|with|by)[.!?]$")
_STUTTER = re.compile(r"\b([a-z]{4,})(?:,? (?:and )?\1\b){2}", re.IGNORECASE)
_LIST_LABEL = re.compile(r"(?<!\S)(?:\d|[a-z]|[ivx]+)\)")
# A sentence with this share of its word pairs in earlier ones is a rewording, and often a garbled one.
_MOSTLY_SAID = 0.6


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


def well_formed(sentences: list[str]) -> list[str]:
    """Drop visibly garbled sentences, and remove pointers such as "(Table 2)", since a summary has no tables."""
    cleaned = (_POINTER.sub("", sentence) for sentence in sentences)
    return [s for s in cleaned if _brackets_match(s) and not _ENDS_MIDWAY.search(s) and not _STUTTER.search(s)]


def _brackets_match(sentence: str) -> bool:
    # An interval such as (0, 1] mixes the two kinds, and "a)" has no opening bracket.
    unopened = sum(map(sentence.count, ")]")) - sum(map(sentence.count, "(["))
    return 0 <= unopened <= len(_LIST_LABEL.findall(re.sub(r"[(\[][^()\[\]]*[)\]]", "", sentence)))


def without_repeats(parts: list[list[str]]) -> list[list[str]]:
    """Drop the sentences that repeat or mostly reword an earlier sentence of any part."""
    said: list[str] = []
    said_pairs: set[tuple[str, str]] = set()
    kept: list[list[str]] = []
    for part in parts:
        kept.append([])
        for sentence in part:
            tokens = re.findall(r"\w+|[<>=≤≥]", sentence.casefold())
            words, pairs = " ".join(["", *tokens, ""]), set(pairwise(tokens))
            # A short sentence that differs in one word may be a different result.
            rewords = len(pairs) > 7 and len(pairs & said_pairs) >= _MOSTLY_SAID * len(pairs)
            if not rewords and not any(words in earlier for earlier in said):
                said.append(words)
                said_pairs |= pairs
                kept[-1].append(sentence)
    return kept


def fragment(text: str, words: int | None) -> str:
    """The start of a text, marked as cut off: the last resort when there is no whole sentence to give."""
    start = " ".join(_tidy(text).split()[:words]).rstrip(_DANGLING + ".")
    return _capitalized(start) + "…" if start else ""


def _tidy(text: str) -> str:
    return _SPACE_BEFORE_MARK.sub("", " ".join(text.split()))


def _capitalized(sentence: str) -> str:
    # Only an ordinary word gets a capital. It would be wrong in mRNA, in p53 and in "p < 0.05".
    return sentence[0].upper() + sentence[1:] if _LOWER_CASE_WORD.match(sentence) else sentence
