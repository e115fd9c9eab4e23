"""prepare, evaluate and bulk summarizing on a real Ray, which these tests share."""

import importlib
import io
import json
import os
import re
import shutil
import tarfile
import time
from pathlib import Path
from statistics import fmean

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mlflow import MlflowClient

import raysum
from raysum import RaysumError, UsageError
from raysum.api.configs import load_training_config
from raysum.api.tokenizing import tokenize
from raysum.corpus.staging import Staging
from raysum.corpus.store import Corpus
from raysum.distributed.datasets import map_tables
from raysum.distributed.session import ray_session
from raysum.models.bundle import Bundle
from raysum.models.roles.labeller import load_labeller
from raysum.paper import ROLES
from raysum.steps import Step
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


def log_of(folder):
    return (folder / "log.txt").read_text()


def test_prepare_equals_one_process_and_guards_what_is_there(archive, articles, tmp_path):
    result = raysum.prepare([archive, articles], (tmp_path / "ray").as_uri())
    alone = build_corpus([archive, articles], tmp_path / "alone")
    assert (result.fingerprint, result.counts) == (alone.fingerprint, alone.counts)
    assert (sum(result.counts.values()), result.counts["rejected"]) == (736, 1)
    assert list(Corpus.open(result.corpus).papers("val")) == list(alone.papers("val"))
    assert Corpus.open(result.corpus).manifest["files"] == alone.manifest["files"]
    counted = re.findall(r"Operator [1-9] (\S+):(?s:.*?)rows per block:.* (\d+) total", log_of(tmp_path / "ray"))
    steps = [(re.findall(r"\((\w+)\)", name), int(rows)) for name, rows in counted]
    assert steps == [(["read"], 736), (["parse", "label", "write"], 736), (["publish"], 735)]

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
    log = log_of(tmp_path / "out")
    assert re.search(r"Traceback .*in _prepare_corpus.*RaysumError: no usable paper", log, re.DOTALL)


def test_a_workers_error_is_one_line_and_its_traceback_is_logged(tmp_path):
    def divide(table):
        return pa.table({"inverse": [1 / number for number in table["number"].to_pylist()]})

    one_line = r"^unexpected error \(ZeroDivisionError: division by zero\)$"
    with pytest.raises(RaysumError, match=one_line), log_file(Location.of(tmp_path)):
        list(map_tables("dividing", [pa.table({"number": [1, 0]})], Step("divide", divide)))
    log = log_of(tmp_path)
    worker = re.search(r"raysum\[(\d+)\]: A worker failed.\nTraceback .*in divide\n.*ZeroDivisionError", log, re.DOTALL)
    assert int(worker[1]) != os.getpid()


def test_a_passing_storage_error_costs_a_retry(articles, corpus, tmp_path, monkeypatch):
    class FailsOnce(Staging):
        def record_file(self, piece):
            if not (tmp_path / "failed").exists():
                (tmp_path / "failed").write_text(str(os.getpid()))
                raise OSError("AWS Error SLOW_DOWN during PutObject operation")
            return super().record_file(piece)

    monkeypatch.setattr(importlib.import_module("raysum.api.prepare"), "Staging", FailsOnce)
    assert raysum.prepare(articles, tmp_path / "out").fingerprint == corpus.fingerprint
    assert int((tmp_path / "failed").read_text()) != os.getpid()


