"""Joining lines, where a hyphen at the end of one may or may not belong to the word."""

import re
from functools import cached_property

_WORDS = re.compile(r"[^\W\d_]++(?:-[^\W\d_]++)*+")
_BROKEN = re.compile(r"(?<![^\W\d_])([^\W\d_]++)-[^\S\n]*+\n\s*+([^\W\d_]++)")
_LAST_WORD = re.compile(r"[^\W\d_]+(?=-$)")
_FIRST_WORD = re.compile(r"[^\W\d_]+")
_SOFT_HYPHEN = "\u00ad"


class Joiner:
    """Decides by how the rest of the document spells the word."""

    def __init__(self, document: str) -> None:
        self._document = document

    def join(self, lines: list[str]) -> str:
        pieces = lines[:1]
        for line in lines[1:]:
            last = pieces[-1]
            if last.endswith("-") and last[-2:-1].isalnum() and not line.startswith(("and ", "or ")):
                if self._is_typesetters(last, line):
                    pieces[-1] = last[:-1]
            elif not (last.endswith(_SOFT_HYPHEN) or line.startswith((",", ";", ")"))):
                pieces.append(" ")
            pieces.append(line)
        return "".join(pieces).replace(_SOFT_HYPHEN, "")

    def _is_typesetters(self, last: str, line: str) -> bool:
        start, end = _LAST_WORD.search(last[-40:]), _FIRST_WORD.match(line)
        if not (start and end and line[0].islower()):
            return False
        verdict = self._verdict(start[0].lower(), end[0].lower())
        return self._is_hyphenated if verdict is None else verdict

    def _verdict(self, start: str, end: str) -> bool | None:
        if f"{start}-{end}" in self._words:
            return False
        if start + end in self._words:
            return True
        return False if start in self._words and end in self._words else None

    @cached_property
    def _words(self) -> set[str]:
        return set(_WORDS.findall(_BROKEN.sub(" ", self._document).lower()))

    @cached_property
    def _is_hyphenated(self) -> bool:
        """Whether a typesetter broke its words. An editor that wraps lines breaks them only at real hyphens."""
        verdicts = [self._verdict(start.lower(), end.lower()) for start, end in _BROKEN.findall(self._document)]
        return verdicts.count(True) * 3 >= verdicts.count(False)
