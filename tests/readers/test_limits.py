import gzip
import json
import sys
import zipfile
from pathlib import Path

import pytest

from raysum.readers import limits
from tests.support.articles import article
from tests.support.files import ROWS, json_lines, parquet, read_file, table, tar, zipped
from tests.support.processes import raysum_command


def cohan(sentences):
    return json.dumps({"article_id": "a", "article_text": sentences})


def test_the_limits_of_one_paper(tmp_path):
    most, longest = limits.MAX_SENTENCES, limits.MAX_SENTENCE_CHARACTERS
    assert len(read_file(tmp_path, cohan(["a"] * (most - 1) + ["a" * longest]))[0].sentences) == most
    assert read_file(tmp_path, cohan(["a"] * (most + 1))) == [
        "set: a has 20,001 sentences, more than the limit of 20,000"
    ]
    assert "limit of 100,000" in read_file(tmp_path, article(f"<p>{'a' * (longest + 1)}</p>"))[0]
    assert "limit of 5,000,000 characters" in read_file(tmp_path, "Moss. " * 1_000_000)[0]
    assert "limit of 5,000,000 tags" in read_file(tmp_path, "<x>" * 5_000_001)[0]


@pytest.mark.parametrize("write", [json_lines, table, parquet])
def test_a_record_past_the_limit_costs_only_itself(tmp_path, write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", 1 << 20)
    first, error, last = read_file(tmp_path, write([ROWS[0], ROWS[1] | {"text": "a" * (1 << 20) + "."}, ROWS[2]]))
    assert (first.id, "limit of 1 MB for one record" in error, last.id) == ("m1", True, "m3")


def test_a_file_of_records_may_be_larger_than_a_document(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 100)
    monkeypatch.setattr(limits, "FREE_UNPACKED_BYTES", 0)
    for data in (gzip.compress(json_lines(ROWS).encode()), zipped({"a": table(ROWS)}), parquet(ROWS)):
        assert [paper.id for paper in read_file(tmp_path, data)] == ["m1", "m2", "m3"]


def test_the_manual_states_the_limits():
    manual = (Path(__file__).parents[2] / "docs/inputs.md").read_text().partition("## Limits")[2]
    for name, value in vars(limits).items():
        if name.isupper():
            assert (f"{value >> 20} MB" if name.endswith("BYTES") else f"{value:,}") in manual, name


def repeated(start, filler, megabytes):
    """A gzip file of many members, which is quick to make."""
    return gzip.compress(start) + gzip.compress(filler * ((1 << 20) // len(filler))) * megabytes


def entities():
    definitions = '<!ENTITY e0 "moss">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return (f"<!DOCTYPE article [{definitions}]>" + article("<p>&e12;</p>")).encode()


HUGE = {
    "entities": (entities, "entities expand to more than the limit"),
    "one document": (lambda: repeated(b"<article>", b" ", 4000), "limit of 256 MB"),
    "blank lines": (lambda: repeated(json_lines(ROWS).encode(), b"\n", 4000), "unpacks to more than the limit"),
    "nested": (
        lambda: zipped(
            {"a": gzip.compress(tar(dict.fromkeys("abcdefgh", repeated(b"", b"a", 500))))}, zipfile.ZIP_LZMA
        ),
        "unpacks to more than the limit",
    ),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", HUGE)
def test_what_expands_hugely_is_refused_in_2_gb(tmp_path, name, monkeypatch):
    import resource

    make, cause = HUGE[name]
    (tmp_path / "huge").write_bytes(make())
    (tmp_path / "small").write_text(article())
    # The cap is on address space, of which BLAS reserves some for each core.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    result = raysum_command(
        "read", "huge", "small", cwd=tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 << 30,) * 2)
    )
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert cause in result.stderr.splitlines()[-1]
    assert json.loads(result.stdout.splitlines()[-1])["id"] == "PMC7"
