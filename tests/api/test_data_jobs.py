"""prepare, evaluate and bulk summarizing on a real Ray, which these tests share."""

import io
import json
import os
import re
import tarfile
import time
from pathlib import Path
from statistics import fmean

import pytest
from mlflow import MlflowClient

import raysum
from raysum import RaysumError, UsageError
from raysum.api.configs import load_training_config
from raysum.corpus.store import Corpus
from raysum.distributed.fanout import map_items
from raysum.distributed.session import ray_session
from raysum.models.roles.labeller import load_labeller
from raysum.paper import ROLES
from raysum.storage.location import Location
from raysum.storage.log_file import log_file
from raysum.text.rouge import rouge
from raysum.training.examples import Examples
from tests.support.models import extractor_config
from tests.support.papers import make_paper, to_jats, write_articles
from tests.support.pipeline import build_corpus, set_up_run
from tests.support.pmc import Mirror
from tests.support.processes import descendants, living, started, wait_for
from tests.support.roles import write_labelled

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", autouse=True)
def _ray():
    with ray_session():
        yield


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = write_articles(tmp_path_factory.mktemp("many"), range(700))
    (folder / "PMC5.xml").write_text("<article><front>")
    path = tmp_path_factory.mktemp("archive") / "papers.tar.gz"
    with tarfile.open(path, "w:gz") as tar:
        tar.add(folder, "papers")
    return path


def test_prepare_equals_one_process_and_guards_what_is_there(archive, articles, tmp_path):
    result = raysum.prepare([archive, articles], (tmp_path / "ray").as_uri())
    alone = build_corpus([archive, articles], tmp_path / "alone")
    assert (result.fingerprint, result.counts) == (alone.fingerprint, alone.counts)
    assert (sum(result.counts.values()), result.counts["rejected"]) == (736, 1)
    assert list(Corpus.open(result.corpus).papers("val")) == list(alone.papers("val"))

    assert raysum.prepare([archive, articles], tmp_path / "ray") == result
    with pytest.raises(UsageError, match="other inputs or settings"):
        raysum.prepare(articles, tmp_path / "ray")
    with pytest.raises(UsageError, match="isn't empty"):
        raysum.prepare(articles, tmp_path, overwrite=True)
    raysum.prepare(articles, tmp_path / "ray", overwrite=True)
    assert len(list((tmp_path / "ray").glob("*/*.parquet"))) == 3


def test_prepare_fails_only_if_nothing_is_usable(tmp_path):
    (tmp_path / "bad.xml").write_text("<article><front>")
    with pytest.raises(RaysumError, match=r"no usable paper among 1 \(.*bad.xml"):
        raysum.prepare(tmp_path / "bad.xml", tmp_path / "out")
    assert not (tmp_path / "out/manifest.json").exists()
    log = (tmp_path / "out/log.txt").read_text()
    assert re.search(r"Traceback .*in _prepare_corpus.*RaysumError: no usable paper", log, re.DOTALL)


def test_a_workers_error_is_one_line_and_its_traceback_is_logged(tmp_path):
    def divide(number):
        return 1 / number

    one_line = r"^unexpected error \(ZeroDivisionError: division by zero\)$"
    with pytest.raises(RaysumError, match=one_line), log_file(Location.of(tmp_path)):
        list(map_items(divide, [1, 0]))
    log = (tmp_path / "log.txt").read_text()
    worker = re.search(r"raysum\[(\d+)\]: A worker failed.\nTraceback .*in divide\n.*ZeroDivisionError", log, re.DOTALL)
    assert int(worker[1]) != os.getpid()


def test_a_recipe_reads_a_pipe_and_its_corpus_is_scored_by_its_protocol(tmp_path, monkeypatch):
    paper = make_paper(1, per_section=40)
    (tmp_path / "blog.json").write_text(json.dumps({"id": "stdin", "summary": [s.text for s in paper.sentences]}))

    def prepare(piped):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(to_jats(piped).encode())))
        return raysum.prepare(["-", tmp_path / "blog.json"], tmp_path / "out", recipe="longsumm")

    result = prepare(paper)
    assert (result.statistics["oracle sentences"]["all"]["mean"], prepare(paper)) == (30, result)
    with pytest.raises(UsageError, match="other inputs"):
        prepare(make_paper(2))
    split = max(result.counts, key=result.counts.get)
    evaluation = raysum.evaluate(result.corpus, "lead", split=split)
    # The first 600 words are under half of the reference, and nearly all of its first 600 tokens.
    assert evaluation.models[0].rouge["rouge1"].mean > 95
    assert (evaluation.settings["words"], "LongSumm's protocol" in evaluation.settings["rouge"]) == (600, True)


def test_fetch_on_ray_equals_fetch_here(bucket, tmp_path):
    mirror = Mirror(bucket)
    for number in range(1, 5):
        mirror.add(number, is_retracted=number == 2)
    there, here = (raysum.fetch(out=tmp_path / str(ray), first=2, ray=ray, **mirror.options) for ray in (True, False))
    assert (there.fetched, there.skipped) == (here.fetched, here.skipped) == (2, {"PMC2": "retracted"})
    assert (tmp_path / "True/PMC3.xml").read_text() == to_jats(make_paper(3))


