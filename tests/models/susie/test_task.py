import json
import shutil
from copy import deepcopy

import numpy as np
import pytest
import sentencepiece
import torch
from pydantic import ValidationError
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, PreTrainedTokenizerFast

from raysum.config.extractor import ExtractorConfig
from raysum.config.model import Limits
from raysum.config.susie import SusieConfig
from raysum.errors import UsageError
from raysum.models.bundle import load_weights, save_weights
from raysum.models.extractor.task import ExtractTask
from raysum.models.susie.compose import CUT_OFF, NO_SECTIONS, Draft, compose
from raysum.models.susie.passage import best
from raysum.models.susie.task import SusieTask
from raysum.models.susie.vocabulary import WordCodec, join_words, split_words
from raysum.models.task import Setup
from raysum.paper import Budget, Paper, Section, Sentence

KINDS = ["introduction", "methods", "results", "conclusion"]
SMALL = {"embedding": 24, "hidden": 24, "decoding": {"min_length": 2, "max_length": 16}}


def section(kind, *sentences):
    return Section(kind.capitalize(), kind, tuple(map(Sentence, sentences)))


def trial(drug, adults):
    body = (
        section("introduction", "Many adults sleep badly.", f"We asked whether {drug} helps."),
        section("methods", f"We gave the drug to {adults} adults.", "The others had a placebo."),
        section("results", "Sleep grew longer (p < 0.05).", "Nobody left."),
        section("conclusion", "The drug is safe.", "It deserves a larger trial."),
    )
    abstract = (
        section("introduction", f"We tested {drug}."),
        section("methods", f"In all, {adults} adults took part."),
        section("results", "Sleep improved (p < 0.05)."),
        section("conclusion", "The drug works."),
    )
    return Paper(drug, "A trial", abstract, body)


PAPERS = [trial(f"drug{letter}", 20 + number) for number, letter in enumerate("abcdef")]
NEW = trial("Zorbanol", "1,200").without_abstract()


def create(opened=None, **settings):
    torch.manual_seed(0)
    return SusieTask.create(SusieConfig(**SMALL | settings), Setup(lambda: iter(PAPERS), lambda name: opened))


def texts(task, ids, lengths):
    return [task.codec.decode(row[:length].tolist(), {}) for row, length in zip(ids, lengths, strict=True)]


def sources_and_targets(task, examples, limits):
    inputs = task.collate(examples, limits).inputs
    targets = texts(task, inputs["target"], inputs["positions"][:, 0].bincount())
    return texts(task, inputs["source"][:, 1:], inputs["source_lengths"] - 1), targets


@pytest.fixture(scope="module")
def trained():
    # Too small a vocabulary for the drugs' names and the numbers, which must be copied.
    words = WordCodec.create((s.text for p in PAPERS for part in p.body + p.abstract for s in part.sentences), 1000)
    task, model = create(vocabulary=len(words.words) - 2 * len(PAPERS))
    batch = task.collate([example for paper in PAPERS for example in task.examples(paper)], None)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(70):
        optimizer.zero_grad()
        model(**batch.inputs)["tokens"].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2)
        optimizer.step()
    return task, model.eval()


