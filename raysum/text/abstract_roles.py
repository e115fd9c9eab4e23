"""The sentence roles that a structured abstract's headings give away."""

import re
from functools import lru_cache

from raysum.paper import Paper
from raysum.text.kinds import heading_words, is_administrative, section_kinds

_OBJECTIVE = re.compile(r"\b(?:objectives?|aims?|purposes?|goals?|hypothes[ie]s|questions?)\b")
_BACKGROUND = re.compile(r"\b(?:backgrounds?|introduction|context|importance|rationale|motivation)\b")
# CSAbstruct has no role for conclusions, and counts them as results.
_BY_KIND = {"methods": "method", "results": "result", "discussion": "result", "conclusion": "result"}


@lru_cache(maxsize=4096)
def heading_role(heading: str) -> str | None:
    """One of `raysum.paper.ROLES`; None if the heading names none, or several."""
    words = heading_words(heading)
    if words == "other" or is_administrative(heading):
        return "other"
    roles = {_BY_KIND[kind] for kind in section_kinds(heading) if kind in _BY_KIND}
    roles |= {role for role, found in (("objective", _OBJECTIVE), ("background", _BACKGROUND)) if found.search(words)}
    return roles.pop() if len(roles) == 1 else None


def abstract_roles(paper: Paper) -> list[str | None]:
    """For each sentence of the abstract, its own label if it has one, else what its heading says."""
    by_heading = [heading_role(part.top_heading) for part in paper.abstract]
    roles: list[str | None] = []
    for part, role in zip(paper.abstract, by_heading, strict=True):
        roles += (sentence.role or role for sentence in part.sentences)
        # With no part of its own, the objective usually ends the background.
        if role == "background" and "objective" not in by_heading and part.sentences:
            roles[-1] = part.sentences[-1].role
    return roles
