"""examples/plugin, installed by pip and used from a user's program; and what is said about plugins that are broken."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from statistics import fmean

import pytest

from raysum.environment import PRIVATE
from tests.support.host import ROOT, clean_environment, run_program
from tests.support.papers import make_paper, write_articles
from tests.support.processes import raysum_command

SPLITS = {"train": range(1000, 1024), "val": range(2000, 2004), "test": range(3000, 3004)}

# The steps share one Ray, because starting it takes longer than any of them.
PROGRAM = """
import json, logging, os
import psutil, torch
import raysum
from raysum.distributed.session import ray_session
from tests.support.host import watching

logging.basicConfig(level=logging.WARNING)
found = {"changes": {}}
with watching(found["changes"], "prepare, train and evaluate"), ray_session():
    import ray

    prepared = raysum.prepare("papers", "corpora/mine")
    settings = {"optimizer.lr": 0.3, "validation.sentences": 4, "tracking.log_model": False}
    trained = raysum.train("plugin/train.yaml", settings)
    evaluation = raysum.evaluate("corpora/mine", ["lead", trained.model], sentences=4)
    found["worker"] = ray.get(ray.remote(lambda: dict(os.environ)).remote())
    found["daemons"] = {child.name(): child.environ() for child in psutil.Process().children()}
