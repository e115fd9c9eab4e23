"""The settings of reading."""

from raysum.config.base import Settings


class Columns(Settings):
    """Where a user's own records keep each part of a paper. What isn't named is sought under its usual names."""

    text: str | None = None
    summary: str | None = None
    id: str | None = None
    title: str | None = None
