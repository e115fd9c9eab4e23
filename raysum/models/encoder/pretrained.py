"""A pretrained encoder's tokenizer and architecture, for the tasks that read sentences in windows."""

import copy
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

from raysum.config.extractor import NetworkConfig
from raysum.errors import UsageError
from raysum.models.encoder.windows import WindowPacker
from raysum.models.pretrained import from_pretrained

_FOLDER = "encoder"


class Encoder:
    def __init__(self, config: NetworkConfig, tokenizer: Any, architecture: Any) -> None:
        self._config = config
        self._tokenizer = tokenizer
        self._architecture = architecture
        self.packer = WindowPacker(
            size=config.window,
            opener=self._special_token("cls", "bos", "eos"),
            closer=self._special_token("sep", "eos"),
            padding=self._special_token("pad", "sep", "eos"),
            mean_pooling=config.pooling == "mean",
        )

    def _special_token(self, *roles: str) -> int:
        for role in roles:
            if (token := getattr(self._tokenizer, f"{role}_token_id")) is not None:
                return token
        raise UsageError(f"model.encoder: the tokenizer of {self._config.encoder} has no {roles[0]} token")

    @classmethod
    def create(cls, config: NetworkConfig) -> tuple[Self, torch.nn.Module]:
        """Load the encoder that the config names. Its pretrained network is returned too, for the model to own."""
        name = str(config.encoder)
        architecture = from_pretrained(AutoConfig, name, "model.encoder")
        tokenizer = from_pretrained(AutoTokenizer, name, "model.encoder")
        # RoBERTa's position table is longer than its longest input, which only the tokenizer knows.
        longest = min(getattr(architecture, "max_position_embeddings", config.window), tokenizer.model_max_length)
        if config.window > longest:
            raise UsageError(f"model.window is {config.window}, and {name} reads at most {longest} tokens")
        if architecture.hidden_size % config.heads:
            raise UsageError(f"model.heads must divide the encoder's width, {architecture.hidden_size}")
        for key, value in architecture.to_dict().items():
            if "dropout" in key and isinstance(value, float):
                setattr(architecture, key, config.dropout)
        encoder = cls(config, tokenizer, copy.deepcopy(architecture))
        pretrained = from_pretrained(AutoModel, name, "model.encoder", config=architecture, dtype=torch.float32)
        return encoder, encoder._encoder_of(pretrained)

    @classmethod
    def load(cls, config: NetworkConfig, folder: Path) -> Self:
        folder /= _FOLDER
        return cls(config, AutoTokenizer.from_pretrained(folder), AutoConfig.from_pretrained(folder))

    def save(self, folder: Path) -> None:
        self._tokenizer.save_pretrained(folder / _FOLDER)
        self._architecture.save_pretrained(folder / _FOLDER)

    def empty_network(self) -> torch.nn.Module:
        return self._encoder_of(AutoModel.from_config(copy.deepcopy(self._architecture), dtype=torch.float32))

    def _encoder_of(self, pretrained: Any) -> torch.nn.Module:
        return pretrained.get_encoder() if self._architecture.is_encoder_decoder else pretrained

    def key(self) -> str:
        """A cache key that changes whenever `pieces` would give something else."""
        vocabulary = hashlib.sha256(repr(sorted(self._tokenizer.get_vocab().items())).encode()).hexdigest()
        return f"{self._config.encoder} {vocabulary} {self._config.window}"

    def pieces(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        # A paper about BERT may well say "[SEP]", which must stay text.
        if (backend := getattr(self._tokenizer, "backend_tokenizer", None)) is None:
            encoded = self._tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
            return self.packer.pieces(encoded["input_ids"])
        # Faster, for skipping the offsets.
        backend.encode_special_tokens = True
        backend.no_truncation()
        backend.no_padding()
        return self.packer.pieces([one.ids for one in backend.encode_batch_fast(texts, add_special_tokens=False)])
