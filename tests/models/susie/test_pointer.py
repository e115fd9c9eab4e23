import pytest
import torch
from torch.nn import functional

from raysum.models.susie.networks import attention, softmax
from raysum.models.susie.networks.beam import beam_search
from raysum.models.susie.networks.padding import pad, training_inputs
from raysum.models.susie.networks.pointer import END, PAD, START, UNKNOWN, PointerGenerator, coverage_loss

VOCABULARY = 14
ARCHITECTURES = ["attention", "pointer", "coverage"]
# 14 to 16 are outside the vocabulary, and 16 isn't in its source either.
SOURCES = [[4, 14, 5, 15, 14, 6], [7, 8], [9, 14, 9, 10]]
TARGETS = [[14, 5, END], [8, 16, 11, 7, END], [9]]


def build(architecture, hidden=6):
    torch.manual_seed(0)
    return PointerGenerator(
        VOCABULARY, hidden + 1, hidden, copy=architecture != "attention", coverage=architecture == "coverage"
    )


def scrambled(architecture):
    """Large weights, so that every one of them matters."""
    model = build(architecture)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.5)
    return model


def write(model, sources, least=0, most=8):
    lengths = {"min_lengths": [least] * len(sources), "max_lengths": [most] * len(sources)}
    with torch.no_grad():
        return beam_search(model.decoder(*pad(sources)), beams=3, end=END, banned=[PAD, UNKNOWN, START], **lengths)


