import pytest

from raysum import RaysumError, UsageError
from raysum.api.configs import load_training_config
from raysum.storage.formats import MODEL
from raysum.storage.lease import lease
from raysum.storage.location import Location
from raysum.training.run_folder import RunFolder


def config(**overrides):
    return load_training_config({"corpus": "corpus", "output": "run", "max_steps": 5}, overrides)


@pytest.fixture
def folder(tmp_path):
    run = RunFolder(Location.of(tmp_path))
    run.record(config(), "abc")
    MODEL.write(run.model, {})
    return run


def test_a_changed_config_is_refused_by_name(folder):
    with pytest.raises(UsageError, match=r"model.alpha was 0.5, now 0.9"):
        folder.check(config(model={"alpha": 0.9}), "abc")


def test_a_changed_corpus_is_refused_by_name(folder):
    with pytest.raises(UsageError, match="the corpus was abc, now xyz"):
        folder.check(config(), "xyz")


def test_placement_may_change(folder):
    assert folder.check(config(workers=2, engine="ddp", corpus="moved"), "abc")["corpus_fingerprint"] == "abc"


def test_a_run_that_saved_nothing_can_be_corrected(folder):
    folder.model.remove()
    assert folder.check(config(seed=1), "abc") is None


def test_someone_elses_files_are_not_replaced(tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(UsageError, match="isn't from a raysum run"):
        RunFolder(Location.of(tmp_path)).check(config(), "abc")


def test_one_output_has_one_writer(tmp_path):
    output = Location.of(tmp_path / "run")
    with lease(output), pytest.raises(RaysumError, match="in use by another raysum process"), lease(output):
        pass
    assert not output.exists()
