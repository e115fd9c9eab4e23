"""A sequential sentence classifier: each sentence's role, given its neighbours."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from raysum.config.extractor import RolesConfig
from raysum.models.encoder.layers import SentenceModel
from raysum.models.encoder.pooling import pooled_sentences
from raysum.paper import ROLES

UNLABELLED = -1


class RoleLabeller(SentenceModel):
    def __init__(self, encoder: Any, config: RolesConfig) -> None:
        super().__init__(encoder, encoder.config.hidden_size, config)
        self.role_head = nn.Linear(self.size, len(ROLES))

    def logits(self, present: Tensor, **windows: Tensor) -> Tensor:
        """Each sentence's score for each role, as (passages, sentences, roles)."""
        return self.role_head(self.in_context(pooled_sentences(self.pretrained, present, **windows), present)).float()

    def forward(self, roles: Tensor, **inputs: Tensor) -> dict[str, Tensor]:
        logits = self.logits(**inputs).transpose(1, 2)
        return {"role": functional.cross_entropy(logits, roles, ignore_index=UNLABELLED, reduction="sum")}
