"""All that raysum uses of DeepSpeed beyond its documented interface. Check each function when DeepSpeed is upgraded."""

from typing import Any

from torch import Tensor, optim

_SCALER_FIELDS = ("cur_scale", "cur_iter", "last_overflow_iter", "cur_hysteresis")


def prepare_for_cpu(deepspeed: Any) -> None:
    # Otherwise the first start compiles an extension for minutes, and a killed build hangs every later one.
    deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
    # DeepSpeed asks for fp16 instructions; torch computes fp16 without them too, if slowly.
    deepspeed.get_accelerator().is_fp16_supported = lambda: True


def inner_optimizer(wrapper: Any) -> optim.Optimizer:
    """This isn't always the optimizer that DeepSpeed was given, because ZeRO builds Adagrad anew."""
    return getattr(wrapper, "optimizer", wrapper)


def float32_twins(wrapper: Any) -> dict[Tensor, Tensor]:
    """Without ZeRO, half precision keeps a whole float32 twin of each parameter, which no getter returns."""
    groups = zip(wrapper.fp16_groups, wrapper.fp32_groups, strict=True)
    return {half: twin for halves, twins in groups for half, twin in zip(halves, twins, strict=True)}


def share_master_weights(wrapper: Any) -> None:
    """ZeRO 3 updates a float32 copy of its shard of the weights. In a float32 run the shard itself can serve."""
    for master, shard in zip(wrapper.fp32_partitioned_groups_flat, wrapper.fp16_partitioned_groups_flat, strict=True):
        master.data = shard.data


def link_slots(deepspeed: Any, wrapper: Any) -> None:
    """Link every parameter to its optimizer slots, so that the getters find them.

    ZeRO 1 and 2 do this themselves, but too early: only the first learning rate's group has slots by then.
    """
    for group, partition in zip(wrapper.bit16_groups, wrapper.single_partition_of_fp32_groups, strict=True):
        deepspeed.utils.lazy_init_hp_params_optimizer_state(group, partition, wrapper.optimizer.state)


def loss_scale(wrapper: Any) -> dict[str, Any]:
    return {name: getattr(_scaler(wrapper), name) for name in _SCALER_FIELDS}


def set_loss_scale(wrapper: Any, state: dict[str, Any]) -> None:
    for name, value in state.items():
        setattr(_scaler(wrapper), name, value)


def _scaler(wrapper: Any) -> Any:
    return getattr(wrapper, "loss_scaler", None) or wrapper.loss_scale_config
