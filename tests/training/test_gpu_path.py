"""What a GPU's step relies on. The meta device stands in: it isn't the CPU, and it has no values to wait for."""

import threading
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from torch.utils._python_dispatch import TorchDispatchMode

from raysum.api.configs import load_training_config
from raysum.config.model import Limits
from raysum.models.encoder.pooling import pooled_sentences
from raysum.models.encoder.windows import WindowPacker
from raysum.models.susie.networks.padding import training_inputs
from raysum.models.susie.networks.pointer import PointerGenerator
from raysum.models.susie.networks.seq2seq import PretrainedSeq2Seq
from raysum.models.task import Batch
from raysum.training import stepper

META = torch.device("meta")
PAIRS = [[4, 12, 5], [7, 8]], [[12, 5, 1], [9]]


class RefuseWaits(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.overloadpacket.__name__
        assert name not in ("_local_scalar_dense", "is_nonzero", "nonzero", "equal") or args[0].is_cpu, name
        return operation(*args, **kwargs or {})


def step_on_meta(forward, inputs):
    inputs = {name: values.to(META) for name, values in inputs.items()}
    with RefuseWaits():
        forward(**inputs).sum().backward()


def tiny(family, **sizes):
    return transformers.AutoConfig.for_model(family, vocab_size=14, pad_token_id=0, **sizes)


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_an_encoder_never_makes_the_host_wait(family):
    config = tiny(family, hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8)
    encoder, packer = transformers.AutoModel.from_config(config).to(META).train(), WindowPacker(8, 1, 2, 0, True)
    inputs = packer.pack([packer.pieces([[4, 5], [6], [7, 8]])])
    step_on_meta(lambda **windows: pooled_sentences(encoder, **windows), inputs)


def test_a_pointer_generator_never_makes_the_host_wait(monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # The meta device has none.
    model = PointerGenerator(10, 4, 4, copy=True, coverage=True).to(META)
    step_on_meta(lambda **inputs: sum(model(**inputs).values()), training_inputs(*PAIRS))


@pytest.mark.parametrize(
    "config",
    [
        tiny("t5", d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=2),
        tiny("bart", d_model=16, encoder_layers=1, decoder_layers=1, encoder_ffn_dim=8, decoder_ffn_dim=8),
    ],
    ids=["t5", "bart"],
)
def test_a_pretrained_writer_never_makes_the_host_wait(config):
    model = PretrainedSeq2Seq(transformers.AutoModelForSeq2SeqLM.from_config(config), [2]).to(META).train()
    step_on_meta(lambda **inputs: model(**inputs)["tokens"], training_inputs(*PAIRS))


class Numbers:
    """Both the examples and their task."""

    sizes = np.arange(10)

    def __init__(self):
        self.threads = []

    def __getitem__(self, index):
        return int(index)

    def loss_weights(self):
        return {"only": 1.0}

    def collate(self, examples, limits):
        self.threads.append(threading.current_thread())
        return Batch({"numbers": torch.tensor([*examples, limits.source if limits else 0])}, {"only": sum(examples)}, 1)


def test_batches_made_ahead_are_pinned_and_equal_those_made_on_demand(monkeypatch):
    pinned = []
    monkeypatch.setattr(stepper, "_pinned", lambda values, device: pinned.append(values) or values)
    config = load_training_config({"corpus": "a", "output": "b", "max_steps": 9, "batch_size": 4, "accumulation": 2})

    def start(numbers, device):
        return stepper.Feed(numbers, numbers, config, SimpleNamespace(rank=0, count=1, device=torch.device(device)))

    numbers = Numbers()
    ahead, on_demand = start(numbers, "meta"), start(Numbers(), "cpu")
    for step, limits in enumerate([Limits(5, 1), Limits(5, 1), Limits(7, 2), None, None, None], start=3):
        share = ahead.share(step, limits)
        torch.testing.assert_close(vars(share), vars(on_demand.share(step, limits)))
        tensors = [share.counts, *(inputs["numbers"] for inputs in share.micro_batches)]
        assert {*map(id, tensors)} <= {*map(id, pinned)}
    ahead._thread.shutdown()
    # Six steps, the one after them, and one made in vain at each of two changes of stage.
    assert len(numbers.threads) == 9 * config.accumulation
    assert threading.current_thread() not in numbers.threads
