"""`raysum demo`."""

import shlex
from typing import Annotated

from typer import Option

import raysum
from raysum.cli import options
from raysum.progress import say


def demo(
    overrides: options.Overrides = None,
    out: Annotated[str, Option(help="The folder for the corpus and the model.")] = "raysum-demo",
    verbose: options.Verbose = False,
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
