"""One writer per output, on a store that has no locks."""

import pytest

from raysum.errors import RaysumError
from raysum.storage.lease import LEASE_FILE, lease
from raysum.storage.location import Location

pytestmark = pytest.mark.slow


def test_an_output_in_use_is_refused_until_it_is_released(bucket):
    output = Location.of(bucket.uri("busy"))
    with lease(output), pytest.raises(RaysumError, match="s3://papers/busy is in use"), lease(output):
        pass
    with lease(output):
        pass


def test_a_killed_holders_lease_lapses(bucket, monkeypatch):
    monkeypatch.setattr("raysum.storage.lease._STALE_SECONDS", 1)
    output = Location.of(bucket.uri("abandoned"))
    (output / LEASE_FILE).write_bytes(b"a holder that is gone")
    with lease(output):
        pass
    assert not (output / LEASE_FILE).exists()
