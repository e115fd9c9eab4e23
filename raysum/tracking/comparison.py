"""A comparison of two models, as an MLflow run."""

from raysum.environment import library_settings
from raysum.errors import first_line, redact
from raysum.evaluation.scores import Evaluation
from raysum.progress import say
from raysum.tracking.store import connect, experiment_id, tracking_uri

_EXPERIMENT = "raysum"


@library_settings(s3=True)
def log_comparison(evaluation: Evaluation, report: str) -> None:
    """The scores and the report exist by now, so a fault of MLflow's gives a message and not an error."""
    from mlflow.entities import Metric, Param

    first, second = evaluation.models
    params = {"model_a": first.model, "model_b": second.model, **evaluation.settings}
    rows = {"a": first.rouge, "b": second.rouge, "difference": second.difference or {}}
    try:
        client = connect(tracking_uri())
        run = client.create_run(experiment_id(client, _EXPERIMENT), run_name="comparison").info
        status = "FAILED"
        try:
            client.log_batch(
                run.run_id,
                metrics=[
                    Metric(f"{row}/{name}", score.mean, run.start_time, 0)
                    for row, scores in rows.items()
                    for name, score in scores.items()
                ],
                params=[Param(key, redact(str(value))) for key, value in params.items()],
            )
            client.log_text(run.run_id, report, "report.html")
            status = "FINISHED"
        finally:
            client.set_terminated(run.run_id, status)
    except Exception as error:  # Each store fails in its own way.
        say(f"The report couldn't be logged to MLflow. ({redact(first_line(error))[:200]})")
