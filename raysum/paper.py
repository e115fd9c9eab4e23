"""The values that every layer shares: a paper, and a summary of it."""

from dataclasses import dataclass, replace
from typing import Any

from raysum.errors import UsageError

# Trained section heads index into these, so their order is part of the bundle format.
KINDS = ("introduction", "literature", "methods", "results", "discussion", "conclusion", "other")
ROLES = ("background", "objective", "method", "result", "other")

DEFAULT_WORDS = 250


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    oracle: bool = False
    """Whether the oracle picked it. Only `prepare` sets this."""
    role: str | None = None
    """One of `ROLES`, in a corpus that has them."""


@dataclass(frozen=True, slots=True)
class Section:
    """A run of prose under one heading. Subsections follow their parent, as sections of their own."""

    heading: str
    kind: str
    sentences: tuple[Sentence, ...]
    parents: tuple[str, ...] = ()
    """The headings that enclose this one, outermost first."""

    @property
    def top_heading(self) -> str:
        return self.parents[0] if self.parents else self.heading

    def to_dict(self) -> dict[str, Any]:
        return {"heading": self.heading, "kind": self.kind, "sentences": [s.text for s in self.sentences]}


@dataclass(frozen=True, slots=True)
class Paper:
    id: str
    title: str
    abstract: tuple[Section, ...]
    body: tuple[Section, ...]

    @property
    def sentences(self) -> list[Sentence]:
        """The body's sentences in reading order."""
        return [sentence for section in self.body for sentence in section.sentences]

    @property
    def reference(self) -> str:
        """The abstract, one sentence a line: what summaries are scored against."""
        return "\n".join(sentence.text for section in self.abstract for sentence in section.sentences)

    def without_abstract(self) -> "Paper":
        """The paper as a summarizer may see it: no abstract, and no labels derived from it."""
        body = tuple(replace(part, sentences=tuple(Sentence(s.text) for s in part.sentences)) for part in self.body)
        return replace(self, abstract=(), body=body)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.title,
            "abstract": [section.to_dict() for section in self.abstract],
            "body": [section.to_dict() for section in self.body],
        }


@dataclass(frozen=True, slots=True)
class Budget:
    """The most that a summary may hold. With neither limit, the summarizer uses its own default."""

    words: int | None = None
    sentences: int | None = None

    def __post_init__(self) -> None:
        if self.words is not None and self.sentences is not None:
            raise UsageError("give a number of words or of sentences, not both")
        for name, value in (("words", self.words), ("sentences", self.sentences)):
            if value is not None and value < 1:
                raise UsageError(f"{name} must be at least 1, not {value}")


@dataclass(frozen=True, slots=True)
class SummarySentence:
    text: str
    heading: str
    """The heading to show it under."""
    kind: str
    section: int | None = None
    """For an extracted sentence, its place: `paper.body[section].sentences[sentence]`. None if it was generated."""
    sentence: int | None = None


@dataclass(frozen=True, slots=True)
class Summary:
    id: str
    title: str
    sentences: tuple[SummarySentence, ...]
    notes: tuple[str, ...] = ()
    """What a reader should know about how this summary was made."""
    unsupported_numbers: tuple[str, ...] = ()
    """Numbers in the summary that the paper doesn't contain."""

    @property
    def text(self) -> str:
        """One sentence a line."""
        return "\n".join(sentence.text for sentence in self.sentences)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.title,
            "summary": self.text,
            "sentences": [
                {"text": s.text, "heading": s.heading, "kind": s.kind, "section": s.section, "sentence": s.sentence}
                for s in self.sentences
            ],
            "notes": list(self.notes),
            "unsupported_numbers": list(self.unsupported_numbers),
        }
