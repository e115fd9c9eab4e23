"""Arguments that may be one thing or several."""

import os
from collections.abc import Iterable

Name = str | os.PathLike[str]


def as_list(names: Name | Iterable[Name]) -> list[Name]:
    return [names] if isinstance(names, str | os.PathLike) else list(names)
