"""Scores as text."""

from collections.abc import Mapping, Sequence

from raysum.evaluation.scores import Estimate, Evaluation
from raysum.inference.render import table


def validation_scores(scores: Mapping[str, float], rouges: Sequence[str] = ("1", "2", "L", "Lsum")) -> str:
    if "rouge1" not in scores:
        return f"accuracy {scores['accuracy']:.2f}%" if "accuracy" in scores else f"score {scores['score']:.2f}"
    return f"ROUGE-{' / '.join(rouges)} " + " / ".join(f"{scores[f'rouge{name}']:.2f}" for name in rouges)


def with_interval(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.mean:{sign}.2f} [{estimate.low:{sign}.1f}, {estimate.high:{sign}.1f}]"


def evaluation_table(evaluation: Evaluation) -> str:
    models = evaluation.models
    names = ["ROUGE-1", "ROUGE-2", "ROUGE-L", "ROUGE-Lsum", *models[0].metrics]
    rows = [["Model", *names, "Words"]]
    rows += [[m.model, *map(with_interval, (m.rouge | m.metrics).values()), f"{m.words:.0f}"] for m in models]
    if any(m.unsupported_number_rate for m in models):
        rates = ["Numbers not in the paper", *(f"{m.unsupported_number_rate:.1%}" for m in models)]
        rows = [[*row, rate] for row, rate in zip(rows, rates, strict=True)]
    blocks = [table(rows)]
    if paired := [[m.model, *(with_interval(e, "+") for e in m.difference.values())] for m in models if m.difference]:
        blocks.append(table([[f"Difference from {models[0].model}", *names], *paired]))
    return "\n\n".join([*blocks, evaluation_method(evaluation)])


def evaluation_method(evaluation: Evaluation) -> str:
    settings = evaluation.settings
    limit = next(
        (f"at most {settings[key]} {key}" for key in ("words", "sentences") if settings[key]), "default length"
    )
    return (
        f"{settings['papers']} {settings['split']} papers of corpus {settings['corpus']}; {limit}.\n"
        f"{settings['rouge']}; 95% intervals from {settings['resamples']} resamples, seed {settings['seed']}."
    )
