"""Which sections SUSIE summarizes, and how headings name them."""

from typing import Literal, Self

from pydantic import field_validator, model_validator

from raysum.config.base import Settings
from raysum.paper import KINDS

PAIRED_KINDS = tuple(kind for kind in KINDS if kind != "other")


class PairingConfig(Settings):
    keywords: Literal["default", "paper"] | dict[str, tuple[str, ...]] = "default"
    """`default`, the table of Gidiotis and Tsoumakas (`paper`), or your own: each kind's whole words or phrases."""
    sections: tuple[str, ...] = ("introduction", "methods", "results", "conclusion")
    """The kinds to summarize, in the summary's order."""

    @field_validator("sections")
    @classmethod
    def _known_and_distinct(cls, sections: tuple[str, ...]) -> tuple[str, ...]:
        if not sections:
            raise ValueError("name at least one section")
        for kind in sections:
            _check_kind(kind)
            if sections.count(kind) > 1:
                raise ValueError(f"{kind!r} is named twice")
        return sections

    @field_validator("keywords", mode="before")
    @classmethod
    def _table_or_name(cls, keywords: object) -> object:
        # Checked before pydantic does, which would report a failure for each side of the union.
        if keywords in ("default", "paper"):
            return keywords
        if not isinstance(keywords, dict):
            raise ValueError(f"must be 'default', 'paper' or a table of kind: [keywords], not {keywords!r}")
        for kind, words in keywords.items():
            _check_kind(kind)
            if not isinstance(words, list | tuple) or not words:
                raise ValueError(f"{kind} needs a list of keywords, not {words!r}")
            for word in words:
                if not isinstance(word, str) or not any(character.isalnum() for character in word):
                    raise ValueError(f"{word!r}, under {kind}, is not a word")
        return keywords

    @model_validator(mode="after")
    def _every_section_has_keywords(self) -> Self:
        if isinstance(self.keywords, dict) and (missing := [k for k in self.sections if k not in self.keywords]):
            raise ValueError(f"keywords has none for {', '.join(missing)}: add some, or leave that out of sections")
        return self


def _check_kind(kind: object) -> None:
    if kind not in PAIRED_KINDS:
        raise ValueError(f"{kind!r} is not a kind of section; choose from {', '.join(PAIRED_KINDS)}")
