"""`fetch` against moto's S3 server. Every call names that server: nothing here may reach the real bucket."""

from collections import Counter
from types import SimpleNamespace

import pytest

import raysum
from raysum import RaysumError, UsageError
from raysum.config.fetch import FetchSettings
from raysum.corpus.pmc.bucket import Bucket
from raysum.storage.location import Location
from tests.support.papers import write_splits
from tests.support.pipeline import build_corpus
from tests.support.pmc import Mirror, relay
from tests.support.processes import raysum_command

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(bucket):
    return bucket


@pytest.fixture(scope="module")
def mirror(server):
    mirror = Mirror(server)
    for version in (1, 2, 10):
        mirror.add(1, version, f"<version{version}/>".encode())
    mirror.add(10, is_retracted=True)
    mirror.add(11, license_code="CC BY-NC")
    mirror.add(12, is_pmc_openaccess=False)
    mirror.add(13, license_code=None)
    mirror.add(2, license_code="CC0")
    mirror.add(3)
    mirror.add(4, xml_url=None)
    mirror.add(5, xml_url="s3://elsewhere/../other/file.xml?md5=0")
    mirror.put("PMC6.1/PMC6.1.xml", b"<without-metadata/>")
    return mirror


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("botocore.endpoint.time", SimpleNamespace(sleep=taken.append))
    return taken


def articles(folder):
    return sorted(path.stem for path in folder.glob("*.xml"))


def test_each_id_is_an_article_or_has_a_cause(mirror, tmp_path):
    ids = [f"PMC{number}" for number in (1, 2, 4, 5, 6, 7, 10, 11, 12, 13)]
    result = raysum.fetch(ids, out=tmp_path, licences=["cc-by", "CC0"], **mirror.options)
    assert (articles(tmp_path), (tmp_path / "PMC1.xml").read_text()) == (["PMC1", "PMC2"], "<version10/>")
    assert (result.fetched, result.failed) == (2, 3)
    causes = dict(result.skipped)
    assert "xml_url isn't an article's key" in causes.pop("PMC5")
    assert causes == {
        "PMC4": "it has no XML",
        "PMC6": "can't be fetched: HTTP 404 NoSuchKey for metadata/PMC6.1.json",
        "PMC7": "not in the bucket",
        "PMC10": "retracted",
        "PMC11": "another licence: CC BY-NC",
        "PMC12": "not in the open-access subset",
        "PMC13": "another licence: none stated",
    }
    _, *lines = Location.of(result.report).read_bytes().decode().splitlines()
    assert dict(line.split("\t") for line in lines) == result.skipped


def test_first_counts_only_articles_that_pass_and_can_be_raised(mirror, tmp_path):
    raysum.fetch(out=tmp_path, first=2, licences="CC BY,CC0", **mirror.options)
    assert articles(tmp_path) == ["PMC1", "PMC2"]
    result = raysum.fetch(out=tmp_path, first=3, licences="CC BY,CC0", **mirror.options)
    assert (articles(tmp_path), result.fetched, result.present) == (["PMC1", "PMC2", "PMC3"], 1, 2)
    with pytest.raises(UsageError, match="was fetched with CC0, CC BY; a stricter filter needs another folder"):
        raysum.fetch(out=tmp_path, first=3, licences="CC0", **mirror.options)


def test_listings_are_followed_across_pages(mirror, monkeypatch):
    monkeypatch.setattr("raysum.corpus.pmc.bucket._PAGE_SIZE", 2)
    with relay(mirror, lambda path: None) as (endpoint, seen):
        listing = Bucket(FetchSettings(bucket=mirror.name, endpoint=endpoint))
        assert list(listing.ids()) == [f"PMC{number}" for number in (1, 10, 11, 12, 13, 2, 3, 4, 5, 6)]
        assert len(seen) == 6
        assert listing.newest_version("PMC1") == 10


def test_passing_faults_are_retried_after_a_pause_and_with_no_credentials(mirror, tmp_path, pauses):
    faults = [503, "cut", "garble", 429]
    with relay(mirror, lambda path: faults.pop() if faults and path.endswith(".xml") else None) as (endpoint, seen):
        result = raysum.fetch("PMC1", out=tmp_path, bucket=mirror.name, endpoint=endpoint)
    assert (result.skipped, (tmp_path / "PMC1.xml").read_text()) == ({}, "<version10/>")
    assert (faults, len(pauses)) == ([], 2)
    assert not any("Authorization" in headers or "made-up" in path for path, headers in seen)