def save_tokenizer(folder, family):
    """Like T5's, which lacks some characters, or like BART's."""
    lines = [sentence.text.replace("<", "") for sentence in PAPERS[0].sentences] + ["summarize: &#0123456789; qz,"]
    special = {"special_tokens": ["<pad>", "</s>", "<unk>", "<s>"], "vocab_size": 300, "show_progress": False}
    if family == "t5":
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        tokenizer.train_from_iterator(lines, trainers.UnigramTrainer(unk_token="<unk>", **special))
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        tokenizer.train_from_iterator(lines, trainers.BpeTrainer(initial_alphabet=alphabet, **special))
    template = "$A </s>" if family == "t5" else "<s> $A </s>"
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=[("</s>", 1), ("<s>", 3)])
    names = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "bos_token": "<s>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names).save_pretrained(folder)
    return tokenizer.get_vocab_size()


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    bart = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
    sizes = {
        "t5": {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2},
        "bart": bart | {"max_position_embeddings": 64, "encoder_layerdrop": 0.5},
        "pegasus": bart | {"max_position_embeddings": 64},
        "led": bart | {"attention_window": 4, "max_encoder_position_embeddings": 64},
        "bert": {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16},
    }
    folders = {}
    for family, size in sizes.items():
        torch.manual_seed(0)
        folders[family] = folder = str(tmp_path_factory.mktemp(family))
        ids = {"pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 1}
        config = AutoConfig.for_model(family, vocab_size=save_tokenizer(folder, family), **ids, **size)
        (AutoModel if family == "bert" else AutoModelForSeq2SeqLM).from_config(config).save_pretrained(folder)
    return folders


def pretrained(checkpoints, family):
    return {"architecture": "pretrained", "pretrained": checkpoints[family], "source_length": 32, "target_length": 32}


@pytest.fixture(scope="module")
def extractor(checkpoints):
    config = ExtractorConfig(encoder=checkpoints["bert"], window=64, layers=1, heads=2, feed_forward=16)
    return ExtractTask.create(config, Setup(lambda: iter(PAPERS), None))


@pytest.mark.parametrize(
    "sentence", ['"Low-dose" IL-6 (n = 1,200; p<.05) fell 3·5%, ± 2 mg/m².', "It's −0.05 [95% CI, 1–2] … or ≥5."]
)
def test_words_keep_their_case_and_spacing(sentence):
    assert join_words(split_words(sentence) * 2) == f"{sentence} {sentence}"
    assert {"1,200", "0.05"} & set(split_words(sentence))


def test_a_trained_pointer_writes_each_part_and_copies_new_words(trained):
    task, model = trained
    assert not {"Zorbanol", "1,200", "druga", "20"} & set(task.codec.words)
    (summary,) = task.summarize(model, [NEW], Budget())
    assert [(sentence.heading, sentence.kind, sentence.text) for sentence in summary.sentences] == [
        (part.heading, part.kind, part.sentences[0].text) for part in trial("Zorbanol", "1,200").abstract
    ]
    assert summary.notes == summary.unsupported_numbers == ()


def test_a_paper_is_summarized_alike_in_any_company(trained):
    task, model = trained
    papers = [NEW, Paper("short", "", (), NEW.body[2:]), Paper("empty", "", (), ()), PAPERS[0].without_abstract()]
    assert task.summarize(model, papers, Budget()) == [task.summarize(model, [p], Budget())[0] for p in papers]


def test_a_paper_without_sections_gets_a_summary_and_a_note(trained):
    task, model = trained
    (summary,) = task.summarize(model, [Paper("x", "", (), (Section("", "other", tuple(NEW.sentences)),))], Budget())
    assert "Zorbanol" in summary.text and NO_SECTIONS in summary.notes
    assert {sentence.heading for sentence in summary.sentences} == {"Summary"}


@pytest.mark.parametrize("budget", [Budget(words=1), Budget(words=12), Budget(words=900), Budget(sentences=2)])
def test_a_summary_keeps_to_its_budget(trained, budget):
    task, model = trained
    (summary,) = task.summarize(model, [NEW], budget)
    assert 0 < (len(summary.text.split()) if budget.words else len(summary.sentences)) <= (budget.words or 2)


def test_a_budget_steers_how_much_is_written():
    task, _ = create()
    long = Paper("long", "", (), tuple(section(kind, *["Many adults sleep badly."] * 40) for kind in KINDS))
    short, full = (task._plan(long, task._by_position(long), None, Budget(words=words)) for words in (40, 200))
    # Five tokens to four words.
    assert 250 <= sum(part.request.min_length for part in full) <= 254
    assert all(a.request.max_length < b.request.max_length for a, b in zip(short, full, strict=True))


def test_a_budget_is_shared_among_the_parts_and_filled():
    drafts = [Draft(kind, " ".join(f"The {kind} say {word}." for word in ("yes", "no", "so")), True) for kind in KINDS]

    def kinds(budget):
        return [s.kind for s in compose(NEW, drafts, budget, recognised=True, flat=False).sentences]

    assert kinds(Budget(sentences=2)) == ["results", "conclusion"]
    assert kinds(Budget(words=26)) == ["introduction", "methods", "methods", "results", "results", "conclusion"]


def test_what_a_reader_should_doubt_is_reported():
    drafts = [Draft("methods", "We saw 1200 adults in 7 towns.", True), Draft("results", "Sleep was", False)]
    summary = compose(NEW, drafts, Budget(), recognised=True, flat=False)
    assert (summary.text, summary.unsupported_numbers) == ("We saw 1200 adults in 7 towns.", ("7",))
    assert "results part is left out" in summary.notes[0]
    summary = compose(NEW, drafts[1:], Budget(), recognised=True, flat=False)
    assert (summary.text, summary.notes) == ("Sleep was…", (CUT_OFF,))


def test_a_stage_cuts_when_collating_and_a_cut_target_has_no_end():
    task, _ = create()
    example = task.examples(PAPERS[0])[0]
    assert sources_and_targets(task, [example], Limits(3, 4)) == (["Many adults sleep"], ["We tested druga."])
    assert task.collate([example], Limits(3, 4)).counts == {"tokens": 4}
    assert task.collate([example], None).inputs["target"][0, 4] == task.codec.end


def test_the_flat_baseline_cuts_each_section_to_its_share():
    task, model = create(flat=True, source_length=12, target_length=8)
    examples = task.examples(PAPERS[0])
    assert sources_and_targets(task, examples, None) == (
        ["Many adults sleep We gave the Sleep grew longer The drug is"],
        ["We tested In all Sleep improved The drug"],
    )
    assert sources_and_targets(task, examples, Limits(4, 2)) == (["Many We Sleep The"], ["We In Sleep The"])
    assert {s.heading for s in task.summarize(model.eval(), [NEW], Budget())[0].sentences} == {"Summary"}


def test_the_best_sentences_fill_the_limit_in_their_own_order():
    codec = WordCodec.create(["One a. Two b. Three c. Four d."], 100)
    passage = best(codec, ["One a.", "Two b.", "Three c.", "Four d."], np.array([0.1, 0.5, 0.2, 0.9]), 8, {})
    assert codec.decode(passage.ids.tolist(), {}) == "Two b. Four d."
    assert codec.decode(passage.cut(3).tolist(), {}) == "Four d."


def test_an_extractor_chooses_the_source(extractor, monkeypatch):
    def second_sentences(model, papers):
        assert not any(paper.abstract for paper in papers)
        return [np.array([0.1, 0.9] * 4) for _ in papers]

    monkeypatch.setattr(extractor[0], "score", second_sentences)
    task, _ = create(extractor, extractor="folder", source_length=7)
    assert sources_and_targets(task, task.examples(PAPERS[0])[:1], None)[0] == ["We asked whether druga helps."]
    assert task.examples_key() != create(source_length=7)[0].examples_key()


def test_an_extractor_scores_examples_on_the_device_that_the_task_is_given(extractor, monkeypatch):
    devices = []

    def note_device(model, papers):
        devices.append(next(model.parameters()).device.type)
        return [np.ones(len(paper.sentences)) for paper in papers]

    monkeypatch.setattr(extractor[0], "score", note_device)
    task, _ = create((extractor[0], deepcopy(extractor[1])), extractor="folder")
    assert (task.examples_device, create()[0].examples_device) == ("cpu", None)
    task.examples(PAPERS[0])
    task.examples_device = "meta"
    task.examples(PAPERS[0])
    assert devices == ["cpu", "meta"]


def test_coverage_starts_out_as_the_pointer_it_continues(trained):
    task, model = create(trained, architecture="coverage", init_from="folder", coverage_weight=0.5)
    assert task.codec.words == trained[0].codec.words
    batch = task.collate(task.examples(PAPERS[0]), None)
    losses = model(**batch.inputs)
    torch.testing.assert_close(losses["tokens"], trained[1](**batch.inputs)["tokens"])
    assert task.loss_weights() == {"tokens": 1.0, "coverage": 0.5}
    assert losses.keys() == batch.counts.keys() == {"tokens", "coverage"}


@pytest.mark.parametrize("name", ["attention", "coverage", "ranked", "t5", "bart", "pegasus", "led"])
def test_a_saved_model_is_the_same_model_under_any_decoding(name, checkpoints, extractor, tmp_path):
    settings = {"extractor": "folder"} if name == "ranked" else {"architecture": name}
    task, model = create(extractor, **pretrained(checkpoints, name) if name in checkpoints else settings)
    task.save(tmp_path)
    save_weights(model, tmp_path)
    loaded = SusieTask.load(task.config, tmp_path)
    copy = load_weights(loaded.empty_model(), tmp_path)
    inputs = [each.collate(each.examples(PAPERS[0]), None).inputs for each in (task, loaded)]
    torch.testing.assert_close(model.eval()(**inputs[0]), copy(**inputs[1]))
    assert task.summarize(model, [NEW], Budget()) == loaded.summarize(copy, [NEW], Budget())
    longer = SusieConfig(**task.config.model_dump() | {"decoding": {"max_length": 40}})
    assert task.examples_key() == loaded.examples_key() == SusieTask.load(longer, tmp_path).examples_key()


@pytest.mark.parametrize("family", ["t5", "bart"])
def test_a_pretrained_model_loses_no_character(family, checkpoints):
    task, model = create(**pretrained(checkpoints, family))
    sentence = "Sleep grew ≥2 ± 1 μg (p<0.05) in Łódź."
    ids = task.codec.encode(sentence, {})
    assert task.codec.decode(ids * 2, {}) == f"{sentence} {sentence}"
    assert not set(ids) & set(task.codec.banned)
    assert max(ids) < model.pretrained.get_input_embeddings().num_embeddings
    assert task.codec.decode(task.codec.frame("results")[0], {}).endswith("summarize results:")


def test_a_tokenizer_may_come_as_a_sentencepiece_model_alone(checkpoints, tmp_path):
    folder = shutil.copytree(checkpoints["pegasus"], tmp_path / "pegasus", ignore=shutil.ignore_patterns("tokenizer*"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "PegasusTokenizer"}))
    with (folder / "spiece.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(sentence.text for paper in PAPERS for sentence in paper.sentences),
            model_writer=file,
            vocab_size=60,
            pad_id=0,
            eos_id=1,
            unk_id=2,
            bos_id=-1,
            minloglevel=2,
        )
    task, _ = create(**pretrained(checkpoints, "pegasus") | {"pretrained": str(folder), "source_length": 16})
    assert task.codec.decode(task.codec.encode("The drug is safe.", {}), {}) == "The drug is safe."


