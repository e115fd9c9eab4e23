"""DeepSpeed, at any ZeRO stage."""

import logging
import os
from typing import Any

from torch import Tensor, nn

from raysum.config.training import TrainConfig
from raysum.logs import gather_libraries
from raysum.training.engines.base import WEIGHTS, Engine, Objective
from raysum.training.engines.optimizer import build_optimizer
from raysum.training.ranks import Ranks

# ZeRO 3 leaves parameters with fewer elements whole on every rank.
SMALL_PARAMETER = 100_000
_LARGEST_BUCKET = 200_000_000
_SCALER_FIELDS = ("cur_scale", "cur_iter", "last_overflow_iter", "cur_hysteresis")


def deepspeed_settings(config: TrainConfig, precision: str, weights: int, on_gpu: bool) -> dict[str, Any]:
    # Gradients are exchanged through buffers (buckets), whose default size takes gigabytes however small the model.
    bucket = min(weights + 1024, _LARGEST_BUCKET) // 8 * 8
    zero: dict[str, Any] = {
        "stage": config.deepspeed.zero_stage,
        "reduce_bucket_size": bucket,
        "allgather_bucket_size": bucket,
        "overlap_comm": on_gpu and config.deepspeed.zero_stage >= 2,
        "stage3_param_persistence_threshold": SMALL_PARAMETER,
    }
    if config.deepspeed.offload != "none":
        zero["offload_optimizer"] = {"device": "cpu", "pin_memory": on_gpu}
    if config.deepspeed.offload == "all":
        zero["offload_param"] = {"device": "cpu", "pin_memory": on_gpu}
    return {
        # DeepSpeed requires this key, but our sampler decides the real batches.
        "train_micro_batch_size_per_gpu": 1,
        "gradient_accumulation_steps": config.accumulation,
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


def _import_deepspeed(on_gpu: bool) -> Any:
    os.environ["DS_ACCELERATOR"] = "cuda" if on_gpu else "cpu"
    import deepspeed

    deepspeed.utils.logger.setLevel(logging.ERROR)
    gather_libraries()
    if not on_gpu:
        # Otherwise the first start compiles an extension for minutes, and a killed build hangs every later one.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        # DeepSpeed asks for fp16 instructions; torch computes fp16 without them too, if slowly.
        deepspeed.get_accelerator().is_fp16_supported = lambda: True
    return deepspeed


class DeepSpeedEngine(Engine):
    def __init__(self, model: nn.Module, config: TrainConfig, ranks: Ranks) -> None:
        super().__init__(model, config, ranks)
        on_gpu = ranks.device.type == "cuda"
        self.deepspeed = _import_deepspeed(on_gpu)
        optimizer = build_optimizer(model, config.optimizer)
        weights = sum(parameter.numel() for parameter in self.parameters.values())
        self.engine, wrapper, _, _ = self.deepspeed.initialize(
            model=model, optimizer=optimizer, config=deepspeed_settings(config, self.precision, weights, on_gpu)
        )
        # This isn't always the optimizer that we passed in, because ZeRO builds Adagrad anew.
        self.optimizer = getattr(wrapper, "optimizer", wrapper)
        self.partitioned = config.deepspeed.zero_stage > 0
        self._slots_are_linked = config.deepspeed.zero_stage not in (1, 2)
        # Without ZeRO, half precision keeps a whole float32 twin of each parameter.
        self.twins: dict[Tensor, Tensor] = {}
        if not self.partitioned and self.precision != "fp32":
            for halves, twins in zip(wrapper.fp16_groups, wrapper.fp32_groups, strict=True):
                self.twins.update(zip(halves, twins, strict=True))
        self.scaler = None
        if self.precision == "fp16":
            self.scaler = wrapper.loss_scaler if self.partitioned else wrapper.loss_scale_config

    def accumulate(self, inputs: dict[str, Tensor], objective: Objective, last: bool) -> dict[str, Tensor]:
        sums = self.engine(**inputs)
        # DeepSpeed averages gradients over ranks and micro-batches, and we want their sum.
        self.engine.backward(objective(sums) * (self.ranks.count * self.engine.gradient_accumulation_steps()))
        self.engine.step()
        if last and not self._slots_are_linked:
            self._link_slots()
        return sums

    def _link_slots(self) -> None:
        """Link every parameter to its optimizer slots, so that a checkpoint can read them.

        ZeRO 1 and 2 do this themselves, but too early: only the first learning rate's group has slots by then.
        """
        wrapper = self.engine.optimizer
        if not wrapper.overflow:
            for group, partition in zip(wrapper.bit16_groups, wrapper.single_partition_of_fp32_groups, strict=True):
                self.deepspeed.utils.lazy_init_hp_params_optimizer_state(group, partition, self.optimizer.state)
            self._slots_are_linked = True

    def _read(self, parameter: Tensor, slot: str) -> Tensor:
        if not self.partitioned:
            return super()._read(self.twins.get(parameter, parameter), slot)
        if slot == WEIGHTS:
            return self.deepspeed.utils.safe_get_full_fp32_param(parameter)
        return self.deepspeed.utils.safe_get_full_optimizer_state(parameter, slot)

    def _write(self, parameter: Tensor, slot: str, value: Tensor) -> None:
        if not self.partitioned:
            super()._write(parameter, slot, value)
        elif hasattr(parameter, "ds_id"):
            # ZeRO 3 pads a parameter to a multiple of the ranks, and its setter for whole values forgets that.
            size = parameter.ds_tensor.numel()  # type: ignore[attr-defined]
            padded = nn.functional.pad(value.flatten(), (0, size * self.ranks.count - value.numel()))
            own = padded[self.ranks.rank * size :][:size]
            if slot == WEIGHTS:
                self.deepspeed.utils.safe_set_local_fp32_param(parameter, own)
            else:
                self.deepspeed.utils.safe_set_local_optimizer_state(parameter, own, slot)
        elif slot == WEIGHTS:
            self.deepspeed.utils.safe_set_full_fp32_param(parameter, value)
        else:
            self.deepspeed.utils.safe_set_full_optimizer_state(parameter, value, slot)

    def _loss_scaler(self) -> dict[str, Any]:
        return {"deepspeed": {name: getattr(self.scaler, name) for name in _SCALER_FIELDS} if self.scaler else {}}

    def _restore_loss_scaler(self, state: dict[str, Any]) -> None:
        for name, value in state.get("deepspeed", {}).items() if self.scaler else ():
            setattr(self.scaler, name, value)
