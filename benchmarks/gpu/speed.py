"""The table of speed, memory and model-FLOPs utilisation."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from benchmarks.gpu import inputs
from benchmarks.gpu.process import Run
from benchmarks.gpu.runs import config_of
from benchmarks.gpu.sides import BARE_LOOP, SIDES, model_sizes
from raysum.config.training import TrainConfig


@dataclass(frozen=True)
class Workload:
    name: str
    sizes: Mapping[str, Any]
    """The Hugging Face config."""
    model: Mapping[str, Any]
    """The `model` block, but for the pretrained model's folder."""
    batch_size: int
    lengths: inputs.Lengths
    warm_up: int
    steps: int
    """In all, and a multiple of `warm_up`."""

    def config(self, run: Run, folder: Path, precision: str) -> TrainConfig:
        """Writes the corpus, with enough papers for one pass, and the model."""
        is_susie = self.model["task"] == "susie"
        papers = -(-self.steps * self.batch_size // (4 if is_susie else 1))
        pretrained = run(inputs.write_pretrained, folder / "pretrained", self.sizes)
        settings = {
            "corpus": run(inputs.write_corpus, folder, papers, self.lengths),
            "output": str(folder / "run"),
            "model": {**self.model, "pretrained" if is_susie else "encoder": pretrained},
            "max_steps": self.steps,
            "batch_size": self.batch_size,
            "precision": precision,
            "optimizer": {"lr": 2e-5, "schedule": "constant"},
            "tracking.every": self.warm_up,
            "validation.every": self.steps,
            "checkpoint.every": self.steps,
        }
        return config_of(settings)


_EXTRACT = {"task": "extract"}
_SUSIE = {"task": "susie", "architecture": "pretrained"}
_BART = _SUSIE | {"source_length": 1000, "target_length": 200}
_SMALL_BERT = _EXTRACT | {"window": 48, "layers": 1, "heads": 2, "feed_forward": 64, "dropout": 0.0}
_SMALL_BART = _SUSIE | {"source_length": 32, "target_length": 16, "dropout": 0.0}
_SHORT_DECODING = {"decoding": {"beams": 2, "min_length": 2, "max_length": 8}}

FULL = {
    "bert": Workload("BERT-base", inputs.BERT_BASE, _EXTRACT, 4, inputs.REAL_LENGTHS, 10, 100),
    "bart": Workload("BART-large", inputs.BART_LARGE, _BART, 8, inputs.REAL_LENGTHS, 10, 100),
}
SMALL = {
    "bert": Workload("A toy BERT", inputs.SMALL_BERT, _SMALL_BERT, 2, inputs.SHORT_LENGTHS, 2, 6),
    "bart": Workload("A toy BART", inputs.SMALL_BART, _SMALL_BART | _SHORT_DECODING, 4, inputs.SHORT_LENGTHS, 2, 6),
}


def table(run: Run, name: str, config: TrainConfig, peak_flops: float) -> Iterator[str]:
    """Markdown, a line at a time. Peak memory is right only if `run` gives each call a new process."""
    parameters, flops_per_token = run(model_sizes, config)
    yield (
        f"{name}: {parameters / 1e6:,.1f} million parameters, batches of {config.batch_size}, {config.precision}, "
        f"{flops_per_token / 1e9:.3g} GFLOP a token\n"
    )
    yield "| Loop | Tokens a second | Of the bare loop's | Peak memory, GiB | MFU | Loss |"
    yield "|---|---|---|---|---|---|"
    bare = None
    for side, measure in SIDES.items():
        try:
            found = run(measure, config)
        except torch.OutOfMemoryError:
            yield f"| {side} | Out of memory: try a lower --batch-size | | | | |"
            continue
        finally:
            shutil.rmtree(config.output, ignore_errors=True)
        speed = found.tokens_per_second
        bare = speed if side == BARE_LOOP else bare
        share = f"{speed / bare:.0%}" if bare else ""
        memory = "" if found.peak_bytes is None else f"{found.peak_bytes / 2**30:.2f}"
        utilisation = speed * flops_per_token / peak_flops
        yield f"| {side} | {speed:,.0f} | {share} | {memory} | {utilisation:.1%} | {found.loss:.3f} |"
