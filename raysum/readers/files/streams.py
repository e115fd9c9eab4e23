"""Reading bytes in order, in bounded memory."""

import codecs
import io
from collections.abc import Callable, Iterator

from raysum.readers import limits
from raysum.readers.files.decoding import wide_encoding

CHUNK = 1 << 16
# What a line, record or member counts for beside its bytes, so that millions of empty ones are refused quickly too.
ITEM_BYTES = 256

Read = Callable[[int], bytes]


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


def counted(read: Read, count: Callable[[int], None]) -> Read:
    def counting(size: int) -> bytes:
        chunk = read(size)
        count(len(chunk))
        return chunk

    return counting


class Stream:
    """A stream that can be looked into before it is read."""

    def __init__(self, read: Read, meter: Meter) -> None:
        self.meter = meter
        self._read = read
        self._ahead = bytearray()
        self._fault: Exception | None = None
        self._ended = False

    def peek(self, size: int) -> bytes:
        """A fault waits until reading reaches it, so that the records before it aren't lost."""
        try:
            while len(self._ahead) < size and not self._ended:
                chunk = self._read(CHUNK)
                self._ahead += chunk
                self._ended = not chunk
        except Exception as fault:
            self._fault, self._ended = fault, True
        return bytes(self._ahead[:size])

    def read(self, size: int) -> bytes:
        if self._ahead:
            chunk = bytes(self._ahead[:size])
            del self._ahead[:size]
            return chunk
        if self._fault:
            raise self._fault
        return b"" if self._ended else self._read(size)

    def whole(self, what: str = "one document") -> bytes:
        buffer = io.BytesIO()
        while chunk := self.read(CHUNK):
            buffer.write(chunk)
            if buffer.tell() > limits.MAX_DOCUMENT_BYTES:
                raise limits.too_large(limits.MAX_DOCUMENT_BYTES, what)
        return buffer.getvalue()

    def narrow_chunks(self) -> Iterator[bytes]:
        """The rest, with UTF-16 and UTF-32 turned into UTF-8, so that line breaks and quotes are single bytes."""
        head = self.peek(8)
        if head.startswith(codecs.BOM_UTF8):
            self.read(len(codecs.BOM_UTF8))
        chunks = iter(lambda: self.read(CHUNK), b"")
        if wide := wide_encoding(head):
            return (text.encode() for text in codecs.iterdecode(chunks, wide, "replace"))
        return chunks

    def lines(self) -> Iterator[bytes | None]:
        """Each with its line break, and None in place of one that is too long for a record."""
        pending = bytearray()
        overlong = after_return = False
        for chunk in self.narrow_chunks():
            parts = chunk[after_return and chunk.startswith(b"\n") :].splitlines(keepends=True)
            after_return = chunk.endswith(b"\r")
            self.meter.spend(ITEM_BYTES * len(parts))
            for part in parts:
                overlong = overlong or len(pending) + len(part) > limits.MAX_RECORD_BYTES
                if not overlong:
                    pending += part
                if part.endswith((b"\n", b"\r")):
                    yield None if overlong else bytes(pending)
                    pending.clear()
                    overlong = False
        if pending or overlong:
            yield None if overlong else bytes(pending)
