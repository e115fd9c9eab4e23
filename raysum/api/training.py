"""Building a corpus, training on it, and looking at the runs."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from raysum.api.arguments import Name, as_list
from raysum.config.loading import Overrides, read_yaml, validate, with_overrides
from raysum.config.prepare import PrepareSettings
from raysum.config.sweep import SweepBlock
from raysum.config.training import TrainConfig
from raysum.corpus.pmc.ids import read_ids
from raysum.corpus.statistics import Table
from raysum.corpus.store import REJECTS_FILE, WARNINGS_FILE
from raysum.errors import UsageError
from raysum.models.roles.labeller import labeller_fingerprint
from raysum.progress import say
from raysum.readers import find_sources
from raysum.storage.location import Location
from raysum.sweeps.trials import Sweep
from raysum.tracking.dashboard import serve_dashboard
from raysum.tracking.models import locate_model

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
    warning_causes: dict[str, int]
    warnings: str | None
    """Likewise for the warnings, if there are any."""
    statistics: Table
    """A recipe's lengths: by measure, then by split or `all`, their `count`, `mean` and `std`."""


def prepare(
    inputs: Name | Iterable[Name],
    out: Name,
    *,
    recipe: str | None = None,
    oracle: str | None = None,
    oracle_sentences: int | None = None,
    val_share: float | None = None,
    test_share: float | None = None,
    val_ids: Name | None = None,
    test_ids: Name | None = None,
    text_column: str | None = None,
    summary_column: str | None = None,
    id_column: str | None = None,
    title_column: str | None = None,
    overwrite: bool = False,
    roles: Name | None = None,
) -> PrepareResult:
    """Parse, label and split papers into a corpus at `out`, on Ray Data. What is None follows the recipe."""
    columns = _given({"text": text_column, "summary": summary_column, "id": id_column, "title": title_column})
    labeller = None if roles is None else locate_model(os.fspath(roles))
    values = {
        "recipe": recipe,
        "oracle": oracle,
        "oracle_sentences": oracle_sentences,
        "val_share": 0 if val_ids and val_share is None else val_share,
        "test_share": 0 if test_ids and test_share is None else test_share,
        "columns": columns or None,
        "roles": labeller and labeller_fingerprint(labeller),
    }
    settings = validate(PrepareSettings, _given(values), "prepare")
    listed = _listed_splits(_given({"val": val_ids, "test": test_ids}))
    target = Location.of(out)
    # The corpus may lie inside an input folder, and is no input itself.
    sources = [source for source in find_sources(as_list(inputs)) if not str(source.location).startswith(f"{target}/")]
    if not sources:
        raise UsageError(f"there are no inputs outside {target}, where the corpus is to go")

    from raysum.distributed.prepare import prepare_corpus

    corpus = prepare_corpus(sources, target, settings, listed, overwrite, labeller)
    warning_causes = corpus.manifest.get("warning_causes", {})
    return PrepareResult(
        corpus=target.uri,
        fingerprint=corpus.fingerprint,
        counts=corpus.counts,
        reject_causes=corpus.manifest["reject_causes"],
        rejects=(target / REJECTS_FILE).uri,
        warning_causes=warning_causes,
        warnings=(target / WARNINGS_FILE).uri if warning_causes else None,
        statistics=corpus.manifest.get("statistics", {}),
    )


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _listed_splits(lists: Mapping[str, Name]) -> dict[str, str]:
    listed: dict[str, str] = {}
    for split, file in lists.items():
        ids = read_ids([file])
        if ids.bad_lines:
            raise UsageError(str(ids.bad_lines[0]))
        if ids.caution:
            say(f"{file}: {ids.caution}")
        for id in ids.splits:
            if listed.setdefault(id, split) != split:
                raise UsageError(f"{file}: {id} is listed for both {listed[id]} and {split}")
    return listed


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
