"""All that raysum uses of Ray beyond its documented interface. Check each part when Ray is upgraded."""

# Ray Train's list of a run's checkpoints, in the run's folder.
TRAIN_SNAPSHOT = "checkpoint_manager_snapshot.json"


def mute_raylets() -> None:
    """Whatever log_to_driver says, the raylets' remarks go to standard output, among our results."""
    import ray

    ray._private.worker._worker_logs_enabled = False


def waited_for_room(error: Exception) -> bool:
    return type(getattr(error, "controller_failure", None)).__name__ == "WorkerGroupStartupTimeoutError"
