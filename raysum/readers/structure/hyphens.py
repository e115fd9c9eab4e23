"""Joining lines, where a hyphen at the end of one may or may not belong to the word."""

import re
from collections import Counter
from functools import cached_property
from itertools import pairwise

_TERM = re.compile(r"[^\W\d_]++(?:-[^\W\d_]++)*+")
_BROKEN = re.compile(r"(?<![^\W\d_])([^\W\d_]++)-[^\S\n]*+\n\s*+([^\W\d_]++)")
_LAST_PART = re.compile(r"[^\W\d_]+(?=-$)")
_FIRST_PART = re.compile(r"[^\W\d_]+")
_OPEN_ADDRESS = re.compile(r"(?:https?:|www\.)\S*[/_=-]$|https?:$")
_SOFT_HYPHEN = "\u00ad"
# These are words of their own too, but at a line's end they are nearly always syllables.
_PREFIXES = re.compile("con|dis|for|how|inter|mis|out|over|per|pre|pro|sub|the|there|under|where|with")
_SUFFIXES = re.compile("able|ably|age|ally|ance|ant|ate|ing|ions?|ity|less|ment|ness|out|ted|ties")
_COMPOUND = re.compile(
    r"(?:self|well|cross|half|.)-.*|.*-(?:based|related|specific|dependent|like|free|term|level|scale|wide|up)"
)


class Joiner:
    """Decides by how the rest of the document spells the word."""

    def __init__(self, document: str) -> None:
        self._document = document

    def join(self, lines: list[str]) -> str:
        pieces: list[str] = []
        for line in filter(None, lines):
            if pieces:
                pieces[-1] = self._line_end(pieces[-1], line)
            pieces.append(line)
        return "".join(pieces).replace(_SOFT_HYPHEN, "")

    def _line_end(self, line: str, following: str) -> str:
        """`line` as it must end for `following` to be appended."""
        end = line[-200:].rpartition(" ")[2]
        if _OPEN_ADDRESS.search(end):
            return line if end[-1] != "/" or re.match(r"\S*[/._=-]\w", following) else line + " "
        if (len(end) > 1 and end[-1] in f"–—/{_SOFT_HYPHEN}") or re.match(r"[,;] |\)", following):
            return line
        if len(end) < 2 or end[-1] != "-":
            return line + " "
        left, right = _LAST_PART.search(end), _FIRST_PART.match(following)
        if not (left and right) or (right[0][0].isupper() and not (left[0] + right[0]).isupper()):
            return line
        before, after, terms = left[0].lower(), right[0].lower(), self._terms
        whole, compound = terms[before + after], terms[f"{before}-{after}"]
        if whole or compound:
            return line[:-1] if whole > compound else line
        if after in ("and", "or", "to"):
            return line + " " * ("-" not in following.partition(" ")[0])
        in_chain = following[right.end() :].startswith("-")
        are_words = all(part in terms and (in_chain or len(part) > 2) for part in (before, after))
        are_words = are_words and not (_PREFIXES.fullmatch(before) or _SUFFIXES.fullmatch(after))
        return line if are_words or _COMPOUND.fullmatch(f"{before}-{after}") or not self._is_hyphenated else line[:-1]

    @cached_property
    def _terms(self) -> Counter[str]:
        """The words that no line's end breaks. A compound counts as each of its pairs."""
        terms = _TERM.findall(_BROKEN.sub(" ", self._document).lower())
        return Counter(pair for term in terms for pair in [*map("-".join, pairwise(term.split("-")))] or [term])

    @cached_property
    def _is_hyphenated(self) -> bool:
        """Whether a typesetter broke its words. An editor that wraps lines breaks them only at real hyphens."""
        breaks = _BROKEN.findall(self._document.lower())
        whole, compounds = (sum(joint.join(halves) in self._terms for halves in breaks) for joint in ("", "-"))
        # Typeset text has many breaks, and the rest of it spells a good share of those words whole.
        is_habit = whole > 0.2 * len(breaks) or len(breaks) > 0.06 * self._document.count("\n")
        return 3 * whole >= compounds and (is_habit or len(breaks) < 3)
