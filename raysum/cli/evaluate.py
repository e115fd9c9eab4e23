"""`raysum evaluate`."""

import json
from typing import Annotated, Literal

from typer import Argument, Context, Option

import raysum
from raysum.cli import options
from raysum.progress import say, show


def evaluate(
    context: Context,
    corpus: Annotated[str, Argument(metavar="CORPUS", help="What `prepare` wrote.")],
    model: Annotated[
        list[str],
        Option(help="A model's folder or URI, or builtin, lead, section-lead, lexrank or oracle. Repeat to compare."),
    ],
    split: Annotated[Literal["train", "val", "test"], Option(help="Which papers.")] = "test",
    words: options.Words = None,
    sentences: options.Sentences = None,
    papers: Annotated[int | None, Option(min=1, help="Score only the first so many.")] = None,
    seed: Annotated[int, Option(min=0, help="For the confidence intervals.")] = 0,
    device: options.Device = "auto",
    settings: options.ModelSettings = None,
    predictions: Annotated[str | None, Option(help="A file for every summary and its scores, as JSON lines.")] = None,
    protocol: Annotated[
        Literal["standard", "longsumm"] | None,
        Option(help="longsumm cuts both texts to 600 tokens. It is the default for a corpus of that recipe."),
    ] = None,
    report: Annotated[
        str | None, Option(metavar="FILE", help="Compare two models in an HTML page, which is also logged to MLflow.")
    ] = None,
    format: Annotated[Literal["text", "json"], Option(help="How to print the scores.")] = "text",
    verbose: options.Verbose = False,
) -> None:
    """Score models by ROUGE; with several, compare each with the first."""
    from raysum.evaluation.tables import evaluation_table

    evaluation = raysum.evaluate(models=model, **options.arguments(context, "model", "format"))
    show(json.dumps(evaluation.to_dict(), indent=2) if format == "json" else evaluation_table(evaluation))
    if len(model) == 2 and format == "text":
        say(f"The report is in {report}" if report else "For the comparison paper by paper, add --report FILE.html")
