"""The settings of `fetch`."""

import re
from urllib.parse import urlsplit

from pydantic import Field, PositiveInt, field_validator

from raysum.config.base import Place, Settings

PMC_BUCKET = "pmc-oa-opendata"
LICENCES = ("CC0", "CC BY", "CC BY-SA", "CC BY-ND", "CC BY-NC", "CC BY-NC-SA", "CC BY-NC-ND")


def licence_name(code: str) -> str | None:
    """Our spelling of a licence, whatever its case and separators. None if it isn't one of `LICENCES`."""
    squeezed = re.sub(r"[\s_-]", "", code).upper()
    return next((name for name in LICENCES if re.sub("[ -]", "", name) == squeezed), None)


class FetchSettings(Settings):
    first: PositiveInt | None = None
    licences: tuple[str, ...] = ()
    """Empty allows every open-access article."""
    bucket: str = Field(PMC_BUCKET, pattern=r"^[a-z0-9][a-z0-9.-]*$")
    endpoint: Place | None = None

    @field_validator("licences")
    @classmethod
    def _known(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        codes = [code for text in given for code in text.split(",")]
        for code in codes:
            if not licence_name(code):
                raise ValueError(f"{code!r} is not one of {', '.join(LICENCES)}")
        return tuple(name for name in LICENCES if name in map(licence_name, codes))

    @field_validator("endpoint")
    @classmethod
    def _a_server(cls, endpoint: str | None) -> str | None:
        if endpoint is not None:
            parts = urlsplit(endpoint)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.port == 0:
                raise ValueError(f"has the form https://host or http://host:port, not {endpoint!r}")
        return endpoint

    @property
    def url(self) -> str:
        if self.endpoint is None:
            return f"https://{self.bucket}.s3.amazonaws.com"
        return f"{self.endpoint.rstrip('/')}/{self.bucket}"
