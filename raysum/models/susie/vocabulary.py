"""The recurrent models' vocabulary: cased words, and punctuation marks that keep the spaces around them."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from raysum.config.susie import SusieConfig
from raysum.models.susie.codec import WHOLE_PAPER, Codec, Unlisted
from raysum.models.susie.networks.pointer import END, PointerGenerator
from raysum.paper import KINDS

_FILE = "vocabulary.json"
# The first four are in the order of PAD, UNKNOWN, START and END in `pointer`. No text can give these tokens, since "<"
# is always split off as a token of its own.
_RESERVED = ["<pad>", "<unknown>", "<start>", "<end>", *(f"<{kind}>" for kind in (*KINDS, WHOLE_PAPER))]
# A number such as 0.05 or 1,200 is one word, so that it is copied whole or not at all.
_TOKEN = re.compile(r"\w+(?:(?<=\d)[.,·]\d\w*)*|[^\w\s]")
_WORD = re.compile(r"\w")


def split_words(sentence: str) -> list[str]:
    """Words, and marks with their spaces: "a (b), c" gives "a", " (", "b", ")", ", " and "c"."""
    text = f" {' '.join(sentence.split())} "
    return [
        found[0]
        if _WORD.match(found[0])
        else " " * (text[found.start() - 1] == " ") + found[0] + " " * (text[found.end()] == " ")
        for found in _TOKEN.finditer(text)
    ]


def join_words(tokens: Iterable[str]) -> str:
    """The inverse of `split_words`. A space goes wherever neither neighbour is a mark that refuses it."""
    pieces, space_allowed = [], False
    for token in tokens:
        word = bool(_WORD.match(token))
        pieces.append(" " * (space_allowed and (word or token[0] == " ")) + token.strip())
        space_allowed = word or token[-1] == " "
    return "".join(pieces)


class WordCodec(Codec):
    end = END

    def __init__(self, words: list[str]) -> None:
        self.words = words
        self._ids = {word: index for index, word in enumerate(words)}
        self.banned = [self._ids[token] for token in _RESERVED if self._ids[token] != END]

    @classmethod
    def create(cls, sentences: Iterable[str], size: int) -> Self:
        counts = Counter(word for sentence in sentences for word in split_words(sentence))
        commonest = sorted(counts, key=lambda word: (-counts[word], word))
        return cls([*_RESERVED, *commonest][:size])

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(json.loads((folder / _FILE).read_text(encoding="utf-8")))

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(self.fingerprint(), encoding="utf-8")

    def fingerprint(self) -> str:
        return json.dumps(self.words)

    def encode(self, sentence: str, unlisted: Unlisted) -> list[int]:
        return [
            self._ids.get(word) or unlisted.setdefault(word, len(self.words) + len(unlisted))
            for word in split_words(sentence)
        ]

    def decode(self, ids: Sequence[int], unlisted: Unlisted) -> str:
        copied = {index: word for word, index in unlisted.items()}
        return join_words(copied.get(index) or self.words[index] for index in ids)

    def frame(self, kind: str) -> tuple[list[int], list[int]]:
        return [self._ids[f"<{kind}>"]], []

    def empty_model(self, config: SusieConfig) -> PointerGenerator:
        return PointerGenerator(
            len(self.words),
            config.embedding,
            config.hidden,
            copy=config.architecture != "attention",
            coverage=config.architecture == "coverage",
            dropout=config.dropout or 0.0,
        )