found["summaries"] = [summary.text for summary in raysum.summarize("papers/test", model=trained.model, sentences=4)]
found |= {"counts": prepared.counts, "rejects": prepared.reject_causes, "validation": trained.validation}
print(json.dumps(found | evaluation.to_dict()))
"""


def to_org(paper):
    def text(*sections):
        return "\n".join(sentence.text for section in sections for sentence in section.sentences)

    parts = [("Abstract", text(*paper.abstract)), *((section.heading, text(section)) for section in paper.body)]
    return f"#+TITLE: {paper.title}\n#+AUTHOR: A. Moss\n\n" + "".join(f"* {head}\n{body}\n\n" for head, body in parts)


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    # pip builds inside the source folder, so it gets a copy.
    shutil.copytree(ROOT / "examples/plugin", folder / "plugin")
    offline = ("--no-deps", "--no-build-isolation", "--no-index", "--disable-pip-version-check", "--no-cache-dir")
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "-t", "site", "./plugin"], cwd=folder, check=True)
    for split, numbers in SPLITS.items():
        (folder / "papers" / split).mkdir(parents=True)
        for number in numbers:
            (folder / "papers" / split / f"PMC{number}.org").write_text(to_org(make_paper(number)))
    (folder / "papers/train/empty.org").write_text("#+title: Nothing yet\n")
    return folder, *run_program(PROGRAM, folder, folder / "site")


@pytest.mark.slow
def test_rays_workers_read_the_new_format(used):
    folder, found, _ = used
    assert found["counts"] == {"train": 24, "val": 4, "test": 4, "rejected": 1}
    assert found["rejects"] == {"this Org file has only a title": 1}
    read = raysum_command("read", "corpora/mine/val", cwd=folder)
    for line, paper in zip(read.stdout.splitlines(), map(make_paper, SPLITS["val"]), strict=True):
        stored = json.loads(line)
        assert stored | {"abstract": []} == replace(paper, abstract=()).to_dict()
        assert [section["sentences"] for section in stored["abstract"]] == [paper.reference.splitlines()]


@pytest.mark.slow
def test_the_new_model_learns_which_sentences_to_pick(used):
    _, found, _ = used
    assert found["validation"]["rouge2"] == 100
    assert found["summaries"] == [make_paper(number).reference for number in SPLITS["test"]]


@pytest.mark.slow
def test_evaluate_reports_the_new_metric(used):
    lead, trained = used[1]["models"]
    kinds = [[part.kind for part in make_paper(number).body for _ in part.sentences] for number in SPLITS["test"]]
    expected = fmean(25 * len(set(paper[:4])) for paper in kinds)
    assert trained["metrics"] == {"coverage": {"mean": 100, "low": 100, "high": 100}}
    assert lead["metrics"]["coverage"]["mean"] == pytest.approx(expected)
    assert trained["difference"]["coverage"]["mean"] == pytest.approx(100 - expected)


@pytest.mark.slow
def test_the_log_has_the_messages_of_a_workers_libraries(used):
    assert "DeepSpeed Basic Optimizer = AdamW" in (used[0] / "runs/cue-words/log.txt").read_text()


@pytest.mark.slow
def test_the_program_is_left_as_it_was_and_its_ray_does_not_phone_home(used):
    _, found, messages = used
    assert found["changes"] == {"prepare, train and evaluate": {}}
    for process in (found["worker"], found["daemons"]["gcs_server"], found["daemons"]["raylet"]):
        assert process.items() >= (PRIVATE | {"AWS_EC2_METADATA_DISABLED": "true"}).items()
    ours = ("Reading", "Writing", "Tokenizing", "MLflow:", "Training", "Waiting", "Step", "Scoring")
    assert [line for line in messages.splitlines() if not line.startswith(ours)] == []


@pytest.fixture
def command_with(tmp_path):
    """Runs a command beside packages that each offer the name `extra`, laid out as pip would leave them."""
    write_articles(tmp_path / "papers", [1, 2])
    (tmp_path / "config.yaml").write_text("corpus: corpus\noutput: run\nmax_steps: 5\nmodel: {task: extra}\n")

    def run(arguments, group, **sources):
        for name, source in sources.items():
            (about := tmp_path / f"site/{name}-1.dist-info").mkdir(parents=True, exist_ok=True)
            (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
            (about / "entry_points.txt").write_text(f"[raysum.{group}]\nextra = {name}\n")
            (tmp_path / f"site/{name}.py").write_text(source)
        return raysum_command(*arguments.split(), cwd=tmp_path, env=clean_environment(tmp_path / "site"))

    return run


UNIMPORTABLE = "can't be loaded (ModuleNotFoundError: No module named 'absent'): repair or uninstall moss"
READ, TRAIN = "read papers", "train config.yaml"


@pytest.mark.parametrize(
    ("arguments", "group", "sources", "code", "cause"),
    [
        (READ, "readers", {"moss": "import absent"}, 2, f"moss, which is 'extra' in raysum.readers, {UNIMPORTABLE}"),
        (TRAIN, "tasks", {"moss": "import absent"}, 2, f"moss, which is 'extra' in raysum.tasks, {UNIMPORTABLE}"),
        (TRAIN, "tasks", {}, 2, "no installed package adds 'extra' to raysum.tasks; there are extract, roles, susie"),
        (TRAIN, "tasks", {"moss": ""}, 2, "must be a subclass of raysum.extend.Task"),
        (READ, "readers", {"moss": ""}, 2, "must be a module with the functions recognises and read"),
        (READ, "readers", {"moss": "", "fern": ""}, 2, "raysum.readers has 'extra' twice, as fern and moss"),
        (READ, "readers", {"moss": "recognises = read = lambda _: {}['x']"}, 1, "KeyError"),
    ],
)
def test_a_broken_plugin_gets_one_line(command_with, arguments, group, sources, code, cause):
    result = command_with(arguments, group, **sources)
    assert (result.returncode, result.stdout) == (code, "")
    lines = result.stderr.splitlines()
    assert len(lines) == (2 if code == 1 else 1), result.stderr
    assert all(cause in line for line in lines), result.stderr


def test_an_error_in_a_plugin_names_its_line_and_verbose_shows_its_traceback(command_with):
    (message,) = command_with(
        "read config.yaml", "readers", moss="\nrecognises = read = lambda _: 1 / 0"
    ).stderr.splitlines()
    assert message == (
        "raysum: the plugin moss failed at line 2 (ZeroDivisionError: division by zero); --verbose shows the traceback"
    )
    verbose = command_with("read papers --verbose", "readers", moss="import absent")
    assert (verbose.returncode, 'moss.py", line 1, in <module>\n    import absent' in verbose.stderr) == (2, True)


def test_a_broken_plugin_that_is_not_needed_does_no_harm(command_with):
    result = command_with(READ, "tasks", moss="import absent")
    assert (result.returncode, len(result.stdout.splitlines()), result.stderr) == (0, 2, "")
