"""The extractor's options beyond the paper's model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from pydantic import ValidationError

from raysum.config.extractor import ExtractorConfig
from raysum.models.bundle import load_weights, save_weights
from raysum.models.extractor.picking import Judgement, pick
from raysum.models.extractor.task import ExtractTask
from raysum.models.extractor.word_reader import count_losses
from raysum.models.task import Setup
from raysum.paper import Budget, Section, Sentence
from raysum.text.ngrams import NGrams
from tests.support.models import WORD_READER
from tests.support.papers import MARKER, make_paper, paper_of


def create(**settings):
    torch.manual_seed(0)
    setup = Setup(lambda: map(make_paper, range(20)), None)
    return ExtractTask.create(ExtractorConfig(**WORD_READER | settings), setup)


@pytest.fixture(scope="module")
def trained():
    task, model = create()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for step in range(80):
        batch = task.collate([task.examples(make_paper(4 * step + i))[0] for i in range(4)], None)
        sum(value / batch.counts[term] for term, value in model(**batch.inputs).items()).backward()
        optimizer.step()
        optimizer.zero_grad()
    return task, model.eval()


def summary_of(trained, paper, budget, **settings):
    task, model = trained
    changed = ExtractTask(task.config.model_copy(update=settings), None, task.lexicon)
    return changed.summarize(model, [paper.without_abstract()], budget)[0]


@pytest.mark.parametrize("selection", ["top", "discount", "expected"])
def test_it_learns_to_pick_the_abstracts_sentences(trained, selection):
    papers = [make_paper(number) for number in range(9000, 9010)]
    texts = [summary_of(trained, paper, Budget(sentences=4), selection=selection).text for paper in papers]
    assert "".join(texts).lower().count(MARKER) >= 36


@pytest.mark.parametrize(
    ("settings", "picks"), [({}, [0, 2]), ({"selection": "discount"}, [0, 1]), ({"readable": True}, [0, 1])]
)
def test_only_plain_selection_takes_a_rewording_of_an_earlier_pick(settings, picks):
    texts = [f"The drug lowered blood pressure in older {who}." for who in ("men", "women")]
    texts.insert(1, "No patient left the trial before its end.")
    judgement = Judgement(np.array([0.9, 0.3, 0.8]), NGrams(texts), None)
    summary = pick(paper_of(*texts), judgement, Budget(sentences=2), ExtractorConfig(**settings))
    assert [sentence.sentence for sentence in summary.sentences] == picks


@pytest.mark.parametrize("budget", [Budget(words=60), Budget(sentences=6), Budget(words=10**30)])
def test_a_list_with_one_whole_sentence_is_still_summarized_with_a_note(trained, budget):
    texts = [s.text.rstrip(".") for s in make_paper(1, per_section=9).sentences]
    summary = summary_of(trained, paper_of(*texts, "The meeting was held on a Tuesday."), budget, readable=True)
    assert len(summary.sentences) >= 5
    assert "too few whole sentences" in summary.notes[0]


@pytest.mark.parametrize("texts", [["短い文です。"], ["…", "One."], ["word " * 500], ["a fragment with no end to it"]])
def test_a_paper_with_no_usable_sentence_still_gets_a_summary(trained, texts):
    assert summary_of(trained, paper_of(*texts), Budget(words=50), readable=True).sentences


@pytest.mark.parametrize("with_encoder", [False, True])
def test_a_batch_loses_the_sum_of_its_papers_and_a_saved_model_the_same(encoder, tmp_path, with_encoder):
    task, model = create(**({"encoder": str(encoder), "window": 48} if with_encoder else {}))
    papers = [make_paper(number, per_section=number) for number in (1, 6, 3)]
    papers[0] = replace(papers[0], body=(Section("Empty", "other", ()), *papers[0].body))
    papers[2] = replace(papers[2], body=(*papers[2].body, Section("", "other", (Sentence("—"),))))
    together = model.eval()(**task.collate([task.examples(paper)[0] for paper in papers], None).inputs)

    task.save(tmp_path)
    save_weights(model, tmp_path)
    task = ExtractTask.load(task.config, tmp_path)
    model = load_weights(task.empty_model(), tmp_path)
    alone = [model(**task.collate(task.examples(paper), None).inputs) for paper in papers]
    assert list(together) == ["selection", "section", "counts"]
    for term, value in together.items():
        torch.testing.assert_close(value, sum(losses[term] for losses in alone))


def test_the_probabilities_of_all_counts_add_up_to_one():
    counts = torch.arange(20000.0)
    for level, slope in ((-9.0, 2.0), (0.0, 1.5), (12.0, 4.0)):
        losses = count_losses(torch.tensor([[level, slope]]).expand(len(counts), 2), counts)
        assert (-losses).exp().sum().item() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"encoder": None}, "needs features or a word_width"),
        ({"encoder": None, "features": True, "width": 10}, "heads must divide width"),
        ({"count_weight": 1}, "needs a word_width"),
        ({"selection": "expected"}, "trained with a count_weight"),
    ],
)
def test_options_that_dont_fit_together_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        ExtractorConfig(**settings)
