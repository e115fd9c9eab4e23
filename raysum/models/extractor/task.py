"""Extractive summarization, trained jointly with section prediction."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from raysum.config.extractor import ExtractorConfig
from raysum.config.model import Limits
from raysum.models.extractor.features import SENTENCE_FEATURES, sentence_features, sentence_kinds
from raysum.models.extractor.lexicon import Lexicon
from raysum.models.extractor.network import Extractor
from raysum.models.extractor.picking import Judgement, pick
from raysum.models.extractor.word_inputs import pack_words, word_arrays, words_then_pairs
from raysum.models.task import Batch, Example, Setup, Task, WithScores
from raysum.paper import ROLES, Budget, Paper, Summary
from raysum.text.ngrams import NGrams

if TYPE_CHECKING:
    from raysum.models.encoder.pretrained import Encoder

# Users' files often lack a title or headings, so training hides them in these shares of the papers.
_WITHOUT_TITLE = 0.12
_WITHOUT_HEADINGS = 0.06


def _encoder_class() -> "type[Encoder]":
    # transformers takes seconds to import, and the built-in model doesn't need it.
    from raysum.models.encoder.pretrained import Encoder

    return Encoder


def _sometimes_stripped(paper: Paper) -> Paper:
    draw = random.Random(paper.id)
    if draw.random() < _WITHOUT_TITLE:
        paper = replace(paper, title="")
    if draw.random() < _WITHOUT_HEADINGS:
        whole = replace(paper.body[0], heading="", kind="other", parents=(), sentences=tuple(paper.sentences))
        paper = replace(paper, body=(whole,))
    return paper


class ExtractTask(Task):
    Config = ExtractorConfig
    config: ExtractorConfig

    def __init__(self, config: ExtractorConfig, encoder: "Encoder | None", lexicon: Lexicon | None) -> None:
        self.config = config
        self.encoder = encoder
        self.lexicon = lexicon

    @classmethod
    def create(cls, config: ExtractorConfig, setup: Setup) -> tuple[Self, nn.Module]:
        encoder, pretrained = (None, None) if config.encoder is None else _encoder_class().create(config)
        lexicon = Lexicon.build(setup.papers) if config.word_width else None
        return cls(config, encoder, lexicon), Extractor(config, pretrained, lexicon.sizes if lexicon else None)

    @classmethod
    def load(cls, config: ExtractorConfig, folder: Path) -> Self:
        encoder = None if config.encoder is None else _encoder_class().load(config, folder)
        return cls(config, encoder, Lexicon.load(folder) if config.word_width else None)

    def save(self, folder: Path) -> None:
        for part in (self.encoder, self.lexicon):
            if part:
                part.save(folder)

    def empty_model(self) -> nn.Module:
        pretrained = self.encoder.empty_network() if self.encoder else None
        return Extractor(self.config, pretrained, self.lexicon.sizes if self.lexicon else None)

    def examples_key(self) -> str:
        config = self.config
        parts = [part.key() for part in (self.encoder, self.lexicon) if part]
        return f"extract {parts} {config.second_task} {config.targets} {config.features}"

    def _inputs(self, paper: Paper, grams: NGrams | None) -> dict[str, np.ndarray]:
        arrays = self.encoder.pieces([sentence.text for sentence in paper.sentences]) if self.encoder else {}
        if grams and self.config.features:
            arrays["features"] = sentence_features(paper, grams).ravel().astype(np.float16)
        if grams and self.lexicon:
            arrays |= word_arrays(paper, grams, self.lexicon)
        return arrays

    def _grams(self, paper: Paper) -> NGrams | None:
        """The paper's words and word pairs, or None if no option in the config needs them."""
        config = self.config
        if config.features or config.word_width or config.targets == "overlap" or config.selection != "top":
            return NGrams([sentence.text for sentence in paper.sentences])
        return None

    def examples(self, paper: Paper) -> list[Example]:
        grams = self._grams(paper)
        example = self._inputs(_sometimes_stripped(paper), grams)
        labels = sentence_kinds(paper)
        if self.config.second_task == "roles":
            labels = np.array([ROLES.index(str(sentence.role)) for sentence in paper.sentences])
        targets = np.array([sentence.oracle for sentence in paper.sentences])
        if grams:
            counts = grams.counts_in(paper.reference)
            if self.config.targets == "overlap":
                targets = grams.mean_over_pairs(counts > 0)
            if self.lexicon:
                example["counts"] = np.where(grams.is_real, counts.clip(max=1000), -1).astype(np.int16)
        return [example | {"oracle": targets.astype(np.float32), "labels": labels.astype(np.int8)}]

    def example_size(self, example: Example) -> int:
        return len(example[next(name for name in ("tokens", "words", "oracle") if name in example)])

    def _pack(self, papers: Sequence[Example], sentences: Sequence[int]) -> dict[str, Tensor]:
        inputs = self.encoder.packer.pack(papers) if self.encoder else {}
        inputs["present"] = torch.arange(max(sentences)) < torch.tensor(sentences)[:, None]
        if self.config.features:
            inputs["features"] = _padded([p["features"].reshape(-1, SENTENCE_FEATURES) for p in papers], torch.float32)
        return inputs | pack_words(papers) if self.lexicon else inputs

    def collate(self, examples: Sequence[Example], limits: Limits | None) -> Batch:
        sentences = [len(example["oracle"]) for example in examples]
        inputs = self._pack(examples, sentences)
        for name, dtype in (("oracle", torch.float32), ("labels", torch.int64)):
            inputs[name] = _padded([example[name] for example in examples], dtype)
        counts = {"selection": sum(sentences), "section": sum(sentences)}
        if self.config.count_weight:
            inputs["counts"] = words_then_pairs(examples, "counts", np.int64).flatten()
            counts["counts"] = int((inputs["counts"] >= 0).sum())
        return Batch(inputs, counts, sum(map(self.example_size, examples)))

    def loss_weights(self) -> dict[str, float]:
        weights = {"selection": self.config.alpha, "section": 1 - self.config.alpha}
        return weights | {"counts": self.config.count_weight} if self.config.count_weight else weights

    @torch.no_grad()
    def judge(self, model: nn.Module, paper: Paper) -> Judgement:
        device = next(model.parameters()).device
        grams = self._grams(paper)
        inputs = self._pack([self._inputs(paper, grams)], [len(paper.sentences)])
        found = cast(Extractor, model).predict(**{name: value.to(device) for name, value in inputs.items()})
        counts = None if found.counts is None else found.counts.cpu().numpy()
        return Judgement(found.selection[0].double().sigmoid().cpu().numpy(), grams, counts)

    def score(self, model: nn.Module, papers: Sequence[Paper]) -> list[np.ndarray]:
        """For each paper, each sentence's predicted target."""
        return [self.judge(model, paper).scores for paper in papers]

    def summarize(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[Summary]:
        return [summary for summary, _ in self.summarize_with_scores(model, papers, budget)]

    def summarize_with_scores(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[WithScores]:
        judged = ((paper, self.judge(model, paper)) for paper in papers)
        return [(pick(paper, found, budget, self.config), found.scores) for paper, found in judged]


def _padded(rows: Sequence[np.ndarray], dtype: torch.dtype) -> Tensor:
    return pad_sequence([torch.tensor(row, dtype=dtype) for row in rows], batch_first=True)
