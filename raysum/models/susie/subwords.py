"""A pretrained model's own tokenizer, extended so that it loses no character.

T5 has no token for <, ±, ≥ or μ. The commonest such characters get tokens of their own, and any other is spelled as
an HTML character reference, which a model can copy.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModelForSeq2SeqLM

from raysum.config.susie import SusieConfig
from raysum.errors import UsageError
from raysum.models.susie.codec import WHOLE_PAPER, Codec, Unlisted
from raysum.models.susie.networks.seq2seq import PretrainedSeq2Seq
from raysum.paper import KINDS

_FOLDER = "pretrained"
_REFERENCE = re.compile(r"&#(\d{1,7});")
# Tokenizers flatten superscripts, which would turn 10⁶ into 106.
_EXPONENT = re.compile(r"(?<=[0-9])(?=[⁰¹²³⁴⁵⁶⁷⁸⁹⁻])")
_HYPHENS = str.maketrans("‐‑", "--")


@dataclass(frozen=True)
class SpecialTokens:
    before: list[int]
    """What the tokenizer puts before a text."""
    after: list[int]
    prompt: list[int]
    """What the decoder reads before its first word."""
    end: int
    unknown: int | None
    banned: list[int]
    symbols: dict[str, int]
    """Characters that the tokenizer lacks, and the tokens added for them."""


class SubwordCodec(Codec):
    def __init__(self, tokenizer: Tokenizer, special: SpecialTokens, architecture: Any) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer, self.special, self.architecture = tokenizer, special, architecture
        self.end, self.banned = special.end, special.banned
        positions = self._positions("decoder")
        self.longest_target = positions and positions - len(special.prompt) + 1

    @classmethod
    def load(cls, folder: Path) -> Self:
        folder /= _FOLDER
        special = SpecialTokens(**json.loads((folder / "special.json").read_text(encoding="utf-8")))
        return cls(Tokenizer.from_file(str(folder / "tokenizer.json")), special, AutoConfig.from_pretrained(folder))

    def save(self, folder: Path) -> None:
        folder /= _FOLDER
        self.architecture.save_pretrained(folder)
        self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        (folder / "special.json").write_text(json.dumps(asdict(self.special)), encoding="utf-8")

    def fingerprint(self) -> str:
        return self.tokenizer.to_str() + json.dumps(asdict(self.special))

    def encode(self, sentence: str, unlisted: Unlisted) -> list[int]:
        ids = []
        for index, text in pieces(self.tokenizer, sentence):
            if index != self.special.unknown:
                ids.append(index)
                continue
            for character in text:
                if character in self.special.symbols:
                    ids.append(self.special.symbols[character])
                else:
                    ids.extend(token.id for token in self.tokenizer.model.tokenize(f"&#{ord(character)};"))
        return ids

    def decode(self, ids: Sequence[int], unlisted: Unlisted) -> str:
        symbols = {index: character for character, index in self.special.symbols.items()}
        tokens = [symbols.get(index) or self.tokenizer.id_to_token(index) or "" for index in ids]
        text = self.tokenizer.decoder.decode(tokens) if self.tokenizer.decoder else " ".join(tokens)
        # A byte-level model can stop in the middle of a character.
        return _REFERENCE.sub(_character, text).replace("\ufffd", "").strip()

    def frame(self, kind: str) -> tuple[list[int], list[int]]:
        return self.special.before + self.encode(f"summarize {kind}:", {}), self.special.after

    def empty_model(self, config: SusieConfig) -> PretrainedSeq2Seq:
        architecture = with_dropout(self.architecture, config.dropout)
        return PretrainedSeq2Seq(AutoModelForSeq2SeqLM.from_config(architecture), self.special.prompt)

    def check_lengths(self, config: SusieConfig) -> None:
        framing = max(sum(map(len, self.frame(kind))) for kind in (*KINDS, WHOLE_PAPER))
        positions = self._positions("encoder")
        for key, length, most in (
            ("source_length", config.source_length, positions and positions - framing),
            ("target_length", config.target_length, self.longest_target and self.longest_target - 1),
            ("decoding.max_length", config.decoding.max_length, self.longest_target),
        ):
            if most is not None and length > most:
                raise UsageError(f"model.{key} is {length}, but the pretrained model has positions for at most {most}")

    def _positions(self, side: str) -> int | None:
        """The most tokens that the encoder or decoder can read. None if its positions are relative, as T5's are."""
        shared = getattr(self.architecture, "max_position_embeddings", None)
        return getattr(self.architecture, f"max_{side}_position_embeddings", shared)


def pieces(tokenizer: Tokenizer, sentence: str) -> Iterator[tuple[int, str]]:
    """Each token's id and the text that it stands for, even if it is unknown."""
    # The space matters to byte-level tokenizers, since sentences are joined after they are encoded.
    text = " " + _EXPONENT.sub("^", sentence).translate(_HYPHENS)
    encoding = tokenizer.encode(text, add_special_tokens=False)
    # A unigram tokenizer reports an unknown token's normalized text. The others report a placeholder such as [UNK], so
    # the text has to be found from the token's offsets.
    placeholder = getattr(tokenizer.model, "unk_token", None)
    for index, token, (start, stop) in zip(encoding.ids, encoding.tokens, encoding.offsets, strict=True):
        yield index, text[start:stop] if token == placeholder else token


def with_dropout(architecture: Any, dropout: float | None) -> Any:
    """A copy of a Hugging Face config with this dropout.

    LayerDrop is always turned off: it skips random layers, and ZeRO needs every rank to run the same ones.
    """
    settings = architecture.to_dict()
    changes = {key: 0.0 for key in settings if key.endswith("layerdrop")}
    if dropout is not None:
        changes |= {key: dropout for key in settings if key in ("dropout", "dropout_rate")}
        changes |= {key: min(dropout, settings[key]) for key in settings if key.endswith("_dropout") and settings[key]}
    return type(architecture).from_dict(settings | changes)


def _character(reference: re.Match[str]) -> str:
    code = int(reference[1])
    return chr(code) if code < 0x110000 and chr(code).isprintable() else ""
