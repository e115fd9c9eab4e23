import json

import pytest

import raysum
from tests.support.files import table
from tests.support.processes import raysum_command

ROWS = [
    {"key": "a", "words": "Moss grows on the wet rocks. It likes shade.", "gist": "Moss grows."},
    {"key": "b", "words": "El musgo crece en las rocas del bosque. " * 5, "gist": "Crece."},
]


@pytest.mark.slow
def test_read_takes_columns_and_standard_input_and_summarize_takes_what_it_prints():
    flags = ("--text-column", "words", "--summary-column", "gist", "--id-column", "key")
    read = raysum_command("read", "-", *flags, input=table(ROWS))
    assert json.loads(read.stdout.splitlines()[0])["abstract"][0]["sentences"] == ["Moss grows."]
    (warning,) = read.stderr.splitlines()
    assert (read.returncode, warning.startswith("raysum: warning: b: ")) == (0, True)

    result = raysum_command("summarize", "-", "--model", "lead", "--format", "jsonl", input=read.stdout + "{\n")
    first, second = map(json.loads, result.stdout.splitlines())
    assert (first["id"], first["summary"], len(second["notes"])) == ("a", "Moss grows on the wet rocks.", 1)
    assert (result.returncode, result.stderr.startswith("raysum: stdin, line 3: ")) == (1, True)


def test_the_functions_take_columns(tmp_path):
    (tmp_path / "a.csv").write_text(table(ROWS))
    assert raysum.read(tmp_path, text_column="words", title_column="gist")[0].title == "Moss grows."
    assert [s.id for s in raysum.summarize(tmp_path, model="lead", text_column="words", id_column="key")] == ["a", "b"]


def test_ray_has_no_standard_input():
    with pytest.raises(raysum.UsageError, match="standard input"):
        raysum.summarize("-", ray=True)
