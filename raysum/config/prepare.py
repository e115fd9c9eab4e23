"""The settings of reading and of `prepare`, which a corpus's manifest records."""

from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from raysum.config.base import Settings

OracleVariant = Literal["rouge", "bertsum", "spread"]
RecipeName = Literal["pmc-sa", "arxiv", "pubmed", "arxiv-long", "pubmed-long", "longsumm", "roles"]

_RECIPE_DEFAULTS: dict[str, dict[str, Any]] = {
    "pmc-sa": {"val_share": 0.05, "test_share": 0.05},
    "arxiv": {"oracle": "spread", "oracle_sentences": 15},
    "pubmed": {"oracle": "spread", "oracle_sentences": 25},
    "arxiv-long": {"oracle": "spread", "oracle_sentences": 15},
    "pubmed-long": {"oracle": "spread", "oracle_sentences": 25},
    "longsumm": {"oracle": "spread", "oracle_sentences": 30, "val_share": 0.2, "test_share": 0.3},
}


class Columns(Settings):
    """Where a user's own records keep each part of a paper. What isn't named is sought under its usual names."""

    text: str | None = None
    summary: str | None = None
    id: str | None = None
    title: str | None = None


class PrepareSettings(Settings):
    oracle: OracleVariant = "rouge"
    oracle_sentences: PositiveInt = 25
    val_share: float = Field(0.1, ge=0, le=1)
    test_share: float = Field(0.1, ge=0, le=1)
    recipe: RecipeName | None = None
    columns: Columns | None = None
    roles: str | None = None
    """The fingerprint of the labeller that gives the body's sentences their roles."""

    @model_validator(mode="before")
    @classmethod
    def _with_the_recipes_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {**_RECIPE_DEFAULTS.get(str(values.get("recipe")), {}), **values}

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.val_share + self.test_share > 1:
            raise ValueError(f"val_share and test_share add up to more than 1 ({self.val_share} + {self.test_share})")
        return self

    def recorded(self) -> dict[str, Any]:
        """Without what isn't set, so that a new option doesn't make existing corpora look stale."""
        return self.model_dump(exclude_none=True)
