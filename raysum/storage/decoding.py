"""Bytes to text, whichever editor saved them last."""

import math

from charset_normalizer import CharsetMatch, from_bytes
from charset_normalizer.utils import any_specified_encoding

from raysum.errors import Unreadable


def charset(data: bytes) -> CharsetMatch | None:
    # Left to choose among all encodings, the library often reads the ² and ½ of a Windows file as other characters,
    # and a damaged file as Chinese. So it is offered only those that this file could be in.
    declared = any_specified_encoding(data) or "ascii"
    code_page = "cp1252" if declared.startswith(("ascii", "latin_1", "utf")) else declared
    offered = ["utf_16", "utf_32", *(["utf_16_le", "utf_16_be"] if data[:8].count(0) > 2 else ["utf_8", code_page])]
    matches = from_bytes(data, cp_isolation=offered, preemptive_behaviour=False, threshold=math.inf)
    # Its own ranking can put UTF-8 that is rich in ± and − below the same bytes misread as Windows-1252.
    return min(matches, key=lambda match: match.encoding != "utf_8", default=None)


def decode(data: bytes) -> str:
    if (match := charset(data)) is None:
        raise Unreadable("binary data, or text that is truncated or in no one known encoding; save text as UTF-8")
    return str(match)
