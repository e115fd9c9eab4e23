"""All that differs between plain DDP and DeepSpeed."""

import torch
from torch import nn

from raysum.config.training import TrainConfig
from raysum.training.engines.base import Engine
from raysum.training.ranks import Ranks


def start_engine(model: nn.Module, config: TrainConfig, ranks: Ranks) -> Engine:
    precision = config.precision
    if precision == "auto":
        fast = ranks.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        precision = "bf16" if fast else "fp32"
    if config.engine == "ddp":
        from raysum.training.engines.ddp import DdpEngine

        return DdpEngine(model, config, ranks, precision)
    from raysum.training.engines.zero import DeepSpeedEngine

    return DeepSpeedEngine(model, config, ranks, precision)
