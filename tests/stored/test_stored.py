"""What earlier releases stored must mean what it did. Never rewrite an archive here: a new format version adds one.

`v1.tar.xz` holds a corpus of generated papers, a sweep of one extractor trial that was stopped after step 2 of 4, and
a SUSIE pointer-generator. `v2.tar.xz` holds a corpus with roles, the labeller that gave them, and an extractor with
features and a word reader. `checkpoint-2.tar.xz` holds a run on that corpus, which two workers stopped after step 2
of 4. `expected.json` in each records what the release that wrote them did with them.

The checks go through the public interface, so that they hold however the code behind it is arranged.
"""

import json
import tarfile
from pathlib import Path

import pyarrow.parquet
import pytest
import safetensors.numpy

import raysum
from raysum.distributed.session import ray_session

VERSIONS = sorted(path.name.partition(".")[0] for path in Path(__file__).parent.glob("v*.tar.xz"))

# The release that stored each model gave these three-sentence summaries of its corpus's test paper.
SUMMARIES = {
    "v1/sweep/trials/000/model": [
        "Zotuv zomek batuv tepod bamek kopod zopod balan temek kotuv telan korig.",
        "Zotuv rulan rulan zopod rutuv kolan batuv kotuv bamek komek.",
        "Kolan temek komek rumek rulan mipod mirig tepod rulan komek zolan.",
    ],
    "v1/susie/model": [f"Crucially{' kopod' * 14}…"],
    "v2/words": [
        "Tepod telan zomek balan mipod kotuv mirig rutuv.",
        "Crucially zotuv rurig rumek zomek tetuv rupod mituv kolan rupod tetuv zomek.",
        "Zopod zolan mimek mirig zolan zolan.",
    ],
}


def read_json(file):
    return json.loads(Path(file).read_text())


@pytest.fixture(autouse=True)
def expected(tmp_path, monkeypatch):
    """Unpacks each archive into a folder of its name, in the working folder."""
    for version in VERSIONS:
        with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz")) as archive:
            archive.extractall(tmp_path / version, filter="data")
    monkeypatch.chdir(tmp_path)
    return {version: read_json(f"{version}/expected.json") for version in VERSIONS}


@pytest.fixture(scope="module")
def _ray():
    """Each call would start a Ray of its own, which takes longer than its work."""
    with ray_session():
        yield


@pytest.mark.parametrize("version", VERSIONS)
def test_the_corpus_has_the_same_text(expected, version):
    assert [paper.to_dict() for paper in raysum.read(f"{version}/corpus/test")] == [expected[version]["paper"]]


@pytest.mark.parametrize("model", SUMMARIES)
def test_the_model_writes_the_same_summary(model):
    (summary,) = raysum.summarize(f"{model[:2]}/corpus/test", model=model, sentences=3)
    assert summary.text.splitlines() == SUMMARIES[model]


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_the_corpus_has_the_same_labels(_ray, expected, version):
    stored = expected[version]
    evaluation = raysum.evaluate(f"{version}/corpus", "oracle", predictions="oracle.jsonl")
    sentences = [text for section in stored["paper"]["body"] for text in section["sentences"]]
    picked = [text for text, label in zip(sentences, stored["oracle"], strict=True) if label]
    assert read_json("oracle.jsonl")["summary"].splitlines() == picked
    assert evaluation.settings["corpus"] == read_json(f"{version}/corpus/manifest.json")["fingerprint"]


@pytest.mark.slow
def test_the_labeller_gives_the_same_roles(_ray, expected):
    raysum.prepare("v2/corpus/test", "again", roles="v2/labeller")
    (row,) = pyarrow.parquet.read_table("again/test").to_pylist()
    assert [role for section in row["body"] for role in section["roles"]] == expected["v2"]["roles"]


@pytest.mark.slow
def test_the_model_gets_the_scores_that_were_stored_with_it(_ray):
    stored = read_json("v1/sweep/trials/000/model/model.json")["training"]["validation"]
    (scores,) = raysum.evaluate("v1/corpus", "v1/sweep/trials/000/model", split="val", sentences=3).models
    found = {name: estimate.mean for name, estimate in scores.rouge.items()} | {"words": scores.words}
    assert found == pytest.approx({name: value for name, value in stored.items() if name != "score"})


@pytest.mark.slow
def test_the_sweep_resumes_and_ends_with_the_same_weights(_ray, expected, monkeypatch):
    monkeypatch.chdir("v1")
    (trial,) = raysum.tune(expected["v1"]["sweep"], {"tracking.log_model": False}).trials
    assert (trial.status, trial.steps, trial.values) == ("finished", 4, {"model.alpha": 0.75})
    assert trial.notices[-1] == "Resuming from step 2."  # A busy machine adds a notice of the wait.
    state = safetensors.numpy.load_file("sweep/trials/000/checkpoints/step-000000004/shard-00000.safetensors")
    assert state["weights/selection_head.weight"][0] == pytest.approx(expected["v1"]["final_head"][0], abs=1e-4)


@pytest.mark.slow
def test_a_checkpoint_in_two_shards_resumes_on_one_worker(_ray, capsys):
    with tarfile.open(Path(__file__).with_name("checkpoint-2.tar.xz")) as archive:
        archive.extractall(filter="data")
    stored = read_json("expected.json")
    assert raysum.train(stored["config"], ["engine=ddp"]).steps == 4
    assert "Resuming from step 2." in capsys.readouterr().err
    weights = safetensors.numpy.load_file("run/model/weights.safetensors")
    assert weights["selection_head.weight"][0] == pytest.approx(stored["final_head"], abs=1e-4)
