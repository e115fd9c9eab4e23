"""The settings of `prepare`, which a corpus's manifest records."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from raysum.config.base import Settings

OracleVariant = Literal["rouge", "bertsum"]


class PrepareSettings(Settings):
    oracle: OracleVariant = "rouge"
    oracle_sentences: PositiveInt = 25
    val_share: float = Field(0.1, ge=0, le=1)
    test_share: float = Field(0.1, ge=0, le=1)

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.val_share + self.test_share > 1:
            raise ValueError("val_share and test_share add up to more than 1")
        return self
