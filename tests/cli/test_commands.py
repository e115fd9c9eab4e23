import json

import pytest
import typer

import raysum
from raysum.cli.main import app
from tests.support.papers import make_paper, to_jats, write_articles
from tests.support.processes import raysum_command


@pytest.fixture
def folder(tmp_path):
    write_articles(tmp_path / "papers", [1, 3])
    (tmp_path / "papers/PMC2.xml").write_text(to_jats(make_paper(2))[:400])
    (tmp_path / "empty").mkdir()
    (tmp_path / "config.yaml").write_text("corpus: nowhere\noutput: run\nmax_steps: 5\n")
    return tmp_path


def test_read_goes_past_a_truncated_file_and_names_it(folder):
    result = raysum_command("read", "papers", cwd=folder)
    assert [json.loads(line) for line in result.stdout.splitlines()] == [make_paper(n).to_dict() for n in (1, 3)]
    (message,) = result.stderr.splitlines()
    assert (result.returncode, "PMC2.xml" in message) == (1, True)


@pytest.mark.slow
def test_summarize_says_where_each_sentence_came_from(folder):
    result = raysum_command(
        "summarize", "papers", "--sentences", 2, "--format", "jsonl", "--out", "s.jsonl", cwd=folder
    )
    first, _ = map(json.loads, (folder / "s.jsonl").read_text().splitlines())
    found = [make_paper(1).body[s["section"]].sentences[s["sentence"]].text for s in first["sentences"]]
    assert (result.returncode, first["id"], len(found), first["summary"]) == (1, "PMC1", 2, "\n".join(found))


@pytest.mark.slow
def test_summarize_writes_a_page_of_the_papers_that_can_be_read(folder):
    result = raysum_command("summarize", "papers", "--sentences", 2, "--format", "html", cwd=folder)
    assert (result.returncode, result.stdout.count("<article"), result.stdout.count("<mark")) == (1, 2, 4)


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("read empty", 1, "empty"),
        ("prepare empty --out corpus", 1, "empty"),
        ("summarize papers --model nothing", 2, "nothing: no such model folder"),
        ("summarize papers --model empty", 2, "is not a raysum model"),
        ("summarize papers --words 0", 2, "words must be at least 1"),
        ("summarize nothing.xml --model lead --out config.yaml", 1, "nothing.xml"),
        ("summarize nothing.xml --model lead --format html --out config.yaml", 1, "nothing.xml"),
        ("summarize papers --format html --ray", 2, "choose another format"),
        ("summarize config.yaml --out config.yaml", 2, "is also an input"),
        ("summarize papers --model lead --out empty", 2, "empty is a folder"),
        ("train config.yaml corpus=~nobody9/x", 2, "~nobody9/x is not a corpus"),
        ("train nothing.yaml", 2, "nothing.yaml: no such config file"),
        ("train config.yaml max_step=3", 2, "unknown key max_step (did you mean max_steps?)"),
        ("train config.yaml", 2, "nowhere is not a corpus"),
        ("tune config.yaml", 2, "sweep is required"),
        ("evaluate papers --model lead", 2, "papers is not a corpus"),
        ("ui", 1, "mlflow.db doesn't exist"),
    ],
)
def test_a_wrong_call_gets_one_line(folder, arguments, code, cause):
    result = raysum_command(*arguments.split(), cwd=folder)
    (message,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout, cause in message) == (code, "", True)
    assert sorted(path.name for path in folder.iterdir()) == ["config.yaml", "empty", "papers"]
    assert (folder / "config.yaml").read_text().startswith("corpus")


def test_every_command_has_verbose():
    commands = typer.main.get_command(app).commands
    with_verbose = [name for name, command in commands.items() if any("--verbose" in p.opts for p in command.params)]
    assert sorted(with_verbose) == [name for name in raysum.__all__ if name.islower()]


def test_verbose_shows_the_librarys_error_behind_ours(folder):
    (folder / "config.yaml").write_text("corpus: [")
    quiet, verbose = (raysum_command("train", "config.yaml", *flag, cwd=folder) for flag in ((), ("--verbose",)))
    (message,) = quiet.stderr.splitlines()
    assert (quiet.returncode, verbose.returncode, verbose.stderr.splitlines()[-1]) == (2, 2, message)
    assert all(part in verbose.stderr for part in ("Traceback", "yaml.parser.ParserError", "errors.UsageError"))
