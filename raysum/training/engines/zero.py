"""DeepSpeed, at any ZeRO stage."""

import logging
import os
from typing import Any

import pydantic
from torch import Tensor, nn

from raysum.config.loading import with_overrides
from raysum.config.training import TrainConfig
from raysum.errors import UsageError
from raysum.logs import gather_libraries
from raysum.training.engines import deepspeed_private as private
from raysum.training.engines.base import WEIGHTS, Engine, Key, Objective
from raysum.training.engines.optimizer import build_optimizer
from raysum.training.ranks import Ranks

# ZeRO 3 leaves parameters with fewer elements whole on every rank.
SMALL_PARAMETER = 100_000
# Gradients are exchanged through buffers (buckets). While one is sent the next is filled, so a model should fill many.
BUCKET = 25_000_000


def deepspeed_settings(config: TrainConfig, precision: str, weights: int, on_gpu: bool) -> dict[str, Any]:
    # A CPU overlaps nothing and has no link to keep busy, so there a large bucket would only cost memory.
    bucket = min(weights + 1024, BUCKET if on_gpu else BUCKET // 5) // 8 * 8
    zero: dict[str, Any] = {
        "stage": config.deepspeed.zero_stage,
        "reduce_bucket_size": bucket,
        "allgather_bucket_size": bucket,
        "overlap_comm": on_gpu and config.deepspeed.zero_stage >= 2,
        "stage3_param_persistence_threshold": SMALL_PARAMETER,
        # By default ZeRO 3 keeps a billion weights gathered and updates as many at once, which is all of most models.
        "stage3_prefetch_bucket_size": bucket,
        "stage3_max_live_parameters": 2 * bucket,
        "stage3_max_reuse_distance": bucket,
        "sub_group_size": bucket,
    }
    if config.deepspeed.offload != "none":
        zero["offload_optimizer"] = {"device": "cpu", "pin_memory": on_gpu}
    if config.deepspeed.offload == "all":
        zero["offload_param"] = {"device": "cpu", "pin_memory": on_gpu}
    ours = {
        # Our sampler decides the real batches, and how many micro-batches make each step.
        "train_micro_batch_size_per_gpu": 1,
        "managed_gradient_accumulation": False,
        "gradient_clipping": config.optimizer.clip,
        "bf16": {"enabled": precision == "bf16"},
        "fp16": {"enabled": precision == "fp16"},
        "zero_optimization": zero,
        # This timer would make the host wait for the GPU twice a micro-batch.
        "timers": {"throughput": {"enabled": False}},
        # We keep torch's optimizers, because DeepSpeed's own would need a compiler on every worker.
        "zero_force_ds_cpu_optimizer": False,
        "zero_allow_untested_optimizer": True,
    }
    return with_overrides(ours, config.deepspeed.own_settings)


def _import_deepspeed(on_gpu: bool) -> Any:
    os.environ["DS_ACCELERATOR"] = "cuda" if on_gpu else "cpu"
    import deepspeed

    deepspeed.utils.logger.setLevel(logging.ERROR)
    gather_libraries()
    if not on_gpu:
        private.prepare_for_cpu(deepspeed)
    return deepspeed


class DeepSpeedEngine(Engine):
    def __init__(self, model: nn.Module, config: TrainConfig, ranks: Ranks) -> None:
        super().__init__(model, config, ranks)
        on_gpu = ranks.device.type == "cuda"
        self._deepspeed = _import_deepspeed(on_gpu)
        self._stage = config.deepspeed.zero_stage
        settings = deepspeed_settings(config, self.precision, sum(s.numel() for s in self.shapes.values()), on_gpu)
        try:
            self.engine, self._wrapper, _, _ = self._deepspeed.initialize(
                model=model, optimizer=build_optimizer(model, config.optimizer), config=settings
            )
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            raise UsageError(f"deepspeed.config: DeepSpeed refuses {key or error.title}: {fault['msg']}") from None
        self.optimizer = private.inner_optimizer(self._wrapper)
        if self._stage == 3:
            self.most_gathered = settings["zero_optimization"]["stage3_max_live_parameters"]
            if self.precision == "fp32" and config.deepspeed.offload == "none":
                private.share_master_weights(self._wrapper)
        self._slots_are_linked = self._stage not in (1, 2)
        self._twins = private.float32_twins(self._wrapper) if not self._stage and self.precision != "fp32" else {}

    def accumulate(self, inputs: dict[str, Tensor], objective: Objective, last: bool) -> dict[str, Tensor]:
        sums = self.engine(**inputs)
        # DeepSpeed averages gradients over ranks, and we want their sum.
        self.engine.backward(objective(sums) * self.ranks.count)
        if last:
            self.engine.step()
            if not self._slots_are_linked and self.engine.was_step_applied():
                private.link_slots(self._deepspeed, self._wrapper)
                self._slots_are_linked = True
        return sums

    def is_sharded(self, slot: str) -> bool:
        # Below stage 3 every rank has whole weights, but they are float32 only if the run is.
        return self._stage == 3 or (self._stage > 0 and (slot != WEIGHTS or self.precision != "fp32"))

    def whole(self, key: Key) -> Tensor:
        parameter = self.parameters[key.parameter]
        if not self.is_sharded(key.slot):
            return self._tensor(self._twins.get(parameter, parameter), key.slot)
        if key.slot == WEIGHTS:
            return self._deepspeed.utils.safe_get_full_fp32_param(parameter)
        return self._deepspeed.utils.safe_get_full_optimizer_state(parameter, key.slot)

    def _write(self, key: Key, value: Tensor) -> None:
        utils, parameter = self._deepspeed.utils, self.parameters[key.parameter]
        set_weights, set_slot = utils.safe_set_full_fp32_param, utils.safe_set_full_optimizer_state
        if self._stage == 3:
            # ZeRO 3 pads a parameter to a multiple of the ranks, and its setter for whole values forgets that.
            padded = nn.functional.pad(value.flatten(), (0, -value.numel() % self.ranks.count))
            value = padded.view(self.ranks.count, -1)[self.ranks.rank]
            set_weights, set_slot = utils.safe_set_local_fp32_param, utils.safe_set_local_optimizer_state
        if not self._stage:
            super()._write(key, value)
        elif key.slot == WEIGHTS:
            set_weights(parameter, value)
        else:
            set_slot(parameter, value, key.slot)

    def _loss_scaler(self) -> dict[str, Any]:
        return {"deepspeed": private.loss_scale(self._wrapper) if self.precision == "fp16" else {}}

    def _restore_loss_scaler(self, state: dict[str, Any]) -> None:
        if self.precision == "fp16":
            private.set_loss_scale(self._wrapper, state.get("deepspeed", {}))
