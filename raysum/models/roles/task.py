"""Sentence roles: learned from abstracts, and given to the sentences of a paper's body."""

import operator
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self, cast

import numpy as np
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from raysum.config.extractor import RolesConfig
from raysum.config.model import Limits
from raysum.errors import UsageError
from raysum.models.encoder.pretrained import Encoder
from raysum.models.roles.network import UNLABELLED, RoleLabeller
from raysum.models.task import Batch, Example, Measured, Setup, Task
from raysum.paper import ROLES, Budget, Paper, Summary
from raysum.text.abstract_roles import abstract_roles

_PASSAGES_AT_ONCE = 64


class RolesTask(Task):
    Config = RolesConfig
    config: RolesConfig

    def __init__(self, config: RolesConfig, encoder: Encoder) -> None:
        self.config = config
        self.encoder = encoder

    @classmethod
    def create(cls, config: RolesConfig, setup: Setup) -> tuple[Self, nn.Module]:
        encoder, pretrained = Encoder.create(config)
        return cls(config, encoder), RoleLabeller(pretrained, config)

    @classmethod
    def load(cls, config: RolesConfig, folder: Path) -> Self:
        return cls(config, Encoder.load(config, folder))

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)

    def empty_model(self) -> nn.Module:
        return RoleLabeller(self.encoder.empty_network(), self.config)

    def examples_key(self) -> str:
        return f"roles {self.encoder.key()}"

    def examples(self, paper: Paper) -> list[Example]:
        """Two examples: the whole abstract, and a random stretch of it.

        From whole abstracts alone the model would learn that every passage starts with background and ends with
        results, which doesn't hold in a paper's body.
        """
        texts = [sentence.text for part in paper.abstract for sentence in part.sentences]
        roles = np.array([ROLES.index(role) if role else UNLABELLED for role in abstract_roles(paper)], np.int8)
        stretches = [slice(None)]
        if len(texts) > 2:
            draw = random.Random(paper.id)
            length = draw.randint(1, (len(texts) + 1) // 2)
            start = draw.randint(1, len(texts) - length)
            stretches.append(slice(start, start + length))
        labelled = (stretch for stretch in stretches if (roles[stretch] != UNLABELLED).any())
        return [{**self.encoder.pieces(texts[stretch]), "roles": roles[stretch]} for stretch in labelled]

    def collate(self, examples: Sequence[Example], limits: Limits | None) -> Batch:
        labels = [torch.tensor(example["roles"], dtype=torch.int64) for example in examples]
        roles = pad_sequence(labels, batch_first=True, padding_value=UNLABELLED)
        inputs = {**self.encoder.packer.pack(examples), "roles": roles}
        return Batch(inputs, {"role": int((roles != UNLABELLED).sum())}, sum(map(self.example_size, examples)))

    def loss_weights(self) -> dict[str, float]:
        return {"role": 1.0}

    def summarize(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[Summary]:
        raise UsageError("a role labeller writes no summaries")

    @torch.no_grad()
    def label(self, model: nn.Module, passages: Sequence[Sequence[str]]) -> list[str]:
        """The role of each sentence of each passage, in one list. No passage is empty."""
        device = next(model.parameters()).device
        roles: list[str] = []
        for start in range(0, len(passages), _PASSAGES_AT_ONCE):
            pieces = [self.encoder.pieces(texts) for texts in passages[start : start + _PASSAGES_AT_ONCE]]
            inputs = {name: value.to(device) for name, value in self.encoder.packer.pack(pieces).items()}
            best = cast(RoleLabeller, model).logits(**inputs).argmax(dim=-1)[inputs["present"]]
            roles += (ROLES[index] for index in best.tolist())
        return roles

    def accuracy(self, model: nn.Module, paper: Paper) -> tuple[int, int]:
        """How many sentences of the abstract get their true role, and how many have one."""
        truth = abstract_roles(paper)
        if not any(truth):
            return 0, 0
        found = self.label(model, [[sentence.text for part in paper.abstract for sentence in part.sentences]])
        return sum(map(operator.eq, found, truth)), sum(role is not None for role in truth)

    def validate(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[Measured]:
        counts = (self.accuracy(model, paper) for paper in papers)
        return [({"right": right, "labelled": labelled}, None) for right, labelled in counts]

    def validation_scores(self, measures: Sequence[Mapping[str, float]]) -> dict[str, float]:
        right, labelled = (sum(paper[name] for paper in measures) for name in ("right", "labelled"))
        return dict.fromkeys(("accuracy", "score"), 100 * right / max(labelled, 1))

    def with_roles(self, model: nn.Module, paper: Paper) -> Paper:
        """Give each sentence of the body a role.

        The model learned from abstracts, so each section is cut into equal passages of about an abstract's length.
        """
        passages = []
        for section in filter(lambda section: section.sentences, paper.body):
            count = len(section.sentences)
            for indices in np.array_split(np.arange(count), -(-count // self.config.context)):
                passages.append([section.sentences[index].text for index in indices])
        roles = iter(self.label(model, passages))
        body = tuple(
            replace(section, sentences=tuple(replace(sentence, role=next(roles)) for sentence in section.sentences))
            for section in paper.body
        )
        return replace(paper, body=body)
