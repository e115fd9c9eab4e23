"""What would flatter a score: one paper in two splits, or an abstract that is also in its body."""

import hashlib
import re
import string
import zlib

from raysum.paper import Paper

_NOT_LETTERS = bytes(byte for byte in range(128) if chr(byte) not in string.ascii_lowercase)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_SHORTEST_SENTENCE = 30
# A shorter title proves nothing: many papers are called "Editorial" or "Reply to the editor".
_SHORTEST_TITLE = 25
_SHORTEST_TEXT = 200
# Two bodies that share 80% of their sentences agree on some band 94 times in 100; with 10%, 4 times in 1,000.
_BANDS, _BAND_SIZE = 4, 3
_REPEATED = 0.8


def _letters(text: str) -> bytes:
    """What stays the same when a sentence is tokenized, lower-cased, or has its citations renumbered."""
    return text.lower().encode(errors="replace").translate(None, _NOT_LETTERS)


def _mark(kind: str, content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=8, person=kind.encode()).digest(), signed=True)


class Wording:
    def __init__(self, paper: Paper) -> None:
        self._title = _NOT_ALPHANUMERIC.sub("", paper.title.lower()).encode(errors="replace")
        self._abstract = [_letters(line) for line in paper.reference.splitlines()]
        self._sentences = [_letters(sentence.text) for sentence in paper.sentences]
        self._body = b"".join(self._sentences)

    def marks(self) -> list[int]:
        """A few hashes. Two copies of a paper very likely have one in common, and two different papers don't."""
        wholes = (
            ("title", self._title, _SHORTEST_TITLE),
            ("abstract", b"".join(self._abstract), _SHORTEST_TEXT),
            ("body", self._body, _SHORTEST_TEXT),
        )
        marks = [_mark(kind, text) for kind, text, shortest in wholes if len(text) >= shortest]
        # MinHash finds bodies that are only mostly the same. The sentences' hashes are dealt into bins, and each bin
        # keeps its least. A few bins together (a band) make one mark, which unrelated papers seldom share by chance.
        hashes = sorted((zlib.crc32(text) for text in self._sentences if len(text) >= _SHORTEST_SENTENCE), reverse=True)
        least = {value % (_BANDS * _BAND_SIZE): value for value in hashes}
        for start in range(0, _BANDS * _BAND_SIZE, _BAND_SIZE):
            band = [least.get(bin) for bin in range(start, start + _BAND_SIZE)]
            if None not in band:
                marks.append(_mark("band", repr(band).encode()))
        return marks

    def repeats_abstract(self) -> bool:
        sentences = [text for text in self._abstract if len(text) >= _SHORTEST_SENTENCE]
        repeated = total = sum(map(len, sentences))
        # Each search runs through the whole body, so the longest go first: a few misses among them settle the answer.
        for text in sorted(sentences, key=len, reverse=True):
            if text not in self._body:
                repeated -= len(text)
                if repeated < _REPEATED * total:
                    return False
        return bool(sentences)
