"""Environment variables that keep our libraries off the network and off the terminal."""

import os

# Not left to the user's environment: raysum contacts nothing that the user didn't name.
PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled:",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Otherwise transformers asks a hosted service to convert old-style weights.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    # The watcher polls the cloud's metadata address.
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
}

DEFAULTS = {
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
    "RAY_DATA_LOG_LEVEL": "CRITICAL",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "1",
    "RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S": "300",
    "TORCH_CPP_LOG_LEVEL": "ERROR",
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # We retry by ourselves, in the background.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    # The S3 client would ask the metadata address for credentials. Set this to false to use an instance's role.
    "AWS_EC2_METADATA_DISABLED": "true",
}


def apply_environment() -> None:
    """The libraries read these when imported, so `import raysum` calls this."""
    os.environ.update(PRIVATE)
    for name, value in DEFAULTS.items():
        os.environ.setdefault(name, value)


def worker_environment() -> dict[str, str]:
    """The same settings, for processes on other nodes."""
    return {name: os.environ[name] for name in (*PRIVATE, *DEFAULTS) if name in os.environ}
