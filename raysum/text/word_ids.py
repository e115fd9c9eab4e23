"""Texts as one array of numbers, equal where their words are, for counting n-grams with NumPy."""

import re
import string
import threading
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count

import numpy as np

from raysum.text.rouge import stems

END = 0
"""Follows each text."""

_SPACE = ord(" ")
# UTF-8 never has this byte, so no text can imitate it.
_END_MARK = b"\xff"
_IN_WORDS = (string.ascii_letters + string.digits).encode() + _END_MARK
_WORDS_ONLY = bytes(byte if byte in _IN_WORDS else _SPACE for byte in range(256)).lower()
_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9\s]")

_KEY_BYTES = 16
# By a word's length, the bits that it fills in each half of its key.
_HEAD_BITS = np.array([(1 << 8 * min(length, 8)) - 1 for length in range(_KEY_BYTES + 1)], np.uint64)
_TAIL_BITS = np.array([(1 << 8 * max(length - 8, 0)) - 1 for length in range(_KEY_BYTES + 1)], np.uint64)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_SLOT_BITS = 16
_MOST_STEMS = 100_000


class _StemCache(threading.local):
    """A hash table in NumPy, from a word's bytes to its stem's id. A word takes its slot from whichever had it.

    Making a string of each word, only to look it up in a dict, would be half of the oracle's time.
    """

    def __init__(self) -> None:
        self._clear()

    def _clear(self) -> None:
        self._slots = np.zeros((1 << _SLOT_BITS, 3), np.uint64)
        self._by_stem: defaultdict[str, int] = defaultdict(count(END + 1).__next__)

    def ids(self, text: bytes) -> np.ndarray:
        """`text` holds only lower-case words, end marks and spaces."""
        if len(self._by_stem) > _MOST_STEMS:
            self._clear()
        text = b" " + text + b" " * _KEY_BYTES
        in_word = np.frombuffer(text, np.uint8) != _SPACE
        edges = (in_word[1:] != in_word[:-1]).nonzero()[0] + 1
        starts, stops = edges[::2], edges[1::2]
        lengths = np.minimum(stops - starts, _KEY_BYTES)
        eight_bytes_from: np.ndarray = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
        heads = eight_bytes_from[starts] & _HEAD_BITS[lengths]
        tails = eight_bytes_from[starts + 8] & _TAIL_BITS[lengths]
        slots = ((heads + tails * _SCRAMBLE) * _SCRAMBLE >> np.uint64(64 - _SLOT_BITS)).view(np.int64)

        held_heads, held_tails, ids = self._slots.take(slots, axis=0).T
        is_end = heads == ord(_END_MARK)
        ids[is_end] = END
        # A word that fills its key may go on beyond it.
        is_new = (held_heads != heads) | (held_tails != tails) | (lengths == _KEY_BYTES)
        new = (is_new & ~is_end).nonzero()[0]
        words = b" ".join(map(text.__getitem__, map(slice, starts[new].tolist(), stops[new].tolist())))
        ids[new] = [*map(self._by_stem.__getitem__, stems(words.decode()))]
        self._slots[slots[new]] = np.array([heads[new], tails[new], ids[new]]).T
        return ids.astype(np.int64)


_CACHE = _StemCache()


def stem_ids(texts: Iterable[str]) -> np.ndarray:
    """For the tokens that ROUGE counts. Ids from different calls aren't comparable."""
    # Only these two characters beyond ASCII have a lower case within it.
    encoded = [text.replace("İ", "i ").replace("\u212a", "k").encode(errors="replace") for text in texts]
    return _CACHE.ids((b" %s " % _END_MARK).join([*encoded, b""]).translate(_WORDS_ONLY))


def bertsum_ids(texts: Iterable[str]) -> np.ndarray:
    """For BERTSUM's tokens: not stemmed, and parted by white space alone."""
    words = chain.from_iterable([*_NOT_ALPHANUMERIC.sub("", text.lower()).split(), ""] for text in texts)
    return np.fromiter(map({"": END}.setdefault, words, count(END + 1)), np.int64)
