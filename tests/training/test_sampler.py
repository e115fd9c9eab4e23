import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raysum.config.training import OptimizerConfig
from raysum.training.engines.optimizer import rate_factor
from raysum.training.sampler import Sampler, micro_batches


@given(st.lists(st.integers(1, 500), min_size=1, max_size=300), st.integers(1, 9), st.integers(0, 5))
def test_every_epoch_has_every_example(sizes, batch_size, epoch):
    sampler = Sampler(np.array(sizes), batch_size, seed=3)
    batches = [sampler.batch(epoch * sampler.steps_per_epoch + step) for step in range(sampler.steps_per_epoch)]
    assert {len(batch) for batch in batches} == {batch_size}
    assert set(np.concatenate(batches)) == set(range(len(sizes)))


def test_a_batch_depends_on_seed_and_step_alone():
    sizes = np.arange(40) % 7
    walked = Sampler(sizes, 4, seed=1)
    batches = [walked.batch(step).tolist() for step in range(25)]
    assert Sampler(sizes, 4, seed=1).batch(24).tolist() == batches[24]
    assert batches[:10] != batches[10:20]
    assert [Sampler(sizes, 4, seed=2).batch(step).tolist() for step in range(10)] != batches[:10]


@given(st.integers(1, 4), st.integers(1, 3), st.integers(0, 7))
def test_ranks_share_a_batch_and_none_is_left_empty(ranks, accumulation, spare):
    batch = np.arange(ranks * accumulation + spare)
    shares = [share for own in micro_batches(batch, batch, ranks, accumulation, None) for share in own]
    assert all(len(share) for share in shares)
    assert sorted(np.concatenate(shares)) == batch.tolist()


@given(st.lists(st.integers(1, 500), min_size=4, max_size=40), st.integers(1, 4), st.integers(1, 3000))
def test_micro_batches_keep_to_the_token_budget_and_lose_nothing(sizes, ranks, tokens):
    sizes = np.array(sorted(sizes))
    by_rank = micro_batches(np.arange(len(sizes)), sizes, ranks, 1, tokens)
    parts = [part for own in by_rank for part in own]
    assert sorted(np.concatenate(parts)) == list(range(len(sizes)))
    assert all(len(part) < 2 or len(part) * sizes[part].max() <= tokens for part in parts)
    assert len({len(own) for own in by_rank}) == 1


def test_a_batch_is_cut_no_finer_than_its_budget_needs():
    sizes = np.array([10, 10, 20, 20, 30, 30])
    for tokens, lengths in ((180, [6]), (179, [3, 3]), (60, [2, 2, 2]), (59, [2, 2, 1, 1])):
        assert [len(part) for part in micro_batches(np.arange(6), sizes, 1, 1, tokens)[0]] == lengths


def test_the_largest_step_has_the_longest_example():
    sampler = Sampler(np.arange(40), 4, seed=1)
    assert sampler.batch(sampler.largest_step(25)).tolist() == [36, 37, 38, 39]


@pytest.mark.parametrize("step", [1, 5000, 10_000, 40_000])
def test_noam_is_the_published_formula(step):
    config = OptimizerConfig(lr=2e-5, schedule="noam", warmup_steps=10_000)
    assert config.lr * rate_factor(config, step, 50_000) == pytest.approx(2e-3 * min(step**-0.5, step * 10_000**-1.5))