def test_a_killed_prepare_is_no_corpus_and_is_not_redone(archive, tmp_path, capsys):
    out = tmp_path / "corpus"
    with started("prepare", archive, "--out", out) as process:
        wait_for(lambda: any(out.glob(".raysum-unfinished/*/*.json")), process)
        children = descendants(process)
        process.kill()
        wait_for(lambda: not living(children), seconds=120)
    with pytest.raises(UsageError, match="is not a corpus"):
        Corpus.open(out)
    assert raysum.prepare(archive, out).fingerprint == build_corpus([archive], tmp_path / "alone").fingerprint
    assert "articles were done by an earlier attempt" in capsys.readouterr().err


def test_the_pieces_of_one_item_go_to_several_workers(tmp_path):
    def meet(piece):
        """Returns once a second worker has a piece too."""
        (tmp_path / str(os.getpid())).touch()
        deadline = time.monotonic() + 60
        while len(list(tmp_path.iterdir())) < 2 and time.monotonic() < deadline:
            time.sleep(0.05)
        return os.getpid()

    assert len(set(map_items(meet, [4], expand=lambda count: (os.urandom(1 << 20) for _ in range(count))))) > 1


def test_evaluate_scores_what_summarize_writes(corpus, model, tmp_path):
    file = tmp_path / "predictions.jsonl"
    result = raysum.evaluate(corpus.location.uri, ["lead", model, "oracle"], split="train", words=40, predictions=file)
    lead, trained, oracle = result.models
    papers = list(corpus.papers("train"))
    summaries = list(raysum.Summarizer.load(model).summarize_all(papers, words=40))
    expected = fmean(rouge(paper.reference, s.text)["rouge2"] for paper, s in zip(papers, summaries, strict=True))
    assert trained.rouge["rouge2"].mean == pytest.approx(expected)
    assert trained.difference["rouge2"].mean == pytest.approx(expected - lead.rouge["rouge2"].mean)
    assert oracle.rouge["rougeLsum"].mean == 100
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    assert [row["summary"] for row in rows if row["model"] == model] == [summary.text for summary in summaries]


def test_a_report_is_written_and_logged(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="compares two models, not 1"):
        raysum.evaluate(corpus.location.uri, "lead", report="report.html")
    result = raysum.evaluate(corpus.location.uri, ["builtin", "oracle"], words=30, report="report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<tr><th>IMPROVED</th><td>6</td>" in page
    client = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    (run,) = client.search_runs([client.get_experiment_by_name("raysum").experiment_id])
    assert run.data.metrics["difference/rouge2"] == pytest.approx(result.models[1].difference["rouge2"].mean)
    assert Path(client.download_artifacts(run.info.run_id, "report.html")).read_text() == page


def test_a_labeller_trains_and_prepare_applies_it(articles, corpus, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    abstracts = raysum.prepare([write_labelled(tmp_path / "labelled"), articles], "abstracts", recipe="roles")
    settings = {"model.task": "roles", "engine": "ddp", "tracking.log_model": False}
    labeller = raysum.train(extractor_config(abstracts.corpus, "labeller", encoder), settings)
    assert 0 < labeller.validation["accuracy"] == labeller.validation["score"]

    labelled = Corpus.open(raysum.prepare(articles, "labelled-corpus", roles=labeller.model).corpus)
    with_roles = load_labeller(Location.of(labeller.model), "cpu")
    assert list(labelled.papers("val")) == list(map(with_roles, corpus.papers("val")))
    assert (labelled.has_roles, corpus.has_roles) == (True, False)
    config = load_training_config(extractor_config(labelled.location, "run", encoder), ["model.second_task=roles"])
    roles = [ROLES.index(sentence.role) for sentence in next(labelled.papers("train")).sentences]
    assert Examples(Path(set_up_run(config).path))[0]["labels"].tolist() == roles


def test_bulk_summaries_equal_local_ones(archive):
    errors = []
    options = {"sentences": 2, "on_error": errors.append}
    assert list(raysum.summarize(archive, ray=True, **options)) == list(raysum.summarize(archive, **options))
    assert [error.source.rpartition("/")[2] for error in errors] == ["PMC5.xml"] * 2


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"workers": 4096, "batch_size": 4096}, "workers=4096 with 1 CPU each is more than there is"),
        ({"workers": 1, "cpus_per_worker": 4096, "device": "gpu"}, "1 GPU each is more than there is"),
        ({"model.encoder": "nobody/nothing"}, "can't load 'nobody/nothing'"),
    ],
)
def test_train_refuses_what_cannot_run(corpus, encoder, tmp_path, overrides, cause):
    with pytest.raises(UsageError, match=cause):
        raysum.train(extractor_config(corpus.location, tmp_path / "run", encoder), overrides)