def test_a_wrong_checksum_leaves_no_file_and_a_rerun_fetches_only_that(mirror, tmp_path):
    with relay(mirror, lambda path: "garble" if path.endswith("PMC2.1.xml") else None) as (endpoint, _):
        result = raysum.fetch(["PMC2", "PMC3"], out=tmp_path, bucket=mirror.name, endpoint=endpoint)
    assert result.skipped == {"PMC2": "the download failed: cut short or with a wrong checksum, in 5 attempts"}
    assert articles(tmp_path) == ["PMC3"]
    with relay(mirror, lambda path: None) as (endpoint, seen):
        result = raysum.fetch(["PMC2", "PMC3"], out=tmp_path, bucket=mirror.name, endpoint=endpoint)
    assert (result.fetched, result.present, result.skipped) == (1, 1, {})
    assert not any("PMC3" in path for path, _ in seen)


@pytest.mark.parametrize(("status", "requests_made"), [(503, 5), (403, 1), (307, 1)])
def test_a_bucket_that_cannot_be_read_ends_the_run_at_once(mirror, tmp_path, status, requests_made):
    with relay(mirror, lambda path: status) as (endpoint, seen), pytest.raises(RaysumError, match=f"HTTP {status}"):
        raysum.fetch(["PMC2", "PMC3"], out=tmp_path / "out", bucket=mirror.name, endpoint=endpoint)
    assert (len(seen), list(tmp_path.iterdir())) == (requests_made, [])


def test_an_outage_stops_the_run_and_keeps_the_account(mirror, tmp_path, monkeypatch):
    monkeypatch.setattr("raysum.corpus.pmc.job.BATCH", 2)
    monkeypatch.setattr("raysum.corpus.pmc.job._OUTAGE", 2)
    ids = [f"PMC{number}" for number in range(100, 110)]
    with (
        relay(mirror, lambda path: 500 if "prefix" in path else None) as (endpoint, _),
        pytest.raises(RaysumError, match=r"2 failures in a row .*HTTP 500.* resumes"),
    ):
        raysum.fetch(ids, out=tmp_path, bucket=mirror.name, endpoint=endpoint)
    assert len((tmp_path / ".skipped.tsv").read_text().splitlines()) == 3


def test_fetch_then_prepare_rebuilds_a_corpus_in_an_object_store(server, tmp_path):
    mirror, original = Mirror(server), write_splits(tmp_path / "original", train=2, val=1, test=1)
    (tmp_path / "ids").mkdir()
    for split in original.iterdir():
        (tmp_path / "ids" / f"{split.name}.txt").write_text("\n".join(articles(split)))
        for id in articles(split):
            mirror.add(int(id[3:]))
    result = raysum.fetch(tmp_path / "ids", out=server.uri("fetched"), **mirror.options)
    rebuilt = build_corpus([result.folder], tmp_path / "rebuilt")
    assert Counter(rebuilt.counts) == Counter(train=2, val=1, test=1)
    assert rebuilt.fingerprint == build_corpus([original], tmp_path / "corpus").fingerprint


@pytest.mark.parametrize(("id", "code"), [("PMC10", 0), ("PMC7", 1)])
def test_the_command_fails_for_a_missing_article_but_not_for_an_excluded_one(mirror, tmp_path, id, code):
    result = raysum_command(
        "fetch", "PMC3", id, "--out", tmp_path, "--bucket", mirror.name, "--endpoint", mirror.endpoint
    )
    assert (result.returncode, f"{id}: " in result.stderr) == (code, True)
    assert "1 fetched, 0 already there, 1 skipped" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({}, "needs PMC ids"), ({"first": 0}, "first"), ({"first": 1, "licences": "MIT"}, "'MIT' is not one of CC0")],
)
def test_a_wrong_call_is_refused(mirror, tmp_path, arguments, cause):
    with pytest.raises(UsageError, match=cause):
        raysum.fetch(out=tmp_path, **arguments, **mirror.options)
