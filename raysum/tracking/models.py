"""Models that MLflow keeps."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from typing import Any

from filelock import FileLock

from raysum.environment import library_settings
from raysum.errors import UsageError, first_line
from raysum.inference.summarizer import BUILT_IN, BUILT_IN_FOLDER, model_location
from raysum.models.bundle import Bundle
from raysum.storage.formats import MODEL
from raysum.storage.location import Location
from raysum.storage.node_cache import cache_folder
from raysum.text.baselines import BASELINES, ORACLE
from raysum.tracking.store import sqlite_file, tracking_uri

_SCHEMES = ("runs:/", "models:/", "mlflow-artifacts:/")


def is_mlflow_uri(model: object) -> bool:
    return isinstance(model, str) and model.startswith(_SCHEMES)


def locate_model(model: str) -> Location:
    """Where a model can be read, given its folder, storage URI or MLflow URI."""
    return _download(model) if is_mlflow_uri(model) else model_location(model)


@library_settings(s3=True)
def _download(uri: str) -> Location:
    """The bundle at or below an MLflow URI, as a local folder."""
    store = tracking_uri()
    if (file := sqlite_file(store)) and not file.exists():
        raise UsageError(f"{uri}: {file} doesn't exist; set MLFLOW_TRACKING_URI to where the model was logged")

    import mlflow

    registry = os.environ.get("MLFLOW_REGISTRY_URI") or store
    copy = cache_folder() / hashlib.sha256(f"{store} {uri}".encode()).hexdigest()[:32]
    copy.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(copy.with_suffix(".lock")):
        # It is fetched every time, because a name or an alias may have moved to another model.
        shutil.rmtree(copy, ignore_errors=True)
        try:
            mlflow.artifacts.download_artifacts(uri, dst_path=str(copy), tracking_uri=store, registry_uri=registry)
        except (mlflow.MlflowException, OSError) as error:
            raise UsageError(f"{uri}: {first_line(error)}") from None
    descriptions = sorted(copy.rglob(MODEL.file), key=lambda path: len(path.parts))
    if not descriptions:
        raise UsageError(f"{uri} holds no raysum model")
    return Location.of(descriptions[0].parent)


def name_for_workers(model: str, settings: Mapping[str, Any] | None) -> tuple[str, list[Location]]:
    """Check a model here. Returns a name that other nodes can load it by, and the folder that they must then see."""
    if model == ORACLE or model in BASELINES:
        return model, []
    location = Bundle.open(locate_model(model), settings).require_summarizer().location
    # Each node has its own copy of the built-in model, wherever raysum is installed there.
    return (BUILT_IN, []) if location == BUILT_IN_FOLDER else (location.uri, [location])
