"""Where MLflow keeps its records."""

import os
from pathlib import Path
from typing import Any

from filelock import FileLock

from raysum.errors import UsageError
from raysum.storage.location import Location

_SQLITE = "sqlite:///"


def tracking_uri() -> str:
    """`MLFLOW_TRACKING_URI`, or `mlflow.db` in the working folder. A SQLite path is made absolute."""
    uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db"
    file = sqlite_file(uri)
    if file:
        try:
            Location(str(file.absolute())).require_lasting()
        except UsageError:
            raise UsageError(
                f"MLflow's {file} would be deleted with this Ray job's temporary folder. Set MLFLOW_TRACKING_URI on "
                "the cluster's head to a server, or to sqlite:/// and an absolute path"
            ) from None
    return f"{_SQLITE}{file.absolute()}" if file else uri


def is_server(uri: str) -> bool:
    return uri.startswith(("http://", "https://"))


def sqlite_file(uri: str) -> Path | None:
    return Path(uri.removeprefix(_SQLITE)) if uri.startswith(_SQLITE) else None


def artifact_root(uri: str) -> Path | None:
    """A SQLite store's files lie beside it. A server chooses its own place, so then this is None."""
    file = sqlite_file(uri)
    return file.with_name("mlflow-artifacts") if file else None


def connect(uri: str) -> Any:
    from mlflow import MlflowClient

    if not (file := sqlite_file(uri)):
        return MlflowClient(uri)
    file.parent.mkdir(parents=True, exist_ok=True)
    # Processes that create the schema at the same time collide.
    with FileLock(f"{file}.lock"):
        return MlflowClient(uri)


def experiment_id(client: Any, name: str) -> str:
    from mlflow.exceptions import MlflowException

    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        root = artifact_root(client.tracking_uri)
        # Without the tag, the dashboard opens on its pages for language-model traces.
        tags = {"mlflow.experimentKind": "custom_model_development"}
        try:
            return client.create_experiment(name, root.as_uri() if root else None, tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
            experiment = client.get_experiment_by_name(name)
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id
