"""SUSIE (Gidiotis and Tsoumakas, 2019) as a task: one example a section, or one a paper for the flat baseline."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from torch import nn

from raysum.config.model import Limits
from raysum.config.susie import SusieConfig
from raysum.errors import UsageError
from raysum.models.susie import start
from raysum.models.susie.budget import decoding_lengths
from raysum.models.susie.codec import WHOLE_PAPER, Codec, Unlisted
from raysum.models.susie.compose import Draft, compose
from raysum.models.susie.decoding import Request, decode
from raysum.models.susie.networks.padding import training_inputs
from raysum.models.susie.passage import Passage, best, joined, leading, share
from raysum.models.susie.ranker import Ranker
from raysum.models.task import Batch, Example, Setup, Task
from raysum.paper import KINDS, Budget, Paper, Summary
from raysum.text.pairing import body_parts, pair_sections

_KINDS = (*KINDS, WHOLE_PAPER)


class _Part(NamedTuple):
    """A part of a summary, waiting to be written."""

    kind: str
    request: Request
    unlisted: Unlisted


class SusieTask(Task):
    Config = SusieConfig
    config: SusieConfig

    def __init__(self, config: SusieConfig, codec: Codec, ranker: Ranker | None) -> None:
        codec.check_lengths(config)
        self.config, self.codec, self._ranker = config, codec, ranker
        self.examples_device = "cpu" if ranker else None
        self._frames = {kind: [np.array(ids, dtype=np.int32) for ids in codec.frame(kind)] for kind in _KINDS}

    @classmethod
    def create(cls, config: SusieConfig, setup: Setup) -> tuple[Self, nn.Module]:
        ranker = Ranker.open(config.extractor, setup) if config.extractor else None
        if config.init_from:
            earlier, trained = setup.open_model(config.init_from)
            if not isinstance(earlier, SusieTask):
                raise UsageError(f"model.init_from: {config.init_from} isn't a SUSIE model")
            codec, model = earlier.codec, start.continued(config, earlier.config, earlier.codec, trained)
        else:
            codec, model = start.fresh(config, setup)
        return cls(config, codec, ranker), model.train()

    @classmethod
    def load(cls, config: SusieConfig, folder: Path) -> Self:
        return cls(config, start.load_codec(config, folder), Ranker.load(folder) if config.extractor else None)

    def save(self, folder: Path) -> None:
        self.codec.save(folder)
        if self._ranker:
            self._ranker.save(folder)

    def empty_model(self) -> nn.Module:
        return self.codec.empty_model(self.config)

    def examples_key(self) -> str:
        settings = self.config.model_dump_json(include={"task", "flat", "pairing", "source_length", "target_length"})
        ranker = self._ranker.fingerprint() if self._ranker else ""
        return hashlib.sha256(f"{settings}{self.codec.fingerprint()}{ranker}".encode()).hexdigest()

    def examples(self, paper: Paper) -> list[Example]:
        pairs = pair_sections(paper, self.config.pairing)
        if not pairs:
            return []
        scores = self._ranker.score([paper], self.examples_device or "cpu")[0] if self._ranker else None
        examples: list[Example] = []
        for group in [pairs] if self.config.flat else [[pair] for pair in pairs]:
            unlisted: Unlisted = {}
            source = self._source(paper, [pair.source for pair in group], scores, unlisted)
            limit = share(self.config.target_length, len(group))
            target = joined([leading(self.codec, p.target, limit, unlisted, end=p is group[-1]) for p in group])
            kind = WHOLE_PAPER if self.config.flat else group[0].kind
            examples.append(
                {
                    "source": source.ids,
                    "source_ranks": source.ranks,
                    "target": target.ids,
                    "target_ranks": target.ranks,
                    "kind": np.array([_KINDS.index(kind)], dtype=np.int32),
                    "sections": np.array([len(group)], dtype=np.int32),
                }
            )
        return examples

    def example_size(self, example: Example) -> int:
        return len(example["source"]) + len(example["target"])

    def collate(self, examples: Sequence[Example], limits: Limits | None) -> Batch:
        limits = limits or self.config.full_lengths
        sources, targets = [], []
        for example in examples:
            sections = int(example["sections"][0])
            source = Passage(example["source"], example["source_ranks"]).cut(share(limits.source, sections))
            sources.append(self._framed(_KINDS[example["kind"][0]], source))
            targets.append(Passage(example["target"], example["target_ranks"]).cut(share(limits.target, sections)))
        written = sum(map(len, targets))
        counts = dict.fromkeys(self.loss_weights(), written)
        return Batch(training_inputs(sources, targets), counts, tokens=written + sum(map(len, sources)))

    def loss_weights(self) -> dict[str, float]:
        coverage = {"coverage": self.config.coverage_weight} if self.config.architecture == "coverage" else {}
        return {"tokens": 1.0} | coverage

    def summarize(self, model: nn.Module, papers: Sequence[Paper], budget: Budget) -> list[Summary]:
        device = next(model.parameters()).device
        scores = self._ranker.score(papers, device) if self._ranker else [None] * len(papers)
        found = [body_parts(paper, self.config.pairing) for paper in papers]
        plans = [
            self._plan(paper, sections or self._by_position(paper), paper_scores, budget)
            for paper, sections, paper_scores in zip(papers, found, scores, strict=True)
        ]
        requests = [part.request for plan in plans for part in plan]
        written = iter(decode(model, self.codec, requests, self.config.decoding))
        summaries = []
        for paper, sections, plan in zip(papers, found, plans, strict=True):
            drafts = [
                Draft(part.kind, self.codec.decode(hypothesis.tokens, part.unlisted), hypothesis.ended)
                for part, hypothesis in zip(plan, written, strict=False)
            ]
            summaries.append(compose(paper, drafts, budget, recognised=bool(sections), flat=self.config.flat))
        return summaries

    def _by_position(self, paper: Paper) -> dict[str, list[int]]:
        """For a paper without recognisable sections: equal stretches of it, read as the usual sections in order."""
        kinds = self.config.pairing.sections
        stretches = np.array_split(np.arange(len(paper.sentences)), len(kinds))
        return {kind: stretch.tolist() for kind, stretch in zip(kinds, stretches, strict=True) if len(stretch)}

    def _plan(
        self, paper: Paper, sections: dict[str, list[int]], scores: np.ndarray | None, budget: Budget
    ) -> list[_Part]:
        groups = {kind: [indices] for kind, indices in sections.items()}
        if self.config.flat and sections:
            groups = {WHOLE_PAPER: list(sections.values())}
        parts = []
        for kind, group in groups.items():
            unlisted: Unlisted = {}
            source = self._source(paper, group, scores, unlisted).ids
            tokens_per_word = len(source) / max(1, len(self.codec.decode(source.tolist(), unlisted).split()))
            lengths = decoding_lengths(self.config, budget, kind, list(groups), tokens_per_word, len(source))
            parts.append(_Part(kind, Request(self._framed(kind, source), *lengths), unlisted))
        return parts

    def _source(
        self, paper: Paper, sections: Sequence[list[int]], scores: np.ndarray | None, unlisted: Unlisted
    ) -> Passage:
        sentences = paper.sentences
        limit = share(self.config.source_length, len(sections))
        passages = []
        for indices in sections:
            texts = [sentences[index].text for index in indices]
            if scores is None:
                passages.append(leading(self.codec, texts, limit, unlisted))
            else:
                passages.append(best(self.codec, texts, scores[indices], limit, unlisted))
        return joined(passages)

    def _framed(self, kind: str, source: np.ndarray) -> np.ndarray:
        before, after = self._frames[kind]
        return np.concatenate([before, source, after])
