import io
import json
from dataclasses import replace

import pytest

from raysum import RaysumError, UsageError
from raysum.config.prepare import PrepareSettings
from raysum.corpus.staging import Piece, Staging
from raysum.corpus.store import SPLITS, Corpus
from raysum.readers.files.batches import document_batches, source_table
from raysum.readers.files.sources import Source, find_sources
from raysum.storage.location import Location
from raysum.text.oracle import with_oracle_labels
from tests.support.papers import make_paper, to_jats, write_articles
from tests.support.pipeline import build_corpus, stage


def ids(corpus):
    return {split: [paper.id for paper in corpus.papers(split)] for split in SPLITS}


def test_papers_come_back_whole_and_labelled(corpus):
    assert corpus.counts == {"train": 24, "val": 6, "test": 6, "rejected": 0}
    assert list(corpus.papers("val", limit=2)) == [with_oracle_labels(make_paper(n), 25) for n in (2000, 2001)]
    assert [len(part) for part in corpus.slices("train", size=10, limit=21)] == [10, 10, 1]


def test_every_file_is_a_paper_or_a_reject(tmp_path):
    folder = write_articles(tmp_path / "in", [1])
    (folder / "cut.xml").write_text(to_jats(make_paper(2))[:300])
    (folder / "no-abstract.xml").write_text(to_jats(replace(make_paper(3), abstract=())))
    (folder / "no-body.xml").write_text(to_jats(replace(make_paper(4), body=())))
    corpus = build_corpus([folder], tmp_path / "out")
    causes = {reject["source"].rpartition("/")[2]: reject["cause"] for reject in corpus.rejects()}
    assert causes.pop("cut.xml")
    assert causes == {"no-abstract.xml": "no abstract", "no-body.xml": "no body"}
    assert sum(corpus.counts.values()) == 4


def test_a_repeated_id_is_kept_once_and_held_out(tmp_path):
    for folder, numbers in {"loose": [1, 2], "train": [1, 2, 3], "train/again": [3], "val": [2], "test": [1]}.items():
        write_articles(tmp_path / "in" / folder, numbers)
    corpus = build_corpus([tmp_path / "in"], tmp_path / "out")
    assert ids(corpus) == {"train": ["PMC3"], "val": ["PMC2"], "test": ["PMC1"]}
    assert corpus.manifest["reject_causes"] == {"repeated id": 5}


def test_an_empty_split_is_refused_with_a_remedy(tmp_path):
    corpus = build_corpus([write_articles(tmp_path / "train", [1, 2])], tmp_path / "out")
    with pytest.raises(UsageError, match=r"its test split, 2 in train and 0 in val\. .* a folder named test"):
        corpus.require("test")


def test_a_papers_split_depends_on_its_id_alone(tmp_path):
    few = ids(build_corpus([write_articles(tmp_path / "few", range(60))], tmp_path / "a"))
    many = ids(build_corpus([write_articles(tmp_path / "many", range(300))], tmp_path / "b"))
    assert all(set(few[split]) < set(many[split]) for split in SPLITS)
    assert 15 < len(many["val"]) < 45


def test_the_fingerprint_follows_content_and_labels_but_not_place(tmp_path):
    def fingerprint(name, numbers, **settings):
        return build_corpus(
            [write_articles(tmp_path / name, numbers)], tmp_path / f"{name}-out", **settings
        ).fingerprint

    first = fingerprint("a", [1, 2])
    assert first == fingerprint("b", [1, 2])
    assert first not in (fingerprint("c", [1, 3]), fingerprint("d", [1, 2], oracle_sentences=1))


def test_the_corpus_is_the_same_however_it_was_staged(tmp_path):
    folder = write_articles(tmp_path / "in", range(30))
    (folder / "PMC14.xml").write_text("<article><front>")
    staging = Staging(Location.of(tmp_path / "resumed/unfinished"), PrepareSettings())
    (documents,) = staging.read(source_table(0, find_sources([folder])))
    chunk = "000000-000000"
    assert stage(staging, documents.take([20, 21, 3, 4, 5])) == {Piece(chunk, 20, 22), Piece(chunk, 3, 6)}
    stage(staging, documents.slice(4, 6))
    whole = build_corpus([folder], tmp_path / "whole")
    # What is staged isn't parsed again, so this damage goes unnoticed.
    (folder / documents["name"][20].as_py()).write_text("<article><front>")

    resumed = build_corpus([folder], tmp_path / "resumed")
    assert (resumed.manifest, resumed.rejects(), ids(resumed)) == (whole.manifest, whole.rejects(), ids(whole))


@pytest.mark.parametrize("failures", [1, 2])
def test_a_stores_fault_is_a_reject_only_if_it_recurs(tmp_path, monkeypatch, failures):
    records = [json.dumps({"text": f"{number} {'word ' * 100_000}"}) for number in range(8)]
    data, opened = "\n".join(records).encode(), []

    class Download(io.BytesIO):
        def read(self, size):
            if len(opened) <= failures and self.tell() > len(data) // 2:
                raise OSError("AWS Error NETWORK_CONNECTION during GetObject operation")
            return super().read(size)

    class Store:
        def open_input_stream(self, key, **options):
            opened.append(key)
            return Download(data)

    monkeypatch.setattr(Location, "resolve", lambda self: (Store(), self.path))
    monkeypatch.setattr("raysum.readers.files.batches._SECONDS_BEFORE_RETRY", 0)
    ((*documents, last),) = document_batches([Source(Location("/all.jsonl", "s3://papers"), "all.jsonl")], 128)
    assert [document.data.decode().strip() for document in documents] == records[: len(documents)]
    if failures == 1:
        assert (len(documents), last.data.decode()) == (7, records[-1])
    else:
        assert str(last) == "all.jsonl: can't be read (AWS Error NETWORK_CONNECTION during GetObject operation)"


def test_a_later_version_or_a_damaged_file_is_named(tmp_path):
    corpus = build_corpus([write_articles(tmp_path / "train", [1])], tmp_path / "out")
    (shard,) = (tmp_path / "out/train").iterdir()
    shard.write_bytes(shard.read_bytes()[:-50])
    with pytest.raises(RaysumError, match=f"{shard.name}: this part of the corpus can't be read"):
        list(corpus.papers("train"))
    manifest = tmp_path / "out/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    with pytest.raises(UsageError, match=r"version 99.*upgrade raysum"):
        Corpus.open(tmp_path / "out")
