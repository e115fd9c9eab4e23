"""What all settings have in common."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from raysum.errors import redact


def _without_credentials(uri: str) -> str:
    if redact(uri) != uri:
        raise ValueError("a config is stored and logged, so give credentials in the environment instead")
    return uri


Place = Annotated[str, Field(min_length=1), AfterValidator(_without_credentials)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
