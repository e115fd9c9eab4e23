import re
from pathlib import Path

import pytest

from raysum import UsageError
from raysum.api.configs import load_sweep, load_training_config
from raysum.config.loading import flatten
from raysum.config.truncation import TruncationConfig

ROOT = Path(__file__).parents[2]
TEXT = "# Café\ncorpus: c\noutput: o\nmax_steps: 5\noptimizer:\n  lr: 1e-4\n"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text(TEXT)
    return path


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*/*.yaml")), ids=lambda path: path.name)
def test_shipped_configs_load(path):
    if path.parent.name == "sweeps":
        assert len(load_sweep(path).sample_configs()) > 1
    else:
        assert Path(load_training_config(path).output).is_absolute()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_saved_on_windows_reads_the_same(file, encoding):
    clean = load_training_config(file)
    file.write_bytes(TEXT.replace("\n", "\r\n").encode(encoding))
    assert load_training_config(file) == clean


def test_overrides(file):
    config = load_training_config(file, ["model.alpha=1", "optimizer.lr=3e-5", "output=/runs/a #1: b", "seed=4"])
    assert (config.model.alpha, config.optimizer.lr, config.output, config.seed) == (1, 3e-5, "/runs/a #1: b", 4)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("model.alpah=1", "unknown key model.alpah (did you mean model.alpha?)"),
        ("worker=2", "unknown key worker (did you mean workers?)"),
        ("model.alpha=2", "model.alpha: Input should be less than or equal to 1, not 2"),
        ("max_steps", "an override has the form key=value"),
        ("max_steps.x=1", "max_steps has no such key"),
        ("workers=9", "batch_size=8 is the whole step's, and can't be shared among workers=9"),
        ("deepspeed.offload=all", "offload=all needs zero_stage 3"),
        ("truncation.count=3", "truncation is for model.task=susie"),
        ("corpus=abfs://box/corpus?sv=1&sig=secret", "give credentials in the environment"),
        ("model={task: susie, extractor: 's3://key:secret@bucket/m'}", "give credentials in the environment"),
        ("output=s3://key:secret@bucket/run", "give credentials in the environment"),
    ],
)
def test_a_wrong_setting_gets_one_line(file, override, cause):
    with pytest.raises(UsageError, match=re.escape(cause)) as caught:
        load_training_config(file, [override])
    assert "\n" not in str(caught.value)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(TEXT + "max_steps: 6\n", "line 7: max_steps is given twice"), ("a: [1\n", "line 2"), ("", "a YAML mapping")],
)
def test_a_broken_file_is_named(file, text, cause):
    file.write_text(text)
    with pytest.raises(UsageError, match=f"config.yaml: .*{cause}"):
        load_training_config(file)


def test_a_schedule_by_numbers_grows_by_a_constant_factor():
    stages = TruncationConfig(count=3, source=50, target=10, steps=7).early_stages(450, 90)
    assert [(stage.source, stage.target, stage.steps) for stage in stages] == [(50, 10, 7), (150, 30, 7)]
    with pytest.raises(ValueError, match="50/10 is longer"):
        TruncationConfig(count=2).early_stages(40, 90)


def test_the_manual_has_every_key(file):
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    for overrides in ([], ["model.task=susie"]):
        keys = flatten(load_training_config(file, overrides).model_dump())
        assert [key for key in keys if f"`{key}`" not in manual and f"`{key.partition('.')[2]}`" not in manual] == []
