import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from raysum import UsageError
from raysum.config.extractor import ExtractorConfig
from raysum.models.encoder.windows import WindowPacker
from raysum.models.extractor.task import ExtractTask
from raysum.paper import Budget
from raysum.text.oracle import with_oracle_labels
from tests.support.models import extractor_settings
from tests.support.papers import MARKER, make_paper, paper_of


def create(encoder, **settings):
    torch.manual_seed(0)
    return ExtractTask.create(ExtractorConfig(**extractor_settings(encoder) | settings), None)


@given(st.lists(st.lists(st.integers(10, 99), max_size=30), min_size=1, max_size=12), st.integers(8, 20))
def test_windows_hold_every_token_under_its_sentence(sentences, size):
    packer = WindowPacker(size, opener=1, closer=2, padding=0, mean_pooling=True)
    packed = packer.pack([packer.pieces(sentences)])
    assert packed["tokens"].shape[1] <= size
    found = [packed["tokens"][(packed["slots"] == i) & (packed["tokens"] > 2)].tolist() for i in range(len(sentences))]
    assert found == sentences


def test_the_input_is_bertsums():
    packer = WindowPacker(8, opener=1, closer=2, padding=0, mean_pooling=False)
    packed = packer.pack([packer.pieces([[10, 11], [12], [13, 14]])])
    assert packed["tokens"].tolist() == [[1, 10, 11, 2, 1, 12, 2], [1, 13, 14, 2, 0, 0, 0]]
    assert packed["segments"].tolist() == [[0, 0, 0, 0, 1, 1, 1], [0] * 7]
    assert packed["slots"].tolist() == [[0, 3, 3, 3, 1, 3, 3], [2, 3, 3, 3, 3, 3, 3]]


@pytest.mark.slow
def test_the_last_sentence_of_a_thousand_can_be_picked(encoder):
    task, model = create(encoder, pooling="mean")
    optimizer = torch.optim.Adam(model.parameters(), lr=0.005)
    for step in range(120):
        papers = [with_oracle_labels(make_paper(3 * step + i, per_section=1 + step % 16), 4) for i in range(3)]
        model(**task.collate([task.examples(paper)[0] for paper in papers], None).inputs)["selection"].backward()
        optimizer.step()
        optimizer.zero_grad()
    plain = [s.text for s in make_paper(9999, per_section=250).sentences if MARKER not in s.text.lower()]
    paper = paper_of(*plain[:999], f"{MARKER} balan komek mipod rurig tetuv.")
    (summary,) = task.summarize(model.eval(), [paper], Budget(sentences=1))
    assert summary.sentences[0].sentence == 999


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_a_batch_loses_the_sum_of_its_papers(encoder, pooling):
    task, model = create(encoder, pooling=pooling)
    examples = [task.examples(with_oracle_labels(make_paper(n, per_section=n), 4))[0] for n in (1, 6, 3)]
    together = model(**task.collate(examples, None).inputs)
    alone = [model(**task.collate([example], None).inputs) for example in examples]
    for term in ("selection", "section"):
        torch.testing.assert_close(together[term], sum(losses[term] for losses in alone))


def test_special_tokens_in_a_paper_stay_text(encoder):
    task, _ = create(encoder)
    tokens = task.examples(paper_of("balan [SEP] [CLS] komek"))[0]["tokens"].tolist()
    assert (tokens.count(task.encoder.packer.opener), tokens.count(task.encoder.packer.closer)) == (1, 1)


SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
ENCODERS = {
    "roberta": SMALL | {"type_vocab_size": 1},
    "longformer": SMALL | {"attention_window": 8, "type_vocab_size": 1},
    "modernbert": SMALL | {"cls_token_id": 2, "sep_token_id": 3, "bos_token_id": 2, "eos_token_id": 3},
    "distilbert": {"dim": 16, "n_layers": 1, "n_heads": 2, "hidden_dim": 16},
    "t5": {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2},
}


@pytest.mark.parametrize("kind", ENCODERS)
def test_any_encoder_trains_and_reloads(encoder, tmp_path, kind):
    config = transformers.AutoConfig.for_model(kind, vocab_size=100, pad_token_id=0, **ENCODERS[kind])
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "source")
    transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(tmp_path / "source")
    task, model = create(tmp_path / "source")
    model.train().checkpoint_activations()
    sum(model(**task.collate(task.examples(make_paper(1)), None).inputs).values()).backward()
    assert model.pretrained.get_input_embeddings().weight.grad.abs().sum() > 0

    task.save(tmp_path / "saved")
    loaded = ExtractTask.load(task.config, tmp_path / "saved")
    twin = loaded.empty_model()
    twin.load_state_dict(model.state_dict())
    np.testing.assert_allclose(loaded.score(twin.eval(), [make_paper(2)]), task.score(model.eval(), [make_paper(2)]))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"window": 100}, "reads at most 64 tokens"),
        ({"heads": 3}, "must divide the encoder's width, 16"),
        ({"encoder": "nobody/nothing"}, "model.encoder: can't load 'nobody/nothing'"),
        ({"encoder": "./nothing"}, "the folder ./nothing doesn't exist"),
    ],
)
def test_an_unusable_encoder_is_named(encoder, settings, cause):
    with pytest.raises(UsageError, match=cause):
        ExtractTask.create(ExtractorConfig(**extractor_settings(encoder) | settings), None)
