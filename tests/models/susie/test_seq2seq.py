import pytest
import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM

from raysum.models.susie.networks.beam import beam_search
from raysum.models.susie.networks.padding import pad, training_inputs
from raysum.models.susie.networks.seq2seq import PretrainedSeq2Seq

END, START = 1, 2
IDS = {"pad_token_id": 0, "eos_token_id": END, "decoder_start_token_id": START}
LAYERS = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
    "dropout": 0.0,
    "init_std": 0.2,
}
SIZES = {
    "t5": {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 2, "num_heads": 2, "dropout_rate": 0.0},
    "bart": LAYERS | {"max_position_embeddings": 64},
    "pegasus": LAYERS | {"max_position_embeddings": 64},
    "led": LAYERS
    | {"attention_window": 4, "max_encoder_position_embeddings": 64, "max_decoder_position_embeddings": 64},
}
SOURCES = [[4, 12, 5, 13, 12, 6], [7, 8], [9, 11, 9, 10]]
TARGETS = [[12, 5, END], [8, 6, 11, 7, END], [9]]

pytestmark = pytest.mark.parametrize("family", SIZES)


def build(family):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, vocab_size=14, **IDS, **SIZES[family])
    prompt = [START, 3] if family in ("bart", "led") else [START]
    return PretrainedSeq2Seq(AutoModelForSeq2SeqLM.from_config(config), prompt)


@torch.no_grad()
def write(model, sources, least, most):
    decoder = model.eval().decoder(*pad(sources))
    return beam_search(decoder, min_lengths=least, max_lengths=most, beams=3, end=END, banned=[0, START, 3])


def test_the_loss_of_a_padded_batch_equals_the_librarys_own(family):
    model = build(family)
    expected = 0
    for source, target in zip(SOURCES, TARGETS, strict=True):
        forced = model.prompt[1:].tolist()
        inputs = model.encoder_inputs(*pad([source]))
        log_probs = model.pretrained(**inputs, labels=torch.tensor([forced + target])).logits.log_softmax(dim=2)
        expected -= sum(log_probs[0, step, token] for step, token in enumerate(target, start=len(forced)))
    torch.testing.assert_close(model(**training_inputs(SOURCES, TARGETS))["tokens"], expected)


def test_batched_search_equals_one_at_a_time_and_scores_as_training_does(family):
    model = build(family)
    assert model.shares_sources == (family != "led")
    least, most = [2, 36, 6], [3, 40, 9]
    for source, found, low, high in zip(SOURCES, write(model, SOURCES, least, most), least, most, strict=True):
        assert found.tokens == write(model, [source], [low], [high])[0].tokens
        target = found.tokens + [END] * found.ended
        loss = model(**training_inputs([source], [target]))["tokens"].item()
        assert found.score == pytest.approx(-loss / len(target), abs=1e-4)


@torch.no_grad()
def test_beams_that_share_a_source_score_as_the_library_scores_each_alone(family):
    model = build(family).eval()
    library = AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model(family, vocab_size=14, **IDS, **SIZES[family]))
    library.eval().load_state_dict(model.pretrained.state_dict())
    decoder = model.decoder(*pad(SOURCES))
    decoder.first()
    decoder.advance(None, torch.zeros(3, 2, dtype=torch.long), torch.tensor([[4, 5], [6, 7], [8, 9]]))
    # The second example ends, the first one's beams swap places, and both of the third's go on from its second beam.
    found = decoder.advance(torch.tensor([0, 2]), torch.tensor([[1, 0], [1, 1]]), torch.tensor([[10, 11], [12, 13]]))
    beams = [(SOURCES[0], [5, 10]), (SOURCES[0], [4, 11]), (SOURCES[2], [9, 12]), (SOURCES[2], [9, 13])]
    for log_probs, (source, tokens) in zip(found.flatten(0, 1), beams, strict=True):
        read = torch.tensor([[*model.prompt.tolist(), *tokens]])
        logits = library(**model.encoder_inputs(*pad([source])), decoder_input_ids=read, use_cache=False).logits
        torch.testing.assert_close(log_probs, logits[0, -1].log_softmax(dim=0), atol=1e-4, rtol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_every_weight_gets_a_finite_gradient(family, dtype):
    model = build(family).to(dtype)
    model.checkpoint_activations()
    loss = model(**training_inputs([[], [4, 5], [6]], [[5, END], [4, 6, END], []]))["tokens"]
    loss.backward()
    assert loss.dtype == torch.float32 and loss.isfinite()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.requires_grad)


@pytest.mark.slow
def test_it_learns_to_answer_each_source(family):
    model = build(family)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.005)
    targets = [[12, 5], [8, 6, 11, 7], [9]]
    for _ in range(60):
        optimizer.zero_grad()
        model(**training_inputs(SOURCES, [[*target, END] for target in targets]))["tokens"].backward()
        optimizer.step()
    assert [found.tokens for found in write(model, SOURCES, [0] * 3, [8] * 3)] == targets
