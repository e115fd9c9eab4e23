"""A model: it learns a weight for each word, and picks the sentences whose words weigh most."""

import re
import zlib
from collections.abc import Sequence

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from raysum import Paper, Summary
from raysum.extend import Batch, Budget, Example, Limits, ModelConfig, Task, select

PADDING = 0


class CueWordsConfig(ModelConfig):
    buckets: PositiveInt = 4096
    """Words are hashed into this many weights, so there is no vocabulary to save."""


class CueWords(nn.Module):
    def __init__(self, buckets: int) -> None:
        super().__init__()
        self.weights = nn.Embedding.from_pretrained(torch.zeros(buckets + 1, 1), freeze=False, padding_idx=PADDING)

    def scores(self, words: Tensor) -> Tensor:
        return self.weights(words).sum(dim=(1, 2)).float()

    def forward(self, words: Tensor, picked: Tensor) -> dict[str, Tensor]:
        # This is a sum and not a mean, because raysum divides it by the count over all workers.
        return {"picked": nn.functional.binary_cross_entropy_with_logits(self.scores(words), picked, reduction="sum")}


class CueWordsTask(Task):
    Config = CueWordsConfig

    def empty_model(self) -> CueWords:
        return CueWords(self.config.buckets)

    def examples(self, paper: Paper) -> list[Example]:
        return [
            {"words": self._words(sentence.text), "picked": np.array([sentence.oracle], np.float32)}
            for sentence in paper.sentences
        ]

    def collate(self, examples: Sequence[Example], limits: Limits | None) -> Batch:
        words = _padded([example["words"] for example in examples])
        picked = torch.tensor([example["picked"].item() for example in examples])
        return Batch({"words": words, "picked": picked}, {"picked": len(examples)}, int(words.count_nonzero()))

    def loss_weights(self) -> dict[str, float]:
        return {"picked": 1.0}

    @torch.no_grad()
    def summarize(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[Summary]:
        assert isinstance(model, CueWords)
        summaries = []
        for paper in papers:
            words = _padded([self._words(sentence.text) for sentence in paper.sentences])
            scores = model.scores(words.to(model.weights.weight.device))
            summaries.append(select(paper, scores.argsort(descending=True, stable=True).tolist(), budget))
        return summaries

    def _words(self, text: str) -> np.ndarray:
        # Python's own hash differs from one process to the next, and the workers must agree.
        hashes = [zlib.crc32(word.encode()) for word in re.findall(r"\w+|\S", text.lower())]
        return 1 + np.array(hashes, np.int64) % self.config.buckets


def _padded(rows: Sequence[np.ndarray]) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=PADDING)
