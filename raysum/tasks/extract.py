"""Extractive summarization, trained jointly with section prediction."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self, cast

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from raysum.config.extractor import ExtractorConfig
from raysum.models.extractor import Extractor
from raysum.paper import KINDS, ROLES, Budget, Paper, Summary
from raysum.tasks.base import Batch, Example, Limits, Setup, Task
from raysum.tasks.encoder import Encoder
from raysum.text.selection import select


class ExtractTask(Task):
    config: ExtractorConfig

    def __init__(self, config: ExtractorConfig, encoder: Encoder) -> None:
        self.config = config
        self.encoder = encoder
        self.packer = encoder.packer

    @classmethod
    def create(cls, config: ExtractorConfig, setup: Setup) -> tuple[Self, nn.Module]:
        encoder, pretrained = Encoder.create(config)
        task = cls(config, encoder)
        return task, task._model_around(pretrained)

    @classmethod
    def load(cls, config: ExtractorConfig, folder: Path) -> Self:
        return cls(config, Encoder.load(config, folder))

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    def empty_model(self) -> nn.Module:
        return self._model_around(self.encoder.empty_network())

    def _model_around(self, pretrained: nn.Module) -> Extractor:
        return Extractor(pretrained, self.config, len(ROLES if self.config.second_task == "roles" else KINDS))

    def examples_key(self) -> str:
        return f"extract {self.encoder.key()} {self.config.second_task}"

    def _pieces(self, paper: Paper) -> dict[str, np.ndarray]:
        return self.encoder.pieces([sentence.text for sentence in paper.sentences])

    def examples(self, paper: Paper) -> list[Example]:
        oracle = np.array([sentence.oracle for sentence in paper.sentences], np.float32)
        kinds = np.array([KINDS.index(section.kind) for section in paper.body for _ in section.sentences], np.int8)
        if self.config.second_task == "roles":
            kinds = np.array([ROLES.index(str(sentence.role)) for sentence in paper.sentences], np.int8)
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
