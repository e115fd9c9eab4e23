"""The researchers' commands."""

import json
import shlex
from typing import Annotated, Literal

from typer import Argument, Option

import raysum
from raysum.cli.options import Device, ModelSettings, Overrides, Sentences, Words, model_settings
from raysum.progress import say, show

ConfigFile = Annotated[str, Argument(metavar="CONFIG", help="A YAML file.")]


def demo(
    overrides: Overrides = None,
    out: Annotated[str, Option(help="The folder for the corpus and the model.")] = "raysum-demo",
) -> None:
    """Prepare, train, evaluate and summarize on real sample papers."""
    from raysum.evaluation.tables import evaluation_table
    from raysum.inference.render import as_text

    result = raysum.demo(out, overrides or ())
    print(f"\n{evaluation_table(result.evaluation)}\n\n{as_text(result.summary)}", flush=True)
    say(
        "This model saw under a hundred papers, and the built-in one a few thousand. Try next:\n"
        "  raysum summarize YOUR-PAPERS\n"
        f"  raysum summarize YOUR-PAPERS --model {shlex.quote(result.model)}\n"
        "  raysum ui\n"
        "  raysum prepare YOUR-PAPERS --out corpora/mine\n"
        "  raysum train configs/extractor/builtin.yaml corpus=corpora/mine   (the configs are in raysum's repository)"
    )


def train(config: ConfigFile, overrides: Overrides = None) -> None:
    """Train a model. The same command again resumes."""
    from raysum.evaluation.tables import validation_scores

    result = raysum.train(config, overrides or ())
    show(
        f"{result.model}: step {result.best_step} of {result.steps}, validation {validation_scores(result.validation)}"
    )


def tune(config: ConfigFile, overrides: Overrides = None) -> None:
    """Search over config keys, a training run per trial. The same command again resumes."""
    from raysum.sweeps.ranking import ranking_table

    result = raysum.tune(config, overrides or ())
    show(f"{ranking_table(result.trials)}\n\nBest model: {result.model}\nIts config: {result.best_config}")


def evaluate(
    corpus: Annotated[str, Argument(metavar="CORPUS", help="What `prepare` wrote.")],
    model: Annotated[
        list[str],
        Option(help="A model's folder or URI, or builtin, lead, section-lead, lexrank or oracle. Repeat to compare."),
    ],
    split: Annotated[Literal["train", "val", "test"], Option(help="Which papers.")] = "test",
    words: Words = None,
    sentences: Sentences = None,
    papers: Annotated[int | None, Option(min=1, help="Score only the first so many.")] = None,
    seed: Annotated[int, Option(min=0, help="For the confidence intervals.")] = 0,
    device: Device = "auto",
    settings: ModelSettings = None,
    predictions: Annotated[str | None, Option(help="A file for every summary and its scores, as JSON lines.")] = None,
    protocol: Annotated[
        Literal["standard", "longsumm"] | None,
        Option(help="longsumm cuts both texts to 600 tokens. It is the default for a corpus of that recipe."),
    ] = None,
    report: Annotated[
        str | None, Option(metavar="FILE", help="Compare two models in an HTML page, which is also logged to MLflow.")
    ] = None,
    format: Annotated[Literal["text", "json"], Option(help="How to print the scores.")] = "text",
) -> None:
    """Score models by ROUGE; with several, compare each with the first."""
    from raysum.evaluation.tables import evaluation_table

    evaluation = raysum.evaluate(
        corpus,
        model,
        split=split,
        words=words,
        sentences=sentences,
        papers=papers,
        seed=seed,
        device=device,
        settings=model_settings(settings),
        predictions=predictions,
        protocol=protocol,
        report=report,
    )
    show(json.dumps(evaluation.to_dict(), indent=2) if format == "json" else evaluation_table(evaluation))
    if len(model) == 2 and format == "text":
        say(f"The report is in {report}" if report else "For the comparison paper by paper, add --report FILE.html")


def ui(
    port: Annotated[int, Option(help="The port on 127.0.0.1.")] = 5000,
    browser: Annotated[bool, Option(help="Open it in a browser.")] = True,
) -> None:
    """Open the MLflow dashboard on this project's runs."""
    raysum.ui(port=port, browser=browser)