def test_datasets_give_the_corpus_that_their_records_give(tmp_path):
    import ray

    import datasets

    papers = map(make_paper, range(12))
    rows = [{"id": p.id, "paper": " ".join(s.text for s in p.sentences), "abstract": p.reference} for p in papers]
    for name, some in (("train", rows[:8]), ("val", rows[8:])):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, some)))
    files = build_corpus(sorted(tmp_path.glob("*.jsonl")), tmp_path / "files", columns={"text": "paper"})

    def prepare(train, val):
        return raysum.prepare({"train": train, "validation": val}, tmp_path / "out", text_column="paper")

    selected = datasets.Dataset.from_list(rows).select(range(8, 12))
    result = prepare(ray.data.from_items(rows[:8], override_num_blocks=3), selected)
    assert (result.fingerprint, result.counts) == (files.fingerprint, {"train": 8, "val": 4, "test": 0, "rejected": 0})
    # The rows say whether the inputs are the same, whichever library holds them.
    assert prepare(datasets.Dataset.from_list(rows[:8]).to_iterable_dataset(), selected) == result
    with pytest.raises(UsageError, match="other inputs"):
        prepare(selected, selected)
    with pytest.raises(UsageError, match=r"^dataset has no rows"):
        raysum.prepare(selected.select([]), tmp_path / "empty")
    with pytest.raises(UsageError, match="not 'extra'"):
        raysum.prepare({"extra": selected}, tmp_path / "extra")
    with pytest.raises(UsageError, match="not a dict"):
        raysum.prepare(rows, tmp_path / "rows")


def test_a_user_reads_a_corpus_as_the_manual_says(tmp_path, monkeypatch):
    import ray

    write_articles(tmp_path / "in", range(20))
    (tmp_path / "in/bad.xml").write_text("<article><front>")
    corpus = build_corpus([tmp_path / "in"], tmp_path / "mine")
    (tmp_path / "mine/log.txt").touch()
    ids = {split: [paper.id for paper in corpus.papers(split)] for split in ("train", "val", "test")}
    # Ray would start eight processes for each of these reads.
    monkeypatch.setenv("RAY_DATA_PARQUET_FOOTER_NUM_ACTORS", "1")

    train = ray.data.read_parquet(f"{corpus.location}/train").take_all()
    assert [row["id"] for row in train] == ids["train"]
    assert list(train[0]["body"][0]["oracle"]) == [s.oracle for s in next(corpus.papers("train")).body[0].sentences]
    notes = [f"{corpus.location}/rejects.parquet", f"{corpus.location}/warnings.parquet"]
    everything = ray.data.read_parquet(str(corpus.location), skip_paths=notes).take_all()
    assert sorted(row["id"] for row in everything) == sorted(id for some in ids.values() for id in some)


def test_tokenizing_gives_the_first_papers_examples_in_order(archive, model, tmp_path):
    # Ray could take this name for a partition's, or a part of it for a URI's options.
    corpus = build_corpus([archive], tmp_path / "size=all #1?")
    tokenize(corpus, 250, Location.of(model), Location.of(tmp_path / "examples"))
    task, found = Bundle.open(Location.of(model)).task(), Examples(tmp_path / "examples")
    expected = [example for paper in corpus.papers("train", 250) for example in task.examples(paper)]
    assert found.sizes.tolist() == list(map(task.example_size, expected))
    for number, example in enumerate(expected):
        assert {k: v.tolist() for k, v in found[number].items()} == {k: v.tolist() for k, v in example.items()}


@pytest.mark.parametrize("damage", ["one letter", "the end"])
def test_evaluate_names_a_damaged_file(corpus, tmp_path, damage):
    shutil.copytree(corpus.location.path, tmp_path / "corpus")
    (file,) = (tmp_path / "corpus/test").iterdir()
    # Without compression, only the page's checksum can tell that a letter has changed.
    pq.write_table(pq.read_table(file), file, compression="none", write_page_checksum=True)
    data = file.read_bytes()
    file.write_bytes(data.replace(b"Crucially", b"Crucialty", 1) if damage == "one letter" else data[:-50])
    with pytest.raises(RaysumError, match=rf"^{file}: this part of the corpus can't be read \(.*\)$"):
        raysum.evaluate(tmp_path / "corpus", "lead")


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
        return pa.table({"pid": [os.getpid()]})

    read = Step("read", lambda _: (pa.table({"data": [os.urandom(1 << 20)]}) for _ in range(4)), light=True)
    met = map_tables("meeting", [pa.table({"item": [1]})], read, Step("meet", meet), block_bytes=1 << 19)
    assert len(pa.concat_tables(met)["pid"].unique()) > 1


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
