import numpy as np
import pytest
import torch
import transformers

from raysum.models.encoder import pooling as windows
from raysum.models.encoder import unpadded
from raysum.models.encoder.windows import WindowPacker
from raysum.models.pretrained import recompute_activations

SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
PAPERS = [[3, 9, 1, 30, 4, 4, 12], [0], [14, 2, 2]]


def build(family):
    torch.manual_seed(0)
    settings = {"vocab_size": 50, "pad_token_id": 1, "initializer_range": 0.3, **SIZES, **NO_DROPOUT}
    if "roberta" in family:
        settings["type_vocab_size"] = 1
    return transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **settings))


def packed(mean_pooling):
    packer, random = WindowPacker(16, 2, 3, 1, mean_pooling), np.random.default_rng(0)
    return packer.pack([packer.pieces([random.integers(4, 50, n).tolist() for n in paper]) for paper in PAPERS])


def plain_vectors(encoder, present, tokens, segments, attended, slots, real):
    """Each window alone, through the encoder as its library runs it."""
    states = []
    for ids, types, length in zip(tokens, segments, attended.sum(dim=1), strict=True):
        extra = {"token_type_ids": types[None, :length]} if encoder.config.type_vocab_size > 1 else {}
        states.append(encoder(ids[None, :length], **extra)[0][0])
    states, owners = torch.cat(states), slots[attended.bool()]
    return torch.stack([states[owners == slot].mean(dim=0) for slot in present.flatten().nonzero()])


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "electra"])
@pytest.mark.parametrize("mean_pooling", [False, True])
@pytest.mark.parametrize("way", ["training", "as on a GPU", "recomputed", "in parts"])
def test_vectors_and_gradients_equal_those_of_one_window_at_a_time(family, mean_pooling, way, monkeypatch):
    encoder, reference, inputs = build(family), build(family), packed(mean_pooling)
    assert unpadded.can_run_unpadded(encoder) == (family != "electra")
    encoder.train(way != "in parts")
    monkeypatch.setattr(windows, "_TOKENS_AT_ONCE", 48)
    if way == "as on a GPU":
        monkeypatch.setattr(unpadded, "_in_turn", unpadded._at_once)
    if way == "recomputed":
        recompute_activations(encoder)
    found = windows.pooled_sentences(encoder, **inputs)[inputs["present"]]
    expected = plain_vectors(reference, **inputs)
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=0)
    for vectors in (found, expected):
        vectors.sin().sum().backward()
    gradients = [[weight.grad for weight in model.parameters()] for model in (encoder, reference)]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_bert_is_given_no_padding_and_still_takes_padded_rows():
    encoder, inputs, seen = build("bert"), packed(True), []
    padded = {"input_ids": inputs["tokens"], "attention_mask": inputs["attended"]}
    before = encoder(**padded)[0]
    encoder.embeddings.register_forward_hook(lambda _, __, output: seen.append(output.shape[:2].numel()))
    encoder.encoder.register_forward_pre_hook(
        lambda _, __, options: seen.append(options["attention_mask"].numel()), with_kwargs=True
    )
    windows.pooled_sentences(encoder, **inputs)
    # The second is the mask, which must not grow with the square of a paper's length.
    assert seen == [inputs["attended"].sum(), inputs["attended"].numel()]
    torch.testing.assert_close(encoder(**padded)[0], before)
