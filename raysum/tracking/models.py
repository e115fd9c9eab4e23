"""Models that MLflow keeps."""

import hashlib
import shutil

from filelock import FileLock

from raysum.errors import UsageError, first_line
from raysum.inference.summarizer import model_location
from raysum.storage.formats import MODEL
from raysum.storage.location import Location
from raysum.storage.node_cache import cache_folder
from raysum.tracking.store import sqlite_file, tracking_uri

_SCHEMES = ("runs:/", "models:/", "mlflow-artifacts:/")


def is_mlflow_uri(model: object) -> bool:
    return isinstance(model, str) and model.startswith(_SCHEMES)


def locate_model(model: str) -> Location:
    """Where a model can be read, given its folder, storage URI or MLflow URI."""
    return _download(model) if is_mlflow_uri(model) else model_location(model)


def _download(uri: str) -> Location:
    """The bundle at or below an MLflow URI, as a local folder."""
    store = tracking_uri()
    if (file := sqlite_file(store)) and not file.exists():
        raise UsageError(f"{uri}: {file} doesn't exist; set MLFLOW_TRACKING_URI to where the model was logged")

    import mlflow

    mlflow.set_tracking_uri(store)
    copy = cache_folder() / hashlib.sha256(f"{store} {uri}".encode()).hexdigest()[:32]
    copy.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(copy.with_suffix(".lock")):
        # Fetched every time: a name or an alias may have moved to another model.
        shutil.rmtree(copy, ignore_errors=True)
        try:
            mlflow.artifacts.download_artifacts(uri, dst_path=str(copy))
        except (mlflow.MlflowException, OSError) as error:
            raise UsageError(f"{uri}: {first_line(error)}") from None
    descriptions = sorted(copy.rglob(MODEL.file), key=lambda path: len(path.parts))
    if not descriptions:
        raise UsageError(f"{uri} holds no raysum model")
    return Location.of(descriptions[0].parent)
