"""All that raysum uses of Ray beyond its documented interface. Check each part when Ray is upgraded."""


def mute_raylets() -> None:
    """Whatever log_to_driver says, the raylets' remarks go to standard output, among our results."""
    import ray

    ray._private.worker._worker_logs_enabled = False


def waited_for_room(error: Exception) -> bool:
    return type(getattr(error, "controller_failure", None)).__name__ == "WorkerGroupStartupTimeoutError"
