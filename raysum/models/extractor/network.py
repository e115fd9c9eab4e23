"""BERTSUM with a second head that predicts each sentence's section, and with optional further inputs and outputs."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from raysum.config.extractor import ExtractorConfig
from raysum.models.encoder.layers import SentenceModel
from raysum.models.encoder.pooling import pooled_sentences
from raysum.models.extractor.features import SENTENCE_FEATURES
from raysum.models.extractor.word_reader import CountHead, WordReader, Words, count_losses
from raysum.paper import KINDS, ROLES


class Prediction(NamedTuple):
    selection: Tensor
    """Logits, (papers, sentences)."""
    section: Tensor
    """Logits, (papers, sentences, labels)."""
    counts: Tensor | None
    """See `CountHead`."""


class Extractor(SentenceModel):
    """A sentence's vector is the sum of what the encoder, the word reader and the features make of it.

    The sentence layers then see all of a paper's vectors together.
    """

    def __init__(self, config: ExtractorConfig, encoder: Any, lexicon: tuple[int, int] | None) -> None:
        super().__init__(encoder, config.width if encoder is None else encoder.config.hidden_size, config)
        size = self.size
        self.selection_head = nn.Linear(size, 1)
        self.section_head = nn.Linear(size, len(ROLES if config.second_task == "roles" else KINDS))
        self.feature_input = None
        if config.features:
            self.feature_input = nn.Sequential(nn.Linear(SENTENCE_FEATURES, size), nn.ReLU(), nn.Linear(size, size))
        self.word_reader = WordReader(lexicon, config.word_width, size, config.word_dropout) if lexicon else None
        self.count_head = CountHead(config.word_width, size) if config.count_weight else None

    def predict(self, present: Tensor, features: Tensor | None = None, **inputs: Tensor) -> Prediction:
        """`present` is (papers, sentences). The other inputs are the word reader's and the encoder's."""
        vectors = present.new_zeros(*present.shape, self.size, dtype=torch.float32)
        if self.feature_input is not None and features is not None:
            vectors = vectors + self.feature_input(features.to(self.norm.weight.dtype))
        if self.word_reader is not None:
            words = Words(*map(inputs.pop, Words._fields))
            sentences, reading = self.word_reader(words)
            vectors = vectors.flatten(0, 1).index_add(0, words.cells, sentences.float()).view_as(vectors)
        if self.pretrained is not None:
            vectors = vectors + pooled_sentences(self.pretrained, present, **inputs)
        vectors = self.in_context(vectors, present)
        counts = None
        if self.count_head is not None:
            counts = self.count_head(words, reading, vectors.flatten(0, 1).index_select(0, words.cells))
        return Prediction(self.selection_head(vectors).squeeze(-1).float(), self.section_head(vectors).float(), counts)

    def forward(
        self, oracle: Tensor, labels: Tensor, present: Tensor, counts: Tensor | None = None, **inputs: Tensor
    ) -> dict[str, Tensor]:
        """The sum of each loss term.

        `oracle` holds each sentence's target, from 0 to 1. `counts` says how often the abstract uses each gram. It is
        negative for the grams that only mark a sentence's end, which are left out of the loss.
        """
        found = self.predict(present, **inputs)
        selection = functional.binary_cross_entropy_with_logits(found.selection, oracle, reduction="none")
        section = functional.cross_entropy(found.section.transpose(1, 2), labels, reduction="none")
        sums = {"selection": (selection * present).sum(), "section": (section * present).sum()}
        if found.counts is not None and counts is not None:
            sums["counts"] = (count_losses(found.counts, counts.clamp(min=0).float()) * (counts >= 0)).sum()
        return sums
