"""From a reader's paragraphs and headings to sections. Nothing here depends on the format."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import filterfalse, groupby

from raysum.paper import Section, Sentence
from raysum.text.kinds import is_abstract_label, is_supplement, is_wrapper, section_kind, starts_part
from raysum.text.sentences import split_sentences

_RUN_IN = re.compile(r"([A-Z][A-Za-z /&,()’'-]{1,60}?) ?(?::|[—–] |—|\.(?= |$)) ?")
_BULLET = re.compile(r"[•●○◦▪■□·‣➢►] ?|[-–—*] ")
_DOI_LINE = re.compile(r"DOI:? ?\S+$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Place:
    """Where a paragraph stands: the headings above it, outermost first."""

    headings: tuple[str, ...] = ()
    kind: str | None = None
    """None until a heading has settled it."""

    def under(self, heading: str, hint: str = "") -> "Place":
        """The place below one more heading. `hint` is what the format says about the section's type."""
        kind = self.kind
        if kind is None:
            kind = section_kind(heading)
            if kind == "other":
                kind = section_kind(hint)
            if kind == "other" and is_wrapper(heading):
                kind = None
        return Place((*self.headings, heading) if heading else self.headings, kind)


Paragraph = tuple[Place, str]


def body_sections(paragraphs: Iterable[Paragraph]) -> tuple[Section, ...]:
    runs = _runs((place, split_sentences(text)) for place, text in _prose(paragraphs))
    sections = [_section(place, sentences) for place, sentences in runs]
    kinds = {section.kind for section in sections}
    # Many journals leave the introduction without a heading.
    if "introduction" not in kinds and kinds != {"other"}:
        for index, (place, _) in enumerate(runs):
            if place.kind is None:
                sections[index] = replace(sections[index], kind="introduction")
            elif place.kind != "other":
                break
    return tuple(sections)


def abstract_place(headings: Iterable[str]) -> Place:
    place = Place()
    for heading in filterfalse(is_wrapper, headings):
        # "Results" has a kind of its own, even where the markup nests it in the part before.
        place = (Place() if starts_part(heading) else place).under(heading)
    return place


def abstract_sections(paragraphs: Iterable[Paragraph]) -> tuple[Section, ...]:
    runs = _runs(_labelled(_prose(paragraphs)))
    return tuple(_section(place, texts) for place, texts in runs if not any(map(is_supplement, place.headings)))


def _prose(paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
    for place, text in paragraphs:
        if place.headings[-1:] != ("DOI",) and not _DOI_LINE.match(text):
            bullet = _BULLET.match(text)
            yield place, text[bullet.end() :] if bullet else text


def _labelled(paragraphs: Iterable[Paragraph]) -> Iterator[tuple[Place, list[str]]]:
    """An abstract's sentences, with each run-in label ("METHODS: We...") as the heading of what follows it."""
    for given, group in groupby(paragraphs, key=lambda paragraph: paragraph[0]):
        place = given
        for _, text in group:
            for sentence in split_sentences(text):
                label = _RUN_IN.match(sentence)
                if label and is_abstract_label(label[1]) and (given.kind is None or starts_part(label[1])):
                    place, sentence = Place().under(label[1]), sentence[label.end() :]
                if sentence:
                    yield place, [sentence]


def _runs(paragraphs: Iterable[tuple[Place, list[str]]]) -> list[tuple[Place, list[str]]]:
    runs: list[tuple[Place, list[str]]] = []
    for place, sentences in paragraphs:
        if runs and runs[-1][0] == place:
            runs[-1][1].extend(sentences)
        elif sentences:
            runs.append((place, sentences))
    return runs


def _section(place: Place, sentences: list[str]) -> Section:
    heading = place.headings[-1] if place.headings else ""
    return Section(heading, place.kind or "other", tuple(map(Sentence, sentences)), place.headings[:-1])
