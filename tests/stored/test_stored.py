"""What earlier releases stored must open whole. Never rewrite an archive here: a new format version adds one.

`v1.tar.xz` holds a corpus of generated papers, a sweep of one extractor trial that was stopped after step 2 of 4, and
a SUSIE pointer-generator. `v2.tar.xz` holds a corpus with roles, the labeller that gave them, and an extractor with
features and a word reader. `expected.json` in each records what the release that wrote them did with them.
"""

import json
import tarfile
from pathlib import Path

import pytest
import torch

from raysum import Summarizer
from raysum.api.configs import load_sweep
from raysum.corpus.store import Corpus
from raysum.models.bundle import Bundle
from raysum.models.roles.labeller import load_labeller
from raysum.storage.location import Location
from raysum.training.events import Notice
from tests.support.pipeline import last_state, set_up_run


def losses(model, paper):
    task, network = Bundle.open(Location.of(model)).load()
    sums = network(**task.collate(task.examples(paper), None).inputs)
    return {term: value.item() for term, value in sums.items()}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads((tmp_path / "expected.json").read_text())


def test_the_corpus_opens_whole(stored):
    (paper,) = Corpus.open("corpus").papers("test")
    assert paper.to_dict() == stored["paper"]
    assert [sentence.oracle for sentence in paper.sentences] == stored["oracle"]
    assert [sentence.role for sentence in paper.sentences] == stored.get("roles", [None] * len(paper.sentences))


@pytest.mark.parametrize("stored", [Path(__file__).with_name("v2.tar.xz")], indirect=True)
def test_the_labeller_gives_the_same_roles(stored):
    (paper,) = Corpus.open("corpus").papers("test")
    labelled = load_labeller(Location.of("labeller"), "cpu")(paper.without_abstract())
    assert [sentence.role for sentence in labelled.sentences] == stored["roles"]


def test_the_models_compute_the_same_losses_and_summarize(stored):
    (paper,) = Corpus.open("corpus").papers("test")
    for model, expected in stored["losses"].items():
        assert losses(model, paper) == pytest.approx(expected, rel=1e-4)
        assert Summarizer.load(model).summarize(paper, sentences=3).text


@pytest.mark.slow
@pytest.mark.parametrize("stored", [Path(__file__).with_name("v1.tar.xz")], indirect=True)
def test_the_sweep_and_its_checkpoint_resume(stored, pool):
    sweep, corpus = load_sweep(stored["sweep"]), Corpus.open("corpus")
    sweep.claim(corpus.fingerprint)
    (trial,) = sweep.trials()
    config = sweep.config_of(trial)
    assert sweep.folder(trial).check(config, corpus.fingerprint)
    outcome, events = pool.run(config, set_up_run(config))
    assert (outcome.step, events[0]) == (4, Notice("Resuming from step 2."))
    head = last_state(config.output)["weights/selection_head.weight"]
    torch.testing.assert_close(head, torch.tensor(stored["final_head"]), atol=1e-4, rtol=0)
