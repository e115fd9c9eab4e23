"""Extractive summarization, trained jointly with section prediction."""

import copy
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoTokenizer

from raysum.config.extractor import ExtractorConfig
from raysum.errors import UsageError
from raysum.models.extractor import Extractor
from raysum.paper import KINDS, Budget, Paper, Summary
from raysum.tasks.base import Batch, Example, Limits, Setup, Task
from raysum.tasks.pretrained import from_pretrained
from raysum.tasks.windows import WindowPacker
from raysum.text.selection import select

_ENCODER_FOLDER = "encoder"


class ExtractTask(Task):
    config: ExtractorConfig

    def __init__(self, config: ExtractorConfig, tokenizer: Any, encoder_config: Any) -> None:
        self.config = config
        self.tokenizer = tokenizer
        self.encoder_config = encoder_config
        self.packer = WindowPacker(
            size=config.window,
            opener=self._special_token("cls", "bos", "eos"),
            closer=self._special_token("sep", "eos"),
            padding=self._special_token("pad", "sep", "eos"),
            mean_pooling=config.pooling == "mean",
        )

    def _special_token(self, *roles: str) -> int:
        for role in roles:
            if (token := getattr(self.tokenizer, f"{role}_token_id")) is not None:
                return token
        raise UsageError(f"model.encoder: the tokenizer of {self.config.encoder} has no {roles[0]} token")

    @classmethod
    def create(cls, config: ExtractorConfig, setup: Setup) -> tuple[Self, nn.Module]:
        encoder_config = from_pretrained(AutoConfig, config.encoder, "model.encoder")
        tokenizer = from_pretrained(AutoTokenizer, config.encoder, "model.encoder")
        # RoBERTa's position table is longer than its longest input, which only the tokenizer knows.
        longest = min(getattr(encoder_config, "max_position_embeddings", config.window), tokenizer.model_max_length)
        if config.window > longest:
            raise UsageError(f"model.window is {config.window}, and {config.encoder} reads at most {longest} tokens")
        if encoder_config.hidden_size % config.heads:
            raise UsageError(f"model.heads must divide the encoder's width, {encoder_config.hidden_size}")
        for name, value in encoder_config.to_dict().items():
            if "dropout" in name and isinstance(value, float):
                setattr(encoder_config, name, config.dropout)
        task = cls(config, tokenizer, copy.deepcopy(encoder_config))
        pretrained = from_pretrained(
            AutoModel, config.encoder, "model.encoder", config=encoder_config, dtype=torch.float32
        )
        return task, task._model_around(pretrained)

    @classmethod
    def load(cls, config: ExtractorConfig, folder: Path) -> Self:
        encoder = folder / _ENCODER_FOLDER
        return cls(config, AutoTokenizer.from_pretrained(encoder), AutoConfig.from_pretrained(encoder))

    def save(self, folder: Path) -> None:
        self.tokenizer.save_pretrained(folder / _ENCODER_FOLDER)
        self.encoder_config.save_pretrained(folder / _ENCODER_FOLDER)

    def empty_model(self) -> nn.Module:
        return self._model_around(AutoModel.from_config(copy.deepcopy(self.encoder_config), dtype=torch.float32))

    def _model_around(self, pretrained: Any) -> Extractor:
        encoder = pretrained.get_encoder() if self.encoder_config.is_encoder_decoder else pretrained
        return Extractor(encoder, self.config, len(KINDS))

    def examples_key(self) -> str:
        vocabulary = hashlib.sha256(repr(sorted(self.tokenizer.get_vocab().items())).encode()).hexdigest()
        return f"extract {self.config.encoder} {vocabulary} {self.config.window}"

    def _pieces(self, paper: Paper) -> dict[str, np.ndarray]:
        texts = [sentence.text for sentence in paper.sentences]
        # A paper about BERT may well say "[SEP]", which must stay text.
        if (backend := getattr(self.tokenizer, "backend_tokenizer", None)) is None:
            encoded = self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
            return self.packer.pieces(encoded["input_ids"])
        # Faster, for skipping the offsets.
        backend.encode_special_tokens = True
        backend.no_truncation()
        backend.no_padding()
        return self.packer.pieces([one.ids for one in backend.encode_batch_fast(texts, add_special_tokens=False)])

    def examples(self, paper: Paper) -> list[Example]:
        oracle = np.array([sentence.oracle for sentence in paper.sentences], np.float32)
        kinds = np.array([KINDS.index(section.kind) for section in paper.body for _ in section.sentences], np.int8)
        return [{**self._pieces(paper), "oracle": oracle, "kinds": kinds}]

    def example_size(self, example: Example) -> int:
        return len(example["tokens"])

    def collate(self, examples: Sequence[Example], limits: Limits | None) -> Batch:
        inputs = self.packer.pack(examples)
        for name, dtype in (("oracle", torch.float32), ("kinds", torch.int64)):
            inputs[name] = pad_sequence([torch.tensor(e[name], dtype=dtype) for e in examples], batch_first=True)
        sentences = sum(len(example["oracle"]) for example in examples)
        return Batch(inputs, {"selection": sentences, "section": sentences}, sum(map(self.example_size, examples)))

    def loss_weights(self) -> dict[str, float]:
        return {"selection": self.config.alpha, "section": 1 - self.config.alpha}

    @torch.no_grad()
    def score(self, model: nn.Module, papers: Sequence[Paper]) -> list[np.ndarray]:
        """For each paper, each sentence's probability of being in the oracle's summary."""
        device = next(model.parameters()).device
        scores = []
        for paper in papers:
            inputs = {name: value.to(device) for name, value in self.packer.pack([self._pieces(paper)]).items()}
            selection, _ = cast(Extractor, model).logits(**inputs)
            scores.append(selection[0].double().sigmoid().cpu().numpy())
        return scores

    def summarize(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[Summary]:
        return [
            select(
                paper,
                np.argsort(-scores, kind="stable").tolist(),
                budget,
                sentence_words=(self.config.min_sentence_words, self.config.max_sentence_words),
                block_trigrams=self.config.block_trigrams,
            )
            for paper, scores in zip(papers, self.score(model, papers), strict=True)
        ]
