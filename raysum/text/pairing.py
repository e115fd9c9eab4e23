"""SUSIE's examples: each kind of section in a paper's body, with the abstract's sentences about it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from raysum.config.pairing import PairingConfig
from raysum.paper import Paper, Section
from raysum.text.kinds import heading_words, is_administrative, section_kind, section_kinds

PAPER_KEYWORDS: Mapping[str, tuple[str, ...]] = {
    "introduction": ("introduction", "case"),
    "literature": ("background", "literature", "related"),
    "methods": ("methods", "method", "techniques", "methodology"),
    "results": ("result", "results", "experimental", "experiments", "experiment"),
    "discussion": ("discussion", "limitations"),
    "conclusion": ("conclusion", "conclusions", "concluding"),
}

_CONCLUDES = re.compile(
    r"(?:In (?:conclusion|summary|sum)|To (?:conclude|summari[sz]e|sum up)|We conclude|Taken together)\b"
)
# How much of a discussion's end stands in for a missing conclusion, and how far back one may announce itself.
_CLOSING_WORDS = 200
_CUE_WORDS = 400
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class Pair:
    kind: str
    source: list[int]
    """Indices into `paper.sentences`."""
    target: list[str]


def body_parts(paper: Paper, config: PairingConfig) -> dict[str, list[int]]:
    """The sentences of each chosen kind that the body has, as indices into `paper.sentences`. Ignores the abstract."""
    parts = _all_parts(paper, config)
    return {kind: parts[kind] for kind in config.sections if kind in parts}


def pair_sections(paper: Paper, config: PairingConfig) -> list[Pair]:
    """One pair for each chosen kind that both the body and the abstract have."""
    parts = _all_parts(paper, config)
    targets: dict[str, list[str]] = {}
    for kind, text in _abstract_kinds(paper, parts, config):
        targets.setdefault(kind, []).append(text)
    return [Pair(kind, parts[kind], targets[kind]) for kind in config.sections if kind in parts and kind in targets]


def _table(config: PairingConfig) -> Mapping[str, tuple[str, ...]] | None:
    if isinstance(config.keywords, dict):
        return config.keywords
    return PAPER_KEYWORDS if config.keywords == "paper" else None


def _keyword_kind(heading: str, table: Mapping[str, tuple[str, ...]]) -> str:
    """The kind whose keyword comes first in the heading."""
    words = f" {heading_words(heading)} "
    places = ((words.find(f" {heading_words(key)} "), kind) for kind, keys in table.items() for key in keys)
    return min((place for place in places if place[0] >= 0), key=lambda place: place[0], default=(0, "other"))[1]


def named_kinds(section: Section) -> tuple[str, ...]:
    """Every kind that the section holds: two under "Methods and results"."""
    named = section_kinds(section.top_heading)
    return named if section.kind in named else (section.kind,)


def _all_parts(paper: Paper, config: PairingConfig) -> dict[str, list[int]]:
    table = _table(config)
    kinds = _body_kinds(paper.body) if table is None else [_keyword_kind(s.top_heading, table) for s in paper.body]
    spans = [range(*ends) for ends in pairwise(accumulate((len(s.sentences) for s in paper.body), initial=0))]
    parts: dict[str, list[int]] = {}
    for kind, span in zip(kinds, spans, strict=True):
        if span and kind != "other":
            parts.setdefault(kind, []).extend(span)
    if table is None:
        _fill_gaps(paper, parts, kinds, spans)
    return parts


def _body_kinds(body: Sequence[Section]) -> list[str]:
    kinds = []
    for section in body:
        named = named_kinds(section)
        # A subsection's own heading counts where it picks among its parent's ("Results and discussion"), or concludes.
        allowed = {*named, "conclusion"} if "discussion" in named else set(named)
        below = (section_kind(heading) for heading in (*section.parents, section.heading)[:0:-1])
        kinds.append(next((kind for kind in below if kind in allowed), section.kind))

    known = [index for index, kind in enumerate(kinds) if kind != "other"]
    if known and "introduction" not in kinds:
        kinds[: known[0]] = ["other" if section.heading else "introduction" for section in body[: known[0]]]
    # Sections named after their subject, between the introduction and the results, say how the work was done.
    if "methods" not in kinds and "introduction" in kinds:
        start = kinds.index("introduction")
        end = next((i for i in known if i > start and kinds[i] in ("results", "discussion", "conclusion")), start)
        kinds[start:end] = ["methods" if kind == "other" else kind for kind in kinds[start:end]]
    return kinds


def _fill_gaps(paper: Paper, parts: dict[str, list[int]], kinds: list[str], spans: list[range]) -> None:
    """Stand-ins for an introduction or a conclusion that has no section of its own."""
    if "introduction" not in parts and "literature" in parts:
        parts["introduction"] = list(parts["literature"])
    sections = list(zip(paper.body, kinds, spans, strict=True))
    # "Implications" or "Future work" can be the only heading of that kind, and the conclusion still comes after it.
    discussion = [
        index
        for section, kind, span in sections
        if "discussion" in named_kinds(section) and kind != "results"
        for index in span
    ] or [index for section, _, span in sections if "discussion" in named_kinds(section) for index in span]
    if not discussion or parts.get("conclusion", [-1])[-1] >= discussion[-1]:
        return
    if any(kind == "conclusion" and "conclu" in section.heading.lower() for section, kind, _ in sections):
        return
    closing = set(_closing(discussion, [sentence.text for sentence in paper.sentences]))
    parts["conclusion"] = sorted(closing.union(parts.get("conclusion", ())))
    for kind in ("results", "discussion"):
        if rest := [index for index in parts.get(kind, ()) if index not in closing]:
            parts[kind] = rest


def _closing(discussion: list[int], texts: list[str]) -> list[int]:
    """The end of a discussion: from "In conclusion" on, or else its last sentences."""
    words, count = 0, 1
    for taken, index in enumerate(reversed(discussion), 1):
        words += len(texts[index].split())
        if words > _CUE_WORDS:
            break
        if _CONCLUDES.match(texts[index]):
            return discussion[-taken:]
        if words <= _CLOSING_WORDS and taken <= len(discussion) // 2:
            count = taken
    return discussion[-count:]


def _abstract_kinds(paper: Paper, parts: dict[str, list[int]], config: PairingConfig) -> Iterator[tuple[str, str]]:
    """Each sentence of the abstract that is about some kind of section, with that kind."""
    table = _table(config)
    overlap = _Overlap(paper, parts)
    # Kinds that weren't chosen compete too, or their sentences would be forced on the others. A discussion
    # restates every other section, so it competes only if it was chosen.
    open_kinds = [kind for kind in parts if kind in config.sections or kind not in ("discussion", "literature")]
    concludes = any("conclusion" in named_kinds(part) for part in paper.abstract)

    for part in paper.abstract:
        texts = [sentence.text for sentence in part.sentences]
        named = named_kinds(part) if table is None else (_keyword_kind(part.top_heading, table),)
        if table is None and "discussion" not in config.sections and (not concludes or "conclusion" in named):
            # A protocol's abstract ends with "Discussion".
            named = tuple(dict.fromkeys("conclusion" if kind == "discussion" else kind for kind in named))
        if named != ("other",):
            candidates = [kind for kind in named if kind in parts] or [named[0]]
            yield from zip(overlap.in_order(texts, candidates), texts, strict=True)
        elif open_kinds and _needs_overlap(part, config):
            yield from ((kind, text) for text in texts if (kind := overlap.best(text, open_kinds)))


def _needs_overlap(part: Section, config: PairingConfig) -> bool:
    if config.keywords == "default":
        return not (is_administrative(part.top_heading) or is_administrative(part.heading))
    return config.keywords != "paper" and not part.heading


class _Overlap:
    """How much of a sentence each kind of section contains."""

    def __init__(self, paper: Paper, parts: dict[str, list[int]]) -> None:
        self._paper, self._parts = paper, parts
        self._grams: dict[str, set[object]] = {}

    def score(self, text: str, kind: str) -> int:
        """The number of the sentence's words and word pairs that the section has."""
        if kind not in self._grams:
            sentences = self._paper.sentences
            self._grams[kind] = _grams(" ".join(sentences[index].text for index in self._parts[kind]))
        return len(_grams(text) & self._grams[kind])

    def best(self, text: str, kinds: list[str]) -> str | None:
        """None if the sentence shares nothing with any. In a tie, the shorter section is the less likely by chance."""
        score, _, kind = max((self.score(text, kind), -len(self._parts[kind]), kind) for kind in kinds)
        return kind if score else None

    def in_order(self, texts: list[str], kinds: list[str]) -> list[str]:
        """Kinds for the sentences of a part such as "Methods and results", which come one kind after the other."""
        if len(kinds) == 1 or len(texts) < 2:
            return [kinds[0]] * len(texts)
        lead = list(accumulate(self.score(t, kinds[0]) - max(self.score(t, k) for k in kinds[1:]) for t in texts[:-1]))
        cut = lead.index(max(lead)) + 1
        return [kinds[0]] * cut + self.in_order(texts[cut:], kinds[1:])


def _grams(text: str) -> set[object]:
    words = _WORD.findall(text.lower())
    return {*words, *pairwise(words)}
