"""Run on the head before a cluster goes away: sends SIGTERM to each job's driver, and waits until all have exited.

`ray job stop` would mark a job as stopped on purpose, which KubeRay takes for complete and doesn't retry.
"""

import json
import time
from contextlib import suppress
from typing import Any

import psutil

DASHBOARD = "http://127.0.0.1:8265"


def driver_of(job: Any) -> Any:
    """The process of the job's driver, or None if it has none on this machine."""
    if job.driver_info:
        with suppress(psutil.Error):
            process = psutil.Process(int(job.driver_info.pid))
            # The id may be from another node, or from a driver that has exited. Ray names the job in its environment.
            if any(json.dumps(job.submission_id) in value for value in process.environ().values()):
                return process
    return None


def drain(client: Any) -> None:
    jobs = [job for job in client.list_jobs() if job.submission_id and not job.status.is_terminal()]
    for job in jobs:
        if driver := driver_of(job):
            with suppress(psutil.NoSuchProcess):
                driver.terminate()
        else:
            client.stop_job(job.submission_id)
    for job in jobs:
        while not client.get_job_status(job.submission_id).is_terminal():
            time.sleep(1)


if __name__ == "__main__":
    from ray.job_submission import JobSubmissionClient

    drain(JobSubmissionClient(DASHBOARD))
