"""Bytes to text, whichever editor saved them last."""

import codecs
import re
from contextlib import suppress

# UTF-32's marks come first: one of them begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")
# Files that declare one of these or Unicode, and aren't valid UTF-8, are Windows-1252 in practice.
_WESTERN = ("ascii", "iso8859-1", "cp1252")
_CONTROLS = re.compile("[\0-\x08\x0b\x0e-\x1f\x7f-\x9f]")
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def decode(data: bytes) -> str:
    """The bytes decide before the declaration does, because saving a file again leaves its declaration as it was."""
    if wide := wide_encoding(data):
        return data.decode(wide, "replace").lstrip("\ufeff")
    data = data.removeprefix(codecs.BOM_UTF8)
    with suppress(UnicodeDecodeError):
        return data.decode().lstrip("\ufeff")
    if declared := _DECLARED.match(data):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(declared[1].decode()).name
            if name not in _WESTERN and not name.startswith("utf"):
                return data.decode(name)
    # Byte by byte, so that one pasted character doesn't garble a file that is otherwise UTF-8.
    return data.decode(errors="surrogateescape").translate(_WINDOWS_1252)


def tidy(text: str) -> str:
    """With one kind of line break, and no control characters but tabs and page breaks."""
    return _CONTROLS.sub(" ", text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", ""))


def wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    if re.match(rb"(?:[\t-~]\0){4}", data):
        return "utf-16-le"
    if re.match(rb"(?:\0[\t-~]){4}", data):
        return "utf-16-be"
    return None
