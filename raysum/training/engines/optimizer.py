"""The optimizer and its learning rate, which is a function of the step and so needs no state."""

import math

import torch
from torch import nn, optim

from raysum.config.training import OptimizerConfig

# Each optimizer keeps these tensors, its slots, for every parameter.
SLOTS = {"adamw": ("exp_avg", "exp_avg_sq"), "adam": ("exp_avg", "exp_avg_sq"), "adagrad": ("sum",)}


def build_optimizer(model: nn.Module, config: OptimizerConfig) -> optim.Optimizer:
    by_rate: dict[float, list[nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            rate = config.pretrained_lr if config.pretrained_lr and name.startswith("pretrained.") else config.lr
            by_rate.setdefault(rate, []).append(parameter)
    groups = [{"params": parameters, "lr": rate, "peak_lr": rate} for rate, parameters in by_rate.items()]
    if config.name == "adagrad":
        return optim.Adagrad(
            groups,
            weight_decay=config.weight_decay,
            initial_accumulator_value=config.initial_accumulator,
            # Before torch 2.13, Adagrad is fused only on a CPU.
            fused=torch.__version__ >= "2.13" or next(model.parameters()).is_cpu,
        )
    kind = optim.AdamW if config.name == "adamw" else optim.Adam
    return kind(groups, weight_decay=config.weight_decay, fused=True)


def rate_factor(config: OptimizerConfig, step: int, max_steps: int) -> float:
    """The share of the peak rate at the step numbered from 1."""
    if step <= config.warmup_steps:
        return step / config.warmup_steps
    if config.schedule == "noam":
        return math.sqrt(max(config.warmup_steps, 1) / step)
    if config.schedule == "linear":
        return (max_steps - step + 1) / (max_steps - config.warmup_steps)
    return 1.0
