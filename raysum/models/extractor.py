"""BERTSUM with a second head that predicts each sentence's section."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from raysum.config.extractor import ExtractorConfig
from raysum.models.sentences import SentenceModel
from raysum.models.windows import pooled_sentences


class Extractor(SentenceModel):
    """The encoder reads a paper window by window; the sentence layers then see all its sentences together."""

    def __init__(self, encoder: Any, config: ExtractorConfig, section_labels: int) -> None:
        super().__init__(encoder, encoder.config.hidden_size, config)
        self.selection_head = nn.Linear(self.size, 1)
        self.section_head = nn.Linear(self.size, section_labels)

    def logits(self, present: Tensor, **windows: Tensor) -> tuple[Tensor, Tensor]:
        """Selection logits (papers, sentences) and section logits (papers, sentences, labels)."""
        vectors = self.in_context(pooled_sentences(self.pretrained, present, **windows), present)
        return self.selection_head(vectors).squeeze(-1).float(), self.section_head(vectors).float()

    def forward(self, oracle: Tensor, kinds: Tensor, present: Tensor, **windows: Tensor) -> dict[str, Tensor]:
        selection, section = self.logits(present=present, **windows)
        selection_loss = functional.binary_cross_entropy_with_logits(selection, oracle, reduction="none")
        section_loss = functional.cross_entropy(section.transpose(1, 2), kinds, reduction="none")
        return {"selection": (selection_loss * present).sum(), "section": (section_loss * present).sum()}
