import json

import pytest
import torch

from raysum import Summarizer, UsageError
from raysum.api.configs import load_training_config
from raysum.api.train import open_training_corpus
from raysum.config.extractor import RolesConfig
from raysum.models.roles.labeller import labeller_fingerprint
from raysum.models.roles.task import RolesTask
from raysum.paper import ROLES, Paper, Section, Sentence
from raysum.storage.location import Location
from raysum.text.abstract_roles import abstract_roles, heading_role
from tests.support.models import extractor_config, extractor_settings
from tests.support.papers import make_paper
from tests.support.pipeline import build_corpus
from tests.support.roles import CUES, labelled_record, write_labelled


@pytest.mark.parametrize(
    ("heading", "role"),
    [
        ("BACKGROUND", "background"),
        ("Aim of the study", "objective"),
        ("Design, setting and participants", "method"),
        ("Findings", "result"),
        ("Conclusions", "result"),
        ("Trial registration", "other"),
        ("Background and aims", None),
        ("Methods and results", None),
        ("", None),
    ],
)
def test_a_heading_gives_a_role_only_if_it_names_one(heading, role):
    assert heading_role(heading) == role


def test_a_background_that_may_end_with_the_objective_leaves_that_sentence_unlabelled():
    def roles(*headings):
        parts = tuple(Section(heading, "other", (Sentence("One."), Sentence("Two."))) for heading in headings)
        return abstract_roles(Paper("p", "", parts, ()))

    assert roles("Background", "Results") == ["background", None, "result", "result"]
    assert roles("Background", "Aims") == ["background", "background", "objective", "objective"]


def test_the_recipe_takes_labelled_and_structured_abstracts_and_names_the_rest(articles, tmp_path):
    good = labelled_record(1)
    lines = [good, good | {"labels": ["method"]}, good | {"labels": ["aside"] * len(good["labels"])}]
    lines.append({"id": "plain", "text": "A body of some words. And more of it.", "abstract": "No headings here."})
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, lines)))
    corpus = build_corpus([tmp_path / "train.jsonl", articles / "val"], tmp_path / "corpus", recipe="roles")
    (paper,) = corpus.papers("train")
    assert abstract_roles(paper) == good["labels"]
    assert corpus.counts["val"] == 6
    causes = [reject["cause"].partition(":")[0] for reject in corpus.rejects()]
    assert causes == ["not one label a sentence", "an unknown role", "the abstract has no roles"]


@pytest.mark.slow
def test_it_learns_roles_and_gives_every_body_sentence_one(encoder, tmp_path):
    corpus = build_corpus([write_labelled(tmp_path / "in")], tmp_path / "corpus", recipe="roles")
    torch.manual_seed(0)
    settings = extractor_settings(encoder) | {"pooling": "mean", "context": 3, "layers": 0}
    task, model = RolesTask.create(RolesConfig(**settings), None)
    batch = task.collate([example for paper in corpus.papers("train") for example in task.examples(paper)], None)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    for _ in range(60):
        model(**batch.inputs)["role"].backward()
        optimizer.step()
        optimizer.zero_grad()
    right, labelled = map(sum, zip(*(task.accuracy(model.eval(), p) for p in corpus.papers("val")), strict=True))
    assert right == labelled > 0

    wanted = [ROLES[number % 5] for number in range(211)]
    sentences = tuple(Sentence(f"{CUES[role]} {CUES[role]} zotuv.", oracle=True) for role in wanted)
    body = (Section("Empty", "other", ()), Section("Long", "other", sentences))
    found = task.with_roles(model, Paper("p", "", (), body)).sentences
    assert found == [Sentence(s.text, True, role) for s, role in zip(sentences, wanted, strict=True)]


def test_a_labeller_and_a_summarizer_cant_stand_in_for_each_other(labeller, model):
    with pytest.raises(UsageError, match="writes no summaries: its task is 'roles'"):
        Summarizer.load(labeller).summarize(make_paper(1))
    with pytest.raises(UsageError, match="isn't a role labeller"):
        labeller_fingerprint(Location.of(model))


def test_training_on_roles_needs_a_corpus_that_has_them(corpus, encoder, tmp_path):
    config = load_training_config(extractor_config(corpus.location, tmp_path, encoder), ["model.second_task=roles"])
    with pytest.raises(UsageError, match="prepare it with --roles"):
        open_training_corpus(config)
