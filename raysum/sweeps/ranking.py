"""What a sweep leaves: the ranked table, the best config and the best model."""

from collections.abc import Sequence
from typing import Any

import yaml

from raysum.inference.render import table
from raysum.storage.formats import MODEL
from raysum.sweeps.trials import Sweep, Trial, show_value

_SCORES = {"Score": "score", "ROUGE-1": "rouge1", "ROUGE-2": "rouge2", "ROUGE-L": "rougeL", "ROUGE-Lsum": "rougeLsum"}


def ranked(trials: Sequence[Trial]) -> list[Trial]:
    """Best score first, and failed trials last."""
    return sorted(trials, key=lambda trial: (not trial.is_done, -trial.validation.get("score", 0), trial.number))


def _figure(trial: Trial, key: str, spec: str) -> str:
    return format(trial.validation[key], spec) if key in trial.validation else ""


def ranking_rows(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    return [
        {
            "Trial": trial.number,
            **{key: show_value(value) for key, value in trial.values.items()},
            "Status": f"{trial.status}: {trial.cause}" if trial.cause else trial.status,
            "Steps": trial.steps,
            **{name: _figure(trial, key, ".2f") for name, key in _SCORES.items()},
            "Words": _figure(trial, "words", ".0f"),
        }
        for trial in trials
    ]


def ranking_table(trials: Sequence[Trial]) -> str:
    rows = ranking_rows(trials)
    return table([list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)])


def publish(sweep: Sweep, trials: Sequence[Trial]) -> None:
    """`trials` must be ranked already, with the best first."""
    (sweep.location / "ranking.md").write_bytes(f"{ranking_table(trials)}\n".encode())
    best = trials[0]
    if not best.is_done:
        return
    config = sweep.config_with({**best.values, "output": (sweep.location / "retrained").uri})
    text = yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)
    (sweep.location / "best.yaml").write_bytes(f"# Trial {best.number}, ready for `raysum train`.\n{text}".encode())
    # An earlier winner's model may have other files, which copying over it would leave behind.
    (sweep.location / "model").remove()
    sweep.folder(best).model.copy_folder_to(sweep.location / "model", last=MODEL.file)
