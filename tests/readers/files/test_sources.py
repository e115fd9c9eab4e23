import os
import pickle
import subprocess
import sys

import pytest
from pyarrow import fs

from raysum.errors import InputError
from raysum.readers import read_all
from raysum.readers.files.sources import find_sources
from raysum.storage import location as storage
from tests.support.articles import article


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(article())


def listed(folder, *inputs):
    return [(s.name.removeprefix(f"{folder}/"), s.split) for s in find_sources([folder / name for name in inputs])]


def test_a_folder_gives_every_file_but_litter_once(tmp_path):
    make(tmp_path, "b.XML", "a/é 1.txt", ".DS_Store", "._b.XML", "__MACOSX/c", "Thumbs.db", ".git/d")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    assert listed(tmp_path, "", "b.XML") == [("a/é 1.txt", None), ("b.XML", None)]
    source = find_sources([tmp_path])[0]
    assert pickle.loads(pickle.dumps(source)) == source
    assert (source.size, source.modified) == (len(article()), (tmp_path / "a/é 1.txt").stat().st_mtime_ns)


def test_splits_come_from_the_input_and_below(tmp_path):
    folder = tmp_path / "test/data"
    make(folder, "Dev.tar.gz", "TRAINING/x/a.xml", "a.xml", "test-00000-of-00002.parquet", "trainee.xml")
    assert [split for _, split in listed(folder, "")] == ["val", "train", None, "test", None]
    assert listed(folder, "TRAINING") == [("TRAINING/x/a.xml", "train")]
    assert listed(folder, "TRAINING/x") == [("TRAINING/x/a.xml", None)]


def test_globs(tmp_path):
    make(tmp_path, "a.xml", "b.txt", "val/c.xml", "val/deep/d.xml", "e [1].txt")
    assert listed(tmp_path, "*.xml") == [("a.xml", None)]
    assert listed(tmp_path, "**/*.xml") == [("a.xml", None), ("val/c.xml", "val"), ("val/deep/d.xml", "val")]
    assert listed(tmp_path, "val/?.xml") == [("val/c.xml", "val")]
    assert listed(tmp_path, "e [1].txt") == [("e [1].txt", None)]


@pytest.mark.parametrize(("name", "cause"), [("gone", "no such"), ("*.pdf", "no file matches"), ("bare", "no files")])
def test_an_input_without_files(tmp_path, name, cause):
    make(tmp_path, "bare/.DS_Store")
    with pytest.raises(InputError, match=cause):
        find_sources([tmp_path / name])


def test_remote_storage(tmp_path, monkeypatch):
    make(tmp_path, "bucket/train/a.xml", "bucket/b.txt")
    remote = fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())
    monkeypatch.setattr(storage, "_filesystem", lambda root: (remote, "bucket"))
    assert [(s.name, s.split) for s in find_sources(["store://bucket/*/*.xml"])] == [
        ("store://bucket/train/a.xml", "train")
    ]
    assert [name for name, _ in read_all(["store://bucket"])] == ["store://bucket/b.txt", "store://bucket/train/a.xml"]


def test_reading_goes_on_past_bad_inputs(tmp_path):
    make(tmp_path, "z.xml")
    (tmp_path / "link.xml").symlink_to(tmp_path / "gone")
    os.mkfifo(tmp_path / "pipe")
    missing, link, pipe, (name, paper) = read_all([tmp_path / "gone", tmp_path])
    assert [missing.cause, link.cause, pipe.cause] == [
        "no such file or folder",
        "can't be read (No such file or directory)",
        "not a regular file",
    ]
    assert (name, paper.id) == (str(tmp_path / "z.xml"), "PMC7")


def test_reading_imports_nothing_heavy():
    check = "import sys, raysum.readers; sys.exit(bool({'torch', 'ray', 'transformers'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", check], check=True)