def plain_losses(model, source, target):
    """One example, a step at a time, with the whole extended distribution, and nothing but autograd."""
    encoder, decoder = model.encoder, model.recurrence
    words = model.embed(torch.tensor(source))
    rightward, leftward = encoder.rightward(words)[0], encoder.leftward(words.flip(0))[0]
    states = torch.cat([rightward, leftward.flip(0)], dim=1)
    hidden, cell = encoder.reduce(torch.cat([rightward[-1], leftward[-1]])).relu().chunk(2)
    context, coverage = torch.zeros(states.size(1)), torch.zeros(len(source))
    losses = {"tokens": 0, "coverage": 0}
    for previous, wanted in zip([START, *target], target, strict=False):
        word = decoder.input_weight @ torch.cat([model.embed(torch.tensor(previous)), context]) + decoder.input_bias
        gates = decoder.word_weight @ word + decoder.word_bias + decoder.state_weight @ hidden + decoder.state_bias
        admit, keep, new, show = gates.chunk(4)
        cell = keep.sigmoid() * cell + admit.sigmoid() * new.tanh()
        hidden = show.sigmoid() * cell.tanh()
        features = encoder.keys(states) + decoder.query_weight @ torch.cat([cell, hidden]) + decoder.query_bias
        if model.coverage:
            features = features + coverage[:, None] * decoder.coverage_weight
        weights = (features.tanh() @ decoder.score_weight).softmax(dim=0)
        context = weights @ states
        distribution = (model.output.weight @ model.mix(torch.cat([hidden, context])) + model.output.bias).softmax(0)
        if model.copy:
            gate = model.gate(torch.cat([context, cell, hidden, word])).sigmoid()
            extended = functional.pad(gate * distribution, (0, 5))
            distribution = extended.index_add(0, torch.tensor(source), (1 - gate) * weights)
        writable = wanted < VOCABULARY or (model.copy and wanted in source)
        losses["tokens"] -= distribution[wanted if writable else UNKNOWN].log()
        losses["coverage"] += torch.minimum(weights, coverage).sum()
        coverage = coverage + weights
    return losses


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("frugal", [False, True])
def test_losses_and_gradients_of_a_padded_batch_equal_the_plain_reference(architecture, frugal, monkeypatch):
    model = scrambled(architecture)
    if frugal:
        model.checkpoint_activations()
        monkeypatch.setattr(attention, "_CPU_CHUNK", 150)
        monkeypatch.setattr(softmax, "_CPU_CHUNK", 30)
    fast = model(**training_inputs(SOURCES, TARGETS))
    each = [plain_losses(model, source, target) for source, target in zip(SOURCES, TARGETS, strict=True)]
    plain = {name: sum(losses[name] for losses in each) for name in fast}
    assert ("coverage" in fast) == (architecture == "coverage")
    torch.testing.assert_close(fast, plain)
    gradients = [torch.autograd.grad(sum(losses.values()), list(model.parameters())) for losses in (fast, plain)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_coverage_loss_of_a_worked_case():
    weights = torch.tensor([[0.5, 0.5, 0.0], [0.2, 0.7, 0.1], [0.8, 0.0, 0.2]])
    # Nothing at the first step, 0.2 + 0.5 + 0 at the second, and 0.7 + 0 + 0.1 at the third.
    assert coverage_loss(weights, weights.cumsum(dim=0) - weights).item() == pytest.approx(1.5)


def test_even_attention_costs_one_a_step_after_the_first():
    model = build("coverage")
    torch.nn.init.zeros_(model.recurrence.score_weight)
    assert model(**training_inputs(SOURCES, TARGETS))["coverage"].item() == pytest.approx(2 + 4 + 0)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@torch.no_grad()
def test_the_output_distribution_sums_to_one(architecture):
    decoder = scrambled(architecture).decoder(*pad([*SOURCES, []]))
    torch.testing.assert_close(decoder.first().exp().sum(dim=2), torch.ones(4, 1))
    later = decoder.advance(None, torch.zeros(4, 2, dtype=torch.long), torch.tensor([[5, 14]] * 4))
    torch.testing.assert_close(later.exp().sum(dim=2), torch.ones(4, 2))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_batched_search_equals_one_at_a_time_and_scores_as_training_does(architecture):
    model = scrambled(architecture)
    lengths = {"min_lengths": [2, 4, 6], "max_lengths": [3, 9, 7]}
    with torch.no_grad():
        together = beam_search(model.decoder(*pad(SOURCES)), beams=3, end=END, banned=[PAD, UNKNOWN, START], **lengths)
    for source, found, least, most in zip(SOURCES, together, *lengths.values(), strict=True):
        assert found.tokens == write(model, [source], least, most)[0].tokens
        target = found.tokens + [END] * found.ended
        loss = model(**training_inputs([source], [target]))["tokens"].item()
        assert found.score == pytest.approx(-loss / len(target), abs=1e-4)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("sources", [[[], [4, 14], [5]], [[], [], []]])
def test_every_weight_gets_a_finite_gradient(architecture, dtype, sources):
    model = build(architecture).to(dtype)
    losses = model(**training_inputs(sources, [[5, END], [14, 15, END], []]))
    sum(losses.values()).backward()
    assert all(loss.dtype == torch.float32 and loss.isfinite() for loss in losses.values())
    assert all(weight.grad.isfinite().all() for weight in model.parameters())


def test_submodules_are_called_alike_whatever_the_lengths():
    """ZeRO 3 needs this of its ranks."""

    def in_graph(output):
        return [part.requires_grad for part in output if torch.is_tensor(part)] if isinstance(output, tuple) else None

    model, calls = build("coverage"), []
    for name, module in model.named_modules():
        module.register_forward_hook(lambda _, __, output, name=name: calls[-1].append((name, in_graph(output))))
    for sources, targets in ((SOURCES, TARGETS), ([[]], [[END]])):
        calls.append([])
        model(**training_inputs(sources, targets))
    assert calls[0] == calls[1]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.slow
def test_it_learns_to_repeat_its_source(architecture):
    model = build(architecture, hidden=16)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    # Models that copy also meet a word outside the vocabulary.
    choices = VOCABULARY - 4 + model.copy
    for _ in range(120):
        sources = [(4 + torch.randperm(choices)[:3]).tolist() for _ in range(32)]
        optimizer.zero_grad()
        sum(model(**training_inputs(sources, [[*source, END] for source in sources])).values()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2)
        optimizer.step()
    sources = [[4, 9, 6], [13, 5, 8], [7, 25 if model.copy else 12, 10]]
    assert [found.tokens for found in write(model, sources)] == sources
