"""Reading bytes in order, in bounded memory."""

import codecs
import io
from collections.abc import Callable, Iterator
from typing import Any

from raysum.readers import limits
from raysum.storage.decoding import charset

CHUNK = 1 << 16
# Each line, record or member counts as this many extra bytes, so that millions of empty ones are refused quickly too.
ITEM_BYTES = 256
# Records are cut apart before they are decoded. In this encoding each byte is one character, so nothing is changed.
RAW = "latin-1"


class UnpacksHugely(Exception):
    """Ends the whole file, however deep in it the cause lies."""


class Meter:
    """Compares what comes out of one file with what has been read of it."""

    def __init__(self) -> None:
        self._left = limits.FREE_UNPACKED_BYTES

    def earn(self, size: int) -> None:
        self._left += limits.MAX_UNPACKED_RATIO * size

    def expect(self, size: int) -> None:
        if size > self._left:
            raise UnpacksHugely(
                f"it unpacks to more than the limit of {limits.FREE_UNPACKED_BYTES >> 20} MB plus "
                f"{limits.MAX_UNPACKED_RATIO} times its own size"
            )

    def spend(self, size: int) -> None:
        self.expect(size)
        self._left -= size


class Stream(io.RawIOBase):
    """A stream that can be looked into. A fault waits until reading reaches it, so no earlier record is lost."""

    def __init__(self, read: Callable[[int], bytes], meter: Meter, count: Callable[[int], object] = int) -> None:
        """`count` is told the size of each chunk that `read` gives."""
        self._read, self.meter, self._count = read, meter, count
        self._ahead = bytearray()
        self._ended = False
        self.fault: Exception | None = None

    def peek(self, size: int) -> bytes:
        try:
            while len(self._ahead) < size and not self._ended:
                chunk = self._read(CHUNK)
                self._count(len(chunk))
                self._ahead += chunk
                self._ended = not chunk
        except Exception as fault:
            self.fault, self._ended = fault, True
        return bytes(self._ahead[:size])

    def read(self, size: int = CHUNK) -> bytes:
        chunk = self.peek(size)
        del self._ahead[:size]
        if size and not chunk and self.fault:
            raise self.fault
        return chunk

    def readable(self) -> bool:
        return True

    def whole(self, what: str = "one document") -> bytes:
        data: Any = io.BytesIO()
        while data.write(self.read()):
            if data.tell() > limits.MAX_DOCUMENT_BYTES:
                raise limits.too_large(limits.MAX_DOCUMENT_BYTES, what)
        return data.getvalue()

    def wide_encoding(self) -> str | None:
        match = charset(self.peek(512))
        return match.encoding if match and match.encoding.startswith(("utf_16", "utf_32")) else None

    def narrowed(self) -> "Stream":
        """The rest, with UTF-16 and UTF-32 turned into UTF-8, so that line breaks and quotes are single bytes."""
        if not (encoding := self.wide_encoding()):
            self.read(len(codecs.BOM_UTF8) * self.peek(3).startswith(codecs.BOM_UTF8))
            return self
        texts = codecs.iterdecode(iter(self.read, b""), encoding, "replace")
        return Stream(lambda _: next(texts, "").encode(), self.meter)

    def lines(self) -> Iterator[tuple[int, str | None]]:
        """Each in `RAW` after its number, and None in place of one that is too long for a record."""
        text = io.TextIOWrapper(self.narrowed(), RAW)  # type: ignore[type-var]
        for number, line in enumerate(iter(lambda: text.readline(limits.MAX_RECORD_BYTES + 1), ""), 1):
            self.meter.spend(ITEM_BYTES)
            fits = len(line) <= limits.MAX_RECORD_BYTES
            yield number, line if fits else None
            while line and not fits and not line.endswith("\n"):
                line = text.readline(CHUNK)
