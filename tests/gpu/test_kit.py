"""Every task against float32 on a CPU. `make test-gpu` runs them on a GPU, and `make test` on the CPU."""

import math
from dataclasses import replace
from functools import cache
from itertools import count, pairwise

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.gpu import inputs, speed
from benchmarks.gpu.flops import matmul_rate, training_flops
from benchmarks.gpu.process import describe, process_on
from benchmarks.gpu.runs import config_of, train
from benchmarks.gpu.sides import SIDES, start_of
from tests.support.models import WORD_READER
from tests.support.pipeline import last_state

pytestmark = pytest.mark.slow

STEPS, PAPERS = 10, 2
BERT, BART = speed.SMALL["bert"], speed.SMALL["bart"]
RECURRENT = {**BART.model, "vocabulary": 100, "embedding": 16, "hidden": 16, "target_length": 8}
ADAMW = {"lr": 2e-3, "schedule": "constant"}
ADAGRAD = {"name": "adagrad", "lr": 0.15, "schedule": "constant", "clip": 2}
# Each has the model, the optimizer, and the examples that a paper gives.
TASKS = {
    "extract": (BERT.model, ADAMW, 1),
    "word reader": (WORD_READER, ADAMW, 1),
    "roles": (BERT.model | {"task": "roles"}, ADAMW, 2),
    "pointer": (RECURRENT | {"architecture": "pointer"}, ADAGRAD, 4),
    "coverage": (RECURRENT | {"architecture": "coverage"}, ADAGRAD, 4),
    "pretrained": (BART.model, ADAMW, 4),
}
ENGINES = {"ddp": {"engine": "ddp"}, "zero 1": {"deepspeed.zero_stage": 1}}
# tests/training has these on CPUs.
GPU_ENGINES = {
    **{f"zero {stage}": {"deepspeed.zero_stage": stage} for stage in (0, 2, 3)},
    "zero 2, offload": {"deepspeed": {"zero_stage": 2, "offload": "optimizer"}},
    "ddp, recomputed": {"engine": "ddp", "activation_checkpointing": True},
}
# How far a loss may be from the reference's, as a share of how far that falls. cuDNN's LSTM rounds float32 to TF32.
TOLERANCE = {"fp32": 0.02, "fp16": 0.03, "bf16": 0.1}


def pytest_generate_tests(metafunc):
    on_gpu = metafunc.config.getoption("--gpu")
    choices = {
        "task": TASKS,
        "engine": ENGINES | GPU_ENGINES if on_gpu else ENGINES,
        "precision": ["fp32", "bf16", "fp16"] if on_gpu else ["bf16", "fp16"],
        # A CPU saves time with one task for each optimizer, and fp16, which has a loss scale to restore too.
        "resumed_task": TASKS if on_gpu else ["extract", "coverage"],
        "resumed_precision": ["bf16", "fp16"] if on_gpu else ["fp16"],
    }
    for name in metafunc.fixturenames:
        if name in choices:
            metafunc.parametrize(name, choices[name])


@pytest.fixture(scope="module")
def on_gpu(request):
    return request.config.getoption("--gpu")


@pytest.fixture(scope="module")
def run_on_cpu():
    with process_on("cpu") as run:
        yield run


@pytest.fixture(scope="module")
def run(on_gpu, run_on_cpu):
    if not on_gpu:
        yield run_on_cpu
        return
    with process_on("gpu") as run:
        yield run


@pytest.fixture(scope="module")
def configure(run, run_on_cpu, on_gpu, tmp_path_factory):
    """A config for a new run. Its examples make one batch, so that the loss changes only when the weights do."""
    folder, numbers = tmp_path_factory.mktemp("kit"), count()
    corpus = run_on_cpu(inputs.write_corpus, folder, PAPERS, inputs.SHORT_LENGTHS)
    encoder = run_on_cpu(inputs.write_pretrained, folder / "bert", BERT.sizes)
    writer = run_on_cpu(inputs.write_pretrained, folder / "bart", BART.sizes)

    def configure(task, engine="ddp", precision="fp32", **more):
        if on_gpu and precision == "bf16" and not run(describe)[1]:
            pytest.skip("this GPU has no bf16")
        model, optimizer, examples = TASKS[task]
        folders = {"extract": {"encoder": encoder}, "roles": {"encoder": encoder}, "pretrained": {"pretrained": writer}}
        settings = {
            "corpus": corpus,
            "output": str(folder / str(next(numbers))),
            "model": model | folders.get(task, {}),
            "optimizer": optimizer,
            "precision": precision,
            "max_steps": STEPS,
            "batch_size": PAPERS * examples,
            "tracking.every": 1,
        }
        return config_of(settings | (ENGINES | GPU_ENGINES)[engine] | more)

    return configure


