"""Building a corpus, training on it, and looking at the runs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from raysum.api.arguments import Name, as_list
from raysum.config.loading import Overrides, read_yaml, validate, with_overrides
from raysum.config.prepare import PrepareSettings
from raysum.config.sweep import SweepBlock
from raysum.config.training import TrainConfig
from raysum.corpus.store import REJECTS_FILE
from raysum.errors import UsageError
from raysum.storage import Location
from raysum.sweeps.trials import Sweep
from raysum.text.readers import find_sources
from raysum.tracking.dashboard import serve_dashboard

if TYPE_CHECKING:
    from raysum.distributed.train import TrainResult
    from raysum.distributed.tune import TuneResult


@dataclass(frozen=True)
class PrepareResult:
    corpus: str
    fingerprint: str
    counts: dict[str, int]
    """Papers in `train`, `val` and `test`, and how many were `rejected`."""
    reject_causes: dict[str, int]
    rejects: str
    """The Parquet file that names each reject and its cause."""


def prepare(
    inputs: Name | Iterable[Name],
    out: Name,
    *,
    oracle: str = "rouge",
    oracle_sentences: int = 25,
    val_share: float = 0.1,
    test_share: float = 0.1,
    overwrite: bool = False,
) -> PrepareResult:
    """Parse, label and split papers into a corpus at `out`, on Ray Data."""
    values = {"oracle": oracle, "oracle_sentences": oracle_sentences, "val_share": val_share, "test_share": test_share}
    settings = validate(PrepareSettings, values, "prepare")
    target = Location.of(out)
    # The corpus may lie inside an input folder, and is no input itself.
    sources = [s for s in find_sources(as_list(inputs)) if not str(s.location).startswith(f"{target}/")]
    if not sources:
        raise UsageError(f"there are no inputs outside {target}, where the corpus is to go")

    from raysum.distributed.prepare import prepare_corpus

    corpus = prepare_corpus(sources, target, settings, overwrite)
    causes = corpus.manifest["reject_causes"]
    return PrepareResult(target.uri, corpus.fingerprint, corpus.counts, causes, (target / REJECTS_FILE).uri)


def _read_config(config: Name | Mapping[str, Any], overrides: Overrides) -> tuple[dict[str, Any], str]:
    """The values, and what to call them in a message."""
    values, source = (config, "config") if isinstance(config, Mapping) else (read_yaml(config), str(config))
    return with_overrides(values, overrides), source


def load_training_config(config: Name | Mapping[str, Any], overrides: Overrides = ()) -> TrainConfig:
    values, source = _read_config(config, overrides)
    if "sweep" in values:
        raise UsageError(f"{source} has a sweep block, so it is for `raysum tune`")
    return _checked(values, source)


def load_sweep(config: Name | Mapping[str, Any], overrides: Overrides = ()) -> Sweep:
    values, source = _read_config(config, overrides)
    settings = validate(SweepBlock, {key: values.pop(key) for key in ["sweep"] if key in values}, source).sweep
    return Sweep(_checked(values, source), settings)


def _checked(values: Mapping[str, Any], source: str) -> TrainConfig:
    checked = validate(TrainConfig, values, source)
    # Workers run in other folders.
    places = {key: Location.of(path).uri for key in ("corpus", "output", "cache") if (path := getattr(checked, key))}
    return checked.model_copy(update=places)


def train(config: Name | Mapping[str, Any], overrides: Overrides = ()) -> "TrainResult":
    """Train on Ray Train, or resume. `config` is a YAML file or a mapping; `overrides` has dotted keys."""
    checked = load_training_config(config, overrides)

    from raysum.distributed.train import train_model

    return train_model(checked)


def tune(config: Name | Mapping[str, Any], overrides: Overrides = ()) -> "TuneResult":
    """Search the config's `sweep.space` on Ray Tune, or resume the search."""
    sweep = load_sweep(config, overrides)

    from raysum.distributed.tune import tune_models

    return tune_models(sweep)


def ui(*, port: int = 5000, browser: bool = True) -> None:
    """Serve the MLflow dashboard on loopback until interrupted."""
    serve_dashboard(port, browser)
