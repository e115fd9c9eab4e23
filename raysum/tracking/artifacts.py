"""Plots and models, as files of an MLflow run."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from raysum.storage.location import Location
from raysum.storage.node_cache import local_folder

_MARKERS = {"finished": ("o", "tab:blue"), "pruned": ("x", "tab:gray")}


def log_plot(client: Any, run_id: str, key: str, points: Sequence[dict[str, Any]], log: bool) -> None:
    """Each point has a trial's `value` for the key, its `score` and its `status`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.6), dpi=120, layout="constrained")
    axes = figure.subplots()
    for status, (marker, color) in _MARKERS.items():
        if own := [point for point in points if point["status"] == status]:
            values = [p["value"].replace("$", r"\$") if isinstance(p["value"], str) else p["value"] for p in own]
            axes.scatter(values, [point["score"] for point in own], marker=marker, color=color, label=status)
    axes.set(xlabel=key, ylabel="Validation score\n(mean of ROUGE-2 and ROUGE-L)")
    if log:
        axes.set_xscale("log")
    elif all(isinstance(point["value"], int) for point in points):
        axes.locator_params(axis="x", integer=True)
    axes.grid(alpha=0.3)
    # The legend goes outside the axes, where its markers can't be mistaken for trials.
    figure.legend(loc="outside upper right", ncols=len(_MARKERS), frameon=False)
    client.log_figure(run_id, figure, f"plots/{key}.png")


def log_model(client: Any, run_id: str, bundle: Location) -> None:
    """Log the bundle so that `runs:/<run_id>/model` loads it."""
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

    text = Schema([ColSpec("string")])
    lengths = ParamSchema([ParamSpec("words", "long", 0), ParamSpec("sentences", "long", 0)])
    with tempfile.TemporaryDirectory(prefix="raysum-") as scratch, warnings.catch_warnings():
        # MLflow asks for an example, which would be somebody's paper, and would run the model on it.
        warnings.filterwarnings("ignore", message=".*An input example was not provided")
        folder = Path(scratch, "model")
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module="raysum.tracking.pyfunc",
            data_path=str(local_folder(bundle)),
            signature=ModelSignature(text, text, lengths),
            # raysum itself isn't listed: it is installed from its repository, and the name may be anyone's elsewhere.
            pip_requirements=[],
        )
        client.log_artifacts(run_id, str(folder), "model")