@pytest.fixture(scope="module")
def reference(run_on_cpu, configure):
    return cache(lambda task: [*run_on_cpu(train, configure(task)).losses.values()])


def without_skipped_steps(losses):
    """fp16 skips updates until it has found its loss scale, and the loss then stays as it was."""
    return [losses[0], *(now for before, now in pairwise(losses) if not math.isclose(now, before, rel_tol=1e-4))]


def test_the_loss_follows_float32_on_a_cpu(run, configure, reference, task, engine, precision):
    trained = run(train, configure(task, engine, precision))
    assert trained.status == "finished"
    assert 0 <= trained.score <= 100
    losses = [*trained.losses.values()]
    if precision == "fp16":
        losses = without_skipped_steps(losses)
    assert len(losses) >= 4
    expected = reference(task)[: len(losses)]
    fall = expected[0] - expected[-1]
    assert fall > 0.02
    assert losses == pytest.approx(expected, abs=TOLERANCE[precision] * fall)
    assert precision == "fp32" or losses != pytest.approx(expected, rel=1e-6), "half precision wasn't used"


def test_a_resumed_run_ends_as_an_unbroken_one(run, configure, on_gpu, resumed_task, engine, resumed_precision):
    settings = {"model.dropout": 0.1, "max_steps": 8}
    whole, broken = (configure(resumed_task, engine, resumed_precision, **settings) for _ in range(2))
    expected = run(train, whole)
    first, second = run(train, broken, 6), run(train, broken)
    assert (first.status, second.status, [*second.losses]) == ("stopped", "finished", [7, 8])
    found, wanted = last_state(broken.output), last_state(whole.output)
    assert found.keys() == wanted.keys()
    if not on_gpu:
        assert first.losses | second.losses == expected.losses
        torch.testing.assert_close(found, wanted, atol=0, rtol=0)
        return
    # A GPU adds in no fixed order, so two unbroken runs differ too.
    assert first.losses | second.losses == pytest.approx(expected.losses, rel=0.01)
    for slot in {name.partition("/")[0] for name in wanted}:
        names = [name for name in wanted if name.startswith(f"{slot}/")]
        ours, theirs = (torch.cat([state[name].flatten() for name in names]) for state in (found, wanted))
        assert (ours - theirs).norm() <= 0.1 * theirs.norm(), slot


@pytest.mark.parametrize("name", ["extract", "pretrained"])
def test_the_benchmarks_sides_make_the_same_updates(run, configure, reference, name):
    for side, measure in SIDES.items():
        found = run(measure, configure(name, max_steps=4, **{"tracking.every": 2}))
        assert found.loss == pytest.approx(sum(reference(name)[2:4]) / 2, rel=1e-3), side


@pytest.mark.parametrize("name", ["extract", "pretrained"])
def test_the_flops_are_those_that_torch_counts(configure, name):
    config = configure(name)
    task, model, examples = start_of(config)
    batch = task.collate(examples[:1], None)
    # The counter doesn't see inside the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        sum(model(**batch.inputs).values()).backward()
    assert training_flops(model, config.model, batch.inputs) == pytest.approx(counter.get_total_flops(), rel=0.005)


@pytest.mark.parametrize("workload", speed.SMALL)
def test_the_benchmark_fills_its_table(run, on_gpu, workload, tmp_path):
    config = replace(speed.SMALL[workload], steps=4).config(run, tmp_path, "fp32")
    lines = list(speed.table(run, "Toy", config, run(matmul_rate, torch.float32)))
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[3:]]
    assert [row[0] for row in rows] == [*SIDES]
    for _, tokens, share, memory, utilisation, loss in rows:
        assert tokens and share and utilisation and math.isfinite(float(loss))
        assert bool(memory) == on_gpu
