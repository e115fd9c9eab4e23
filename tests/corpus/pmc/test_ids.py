import gzip
from pathlib import Path

import pytest

from raysum import RaysumError, UsageError
from raysum.corpus.pmc.ids import read_ids

SAVED = {
    "plain": b"PMC12\nPMC345\n",
    "windows": "\ufeffPMC12\r\nPMC345".encode(),
    "utf-16": "PMC12\r\nPMC345\r\n".encode("utf-16"),
    "typed": "# Trials from 2019\n pmc12\xa0\n\nPMC 345  # was PMC6\rPMC12\n".encode("cp1252"),
    "one line": b'["PMC12", "PMC345"]',
    "export": b'My search\nPMID;Title;PMCID\n9001;"Aspirin; 2 trials";PMC12\n9002;Statins;"PMC345"\n;;\n',
    "odd cells": b"pmid,title_2,pmcid\n9001,Trial # 2,PMC12\n9002,Statins,PMC345\n",
    "links and versions": b"https://example.org/articles/PMC12/\nPMC345.2.xml\n",
    "numbers": b'PMCID\n"12",\n345.0\n',
    "numbers in a table": b'PMID,Title,PMCID\n9001,"On PMC7, again",12\n9002,Statins,345\n',
    "compressed": gzip.compress(b"PMC12\nPMC345\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_list_reads_the_same_however_it_was_saved(name, tmp_path):
    (tmp_path / "VAL.TXT").write_bytes(SAVED[name])
    ids = read_ids([tmp_path / "VAL.TXT"])
    assert (list(ids.splits.items()), ids.bad_lines) == ([("PMC12", "val"), ("PMC345", "val")], [])
    assert bool(ids.caution) == name.startswith("numbers")


def test_ids_can_be_typed():
    assert list(read_ids(["PMC12.2", "pmc3,PMC12, 45"]).splits) == ["PMC12", "PMC3", "PMC45"]


def test_a_line_without_an_id_is_named(tmp_path):
    (tmp_path / "ids").write_text("PMC1x\nPMC2\n10.1000/xyz\n3,456\n")
    ids = read_ids([tmp_path / "ids"])
    assert list(ids.splits) == ["PMC2"]
    assert [line.source.rpartition(", ")[2] for line in ids.bad_lines] == ["line 1", "line 3", "line 4"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"ids.csv": "PMID\n123\n"}, "lists PubMed ids"),
        ({"ids.txt": "nothing here\n"}, "holds no PMC ids"),
        ({"train.txt": "PMC1\n", "test.txt": "PMC1\n"}, "PMC1 is listed for both test and train"),
    ],
)
def test_an_ambiguous_list_is_refused(files, cause, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_ids([tmp_path])


def test_a_mistyped_id_is_named():
    with pytest.raises(RaysumError, match="PCM12: neither a PMC id nor a file"):
        read_ids(["PCM12"])


def test_the_published_lists_are_whole_and_apart():
    splits = list(read_ids([Path(__file__).parents[3] / "datasets/pmc-rct"]).splits.values())
    assert [splits.count(split) for split in ("train", "val", "test")] == [1804, 200, 200]
