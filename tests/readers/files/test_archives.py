import bz2
import gzip
import lzma
import random
import zipfile

import pytest

from raysum.errors import InputError
from raysum.readers import limits
from raysum.readers.document import Document
from raysum.readers.files.archives import unpack
from raysum.readers.files.sources import find_sources
from tests.support.files import tar, zipped


@pytest.fixture
def unpacked(tmp_path):
    def run(data, name="bundle"):
        (tmp_path / name).write_bytes(data)
        return list(unpack(find_sources([tmp_path / name])[0]))

    return run


@pytest.mark.parametrize("compress", [bytes, gzip.compress, lzma.compress, bz2.compress])
def test_archives_are_recognised_by_content(unpacked, compress, tmp_path):
    assert unpacked(compress(b"one")) == [Document(f"{tmp_path}/bundle", b"one")]
    members = {"./dev/a.xml": b"one", "dev/._a.xml": b"litter", "../b.xml.gz": gzip.compress(b"two")}
    assert unpacked(compress(tar(members))) == [
        Document(f"{tmp_path}/bundle:dev/a.xml", b"one", "val"),
        Document(f"{tmp_path}/bundle:../b.xml.gz", b"two"),
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["bundle"]


def test_the_archives_own_split_comes_first(unpacked):
    assert unpacked(tar({"dev/a.xml": b"one"}), "train.tar")[0].split == "train"


def test_a_bad_member_does_not_stop_the_rest(unpacked):
    link, broken, whole = unpacked(tar({"a": None, "b.gz": gzip.compress(b"two")[:-9], "c": b"three"}))
    assert ("link" in link.cause, "truncated" in broken.cause, whole.data) == (True, True, b"three")


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_a_truncated_archive_gives_what_is_whole_and_one_error(unpacked, compress):
    generator = random.Random(0)
    members = {name: generator.randbytes(1024) for name in "abc"}
    data = compress(tar(members))
    for end in range(512, min(len(data), 3 * 1536 + 1), 128):
        *documents, error = unpacked(data[:end])
        assert "truncated" in error.cause
        assert [document.data for document in documents] == list(members.values())[: len(documents)]
        assert len(documents) >= end // 1536


def test_damage_is_reported(unpacked):
    data = tar({"a": b"one", "b": b"two"})
    first, error = unpacked(data[:1024] + b"x" * 512 + data[1536:])
    assert (first.data, "damaged" in error.cause) == (b"one", True)
    assert "CRC" in unpacked(gzip.compress(data)[:-8] + bytes(8))[-1].cause
    assert "follows the end" in unpacked(data + data)[-1].cause
    assert "no files" in unpacked(tar({}))[0].cause


def test_limits(unpacked, monkeypatch):
    data = b"one"
    for _ in range(limits.MAX_NESTING + 1):
        data = gzip.compress(data)
    assert "nested" in unpacked(data)[0].cause
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 1 << 20)
    large, small = unpacked(gzip.compress(tar({"a": b"x" * (2 << 20), "b": b"two"})))
    assert ("limit of 1 MB" in large.cause, small.data) == (True, b"two")


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress])
def test_mutations_never_raise(unpacked, compress):
    generator = random.Random(0)
    data = compress(tar({"é" * 80: b"one", "b": b"two"})[:4096])
    for _ in range(200):
        mutated = bytearray(data)
        mutated[generator.randrange(len(data))] = generator.randrange(256)
        found = unpacked(bytes(mutated))
        assert found
        assert all(isinstance(item, Document | InputError) for item in found)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_LZMA])
@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
def test_zip_members_stay_off_the_disk(unpacked, method, wrap, tmp_path):
    members = {"set/Val.TXT": b"one", "__MACOSX/._a": b"", "set/": b"", "..\\é 1.zip": zipped({"/b": b"two"})}
    assert unpacked(wrap(zipped(members, method))) == [
        Document(f"{tmp_path}/bundle:set/Val.TXT", b"one", "val"),
        Document(f"{tmp_path}/bundle:../é 1.zip:/b", b"two"),
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["bundle"]


def test_zip_faults_are_named(unpacked):
    data = zipped({"a": b"one", "b": b"two"}, zipfile.ZIP_STORED)
    damaged, whole = unpacked(data.replace(b"one", b"eno"))
    assert ("CRC" in damaged.cause, whole.data) == (True, b"two")
    assert "truncated" in unpacked(data[:-30])[0].cause
    assert "Office" in unpacked(zipped({"[Content_Types].xml": b"", "word/document.xml": b""}))[0].cause
    assert "zip method" in unpacked(zipped({"a": b"one"}, zipfile.ZIP_BZIP2))[0].cause
    locked = bytearray(data)
    locked[data.index(b"PK\x01\x02") + 8] |= 1
    assert "password" in unpacked(bytes(locked))[0].cause
