"""Which papers belong in a corpus: in any, and in each of the published datasets."""

import re

from raysum.config.prepare import RecipeName
from raysum.paper import Paper
from raysum.text.abstract_roles import abstract_roles
from raysum.text.kinds import is_administrative
from raysum.text.rouge import stems

LONG_ABSTRACT = 350

# "@xmath3" and "0.05" are one token each, as in the arXiv and PubMed sets.
_TOKEN = re.compile(r"@?\w+(?:[.,'’]\w+)*|\S")


def count_tokens(text: str) -> int:
    """Words and punctuation marks, whether or not spaces already part them."""
    return len(_TOKEN.findall(text))


def why_left_out(paper: Paper, recipe: RecipeName | None) -> str | None:
    if recipe == "roles":
        return None if any(abstract_roles(paper)) else "the abstract has no roles: neither labels nor telling headings"
    if not paper.sentences:
        return "no body"
    if not paper.reference:
        return "no abstract"
    if not stems(paper.reference):
        return "ROUGE can't score the abstract: it has no Latin letters or digits"
    if recipe == "pmc-sa" and not _is_structured(paper):
        return "the abstract isn't structured"
    if recipe in ("arxiv-long", "pubmed-long") and (tokens := count_tokens(paper.reference)) < LONG_ABSTRACT:
        return f"the abstract is under {LONG_ABSTRACT} tokens: it has {tokens}"
    return None


def _is_structured(paper: Paper) -> bool:
    # A paragraph followed by "Trial registration" and "Funding" is still one paragraph.
    headings = {part.top_heading for part in paper.abstract if part.top_heading}
    return sum(not is_administrative(heading) for heading in headings) >= 2
