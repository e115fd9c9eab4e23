"""`raysum summarize`."""

import sys
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from itertools import tee
from typing import Annotated, Literal

from typer import Context, Exit, Option

import raysum
from raysum.cli import options
from raysum.cli.read import going_past_bad_inputs
from raysum.errors import UsageError
from raysum.inference.render import write_summaries
from raysum.paper import Budget


def summarize(
    context: Context,
    inputs: options.Inputs,
    model: Annotated[
        str, Option(help="A model's folder or URI, or builtin, lead, section-lead or lexrank.")
    ] = "builtin",
    words: options.Words = None,
    sentences: options.Sentences = None,
    format: Annotated[
        Literal["text", "markdown", "jsonl", "html"],
        Option(help="How to print them. html is one page, with each summary beside its paper."),
    ] = "text",
    device: options.Device = "auto",
    settings: options.ModelSettings = None,
    out: Annotated[str | None, Option(help="A file or storage URI to write to, instead of standard output.")] = None,
    ray: Annotated[bool, Option("--ray", help="Share the work out on Ray Data, for large collections.")] = False,
    text_column: options.TextColumn = None,
    summary_column: options.SummaryColumn = None,
    id_column: options.IdColumn = None,
    title_column: options.TitleColumn = None,
    verbose: options.Verbose = False,
) -> None:
    """Summarize papers, without looking at their abstracts."""
    from raysum.api.read import passing_errors, with_bodies
    from raysum.config.prepare import Columns
    from raysum.inference.page import write_page
    from raysum.readers import read_all
    from raysum.storage.location import Location

    if out and any(Location.of(out) == Location.of(name) for name in inputs):
        raise UsageError(f"--out {out} is also an input, and would be overwritten")
    if format == "html" and ray:
        raise UsageError("--format html is one page with every paper's text; with --ray, choose another format")
    arguments = options.arguments(context, "format", "out")
    with going_past_bad_inputs() as on_error:
        if format == "html":
            budget = Budget(words, sentences)
            loaded = raysum.Summarizer.load(model, device=device, settings=arguments.get("settings"))
            columns = Columns(text=text_column, summary=summary_column, id=id_column, title=title_column)
            shown, papers = tee(passing_errors(with_bodies(read_all(inputs, columns)), on_error))
            write = partial(write_page, zip(shown, loaded.summarize_all(papers, **asdict(budget)), strict=True))
        else:
            write = partial(write_summaries, raysum.summarize(**arguments, on_error=on_error), format)
        with Location.of(out).writer() if out else nullcontext(sys.stdout.buffer) as file:
            if not write(file):
                raise Exit(1)  # Leaving by an exception keeps an existing file as it is.