def test_a_pretrained_model_takes_the_dropout_and_skips_no_layer(checkpoints):
    first = create(**pretrained(checkpoints, "bart"), dropout=0.0)
    second = create(first, **pretrained(checkpoints, "bart"), dropout=0.0, init_from="folder")
    inputs = first[0].collate(first[0].examples(PAPERS[0]), None).inputs
    assert len({model(**inputs)["tokens"].item() for _, model in (first, second) for _ in range(4)}) == 1


def test_a_budget_never_decodes_past_the_models_positions(checkpoints):
    task, model = create(**pretrained(checkpoints, "bart"))
    assert task.summarize(model.eval(), [NEW], Budget(words=500))


def test_wrong_settings_are_explained(checkpoints, trained, extractor):
    bart = pretrained(checkpoints, "bart")
    for opened, settings, message in [
        (None, bart | {"source_length": 500}, "source_length is 500, but .* at most"),
        (None, bart | {"decoding": {"max_length": 64}}, "max_length is 64, but .* at most 63"),
        (None, pretrained(checkpoints, "bert"), "isn't an encoder-decoder"),
        (trained, {"extractor": "folder"}, "isn't an extractor"),
        (extractor, {"init_from": "folder"}, "isn't a SUSIE model"),
        (trained, {"init_from": "folder", "architecture": "attention"}, "can't continue"),
        (trained, {"init_from": "folder", "hidden": 8}, "hidden is 8, but folder was trained with 24"),
    ]:
        with pytest.raises(UsageError, match=message):
            create(opened, **settings)
    for settings in ({"architecture": "pretrained"}, {"pretrained": "t5"}, {"decoding": {"max_length": 5}}):
        with pytest.raises(ValidationError):
            SusieConfig(**settings)
