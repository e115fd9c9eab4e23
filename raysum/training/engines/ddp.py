"""Plain DistributedDataParallel, with autocast for half precision."""

from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from raysum.config.training import TrainConfig
from raysum.training.engines.base import Engine, Objective
from raysum.training.engines.optimizer import build_optimizer
from raysum.training.ranks import Ranks


class DdpEngine(Engine):
    def __init__(self, model: nn.Module, config: TrainConfig, ranks: Ranks) -> None:
        super().__init__(model, config, ranks)
        # No buffer of our models changes, so there is no need to send them at every step.
        buffers: Any = {"forward_sync_buffers" if torch.__version__ >= "2.13" else "broadcast_buffers": False}
        self.model = DistributedDataParallel(model, gradient_as_bucket_view=True, **buffers)
        self.optimizer = build_optimizer(model, config.optimizer)
        self.clip = config.optimizer.clip
        self.half = {"bf16": torch.bfloat16, "fp16": torch.float16}.get(self.precision)
        self.scaler = torch.amp.GradScaler(ranks.device.type, enabled=self.precision == "fp16")

    def accumulate(self, inputs: dict[str, Tensor], objective: Objective, last: bool) -> dict[str, Tensor]:
        with nullcontext() if last else self.model.no_sync():
            with torch.autocast(self.ranks.device.type, self.half, enabled=self.half is not None):
                sums = self.model(**inputs)
            # DDP averages gradients over ranks, and we want their sum.
            self.scaler.scale(objective(sums) * self.ranks.count).backward()
        if last:
            self.scaler.unscale_(self.optimizer)
            if self.clip:
                nn.utils.clip_grad_norm_(self.parameters.values(), self.clip)
            self.scaler.step(self.optimizer)
            self.scaler.update()
            self.optimizer.zero_grad()
        return sums

    def _loss_scaler(self) -> dict[str, Any]:
        return {"ddp": self.scaler.state_dict()}

    def _restore_loss_scaler(self, state: dict[str, Any]) -> None:
        if state.get("ddp"):
            self.scaler.load_state_dict(state["ddp"])
