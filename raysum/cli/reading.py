"""The readers' commands."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Annotated, Literal

from typer import Exit, Option

import raysum
from raysum.cli.options import (
    Device,
    IdColumn,
    Inputs,
    ModelSettings,
    Sentences,
    SummaryColumn,
    TextColumn,
    TitleColumn,
    Words,
    model_settings,
)
from raysum.errors import InputError, UsageError
from raysum.progress import say


@contextmanager
def going_past_bad_inputs() -> Iterator[Callable[[InputError], None]]:
    """Names each bad input as it comes, and exits 1 at the end if there was one."""
    count = 0

    def on_error(error: InputError) -> None:
        nonlocal count
        count += 1
        say(f"raysum: {error}")

    yield on_error
    if count:
        raise Exit(1)


def read(
    inputs: Inputs,
    text_column: TextColumn = None,
    summary_column: SummaryColumn = None,
    id_column: IdColumn = None,
    title_column: TitleColumn = None,
) -> None:
    """Print what was parsed, a JSON line per paper."""
    from raysum.api.reading import stream_papers
    from raysum.config.prepare import Columns
    from raysum.inference.render import json_line
    from raysum.text.language import language_warning

    columns = Columns(text=text_column, summary=summary_column, id=id_column, title=title_column)
    with going_past_bad_inputs() as on_error:
        for paper in stream_papers(inputs, on_error, columns):
            if warning := language_warning(paper):
                say(f"raysum: warning: {paper.id}: {warning}")
            print(json_line(paper.to_dict()), flush=True)


def summarize(
    inputs: Inputs,
    model: Annotated[
        str | None, Option(help="A model's folder or URI, or builtin (the default), lead, section-lead or lexrank.")
    ] = None,
    words: Words = None,
    sentences: Sentences = None,
    format: Annotated[
        Literal["text", "markdown", "jsonl", "html"],
        Option(help="How to print them. html is one page, with each summary beside its paper."),
    ] = "text",
    device: Device = "auto",
    settings: ModelSettings = None,
    out: Annotated[str | None, Option(help="A file or storage URI to write to, instead of standard output.")] = None,
    ray: Annotated[bool, Option("--ray", help="Share the work out on Ray Data, for large collections.")] = False,
    text_column: TextColumn = None,
    summary_column: SummaryColumn = None,
    id_column: IdColumn = None,
    title_column: TitleColumn = None,
) -> None:
    """Summarize papers, without looking at their abstracts."""
    from raysum.api.reading import DEFAULT_MODEL, papers_with_summaries
    from raysum.config.prepare import Columns
    from raysum.inference.render import write_summaries
    from raysum.paper import Budget
    from raysum.storage.location import Location

    if out and any(Location.of(out) == Location.of(name) for name in inputs):
        raise UsageError(f"--out {out} is also an input, and would be overwritten")
    if format == "html" and ray:
        raise UsageError("--format html is one page with every paper's text; with --ray, choose another format")
    model, changes = DEFAULT_MODEL if model is None else model, model_settings(settings)
    with going_past_bad_inputs() as on_error:
        if format == "html":
            from raysum.inference.page import write_page

            columns = Columns(text=text_column, summary=summary_column, id=id_column, title=title_column)
            budget, loaded = Budget(words, sentences), raysum.Summarizer.load(model, device=device, settings=changes)
            write = partial(write_page, papers_with_summaries(inputs, loaded, budget, columns, on_error))
        else:
            summaries = raysum.summarize(
                inputs,
                model=model,
                words=words,
                sentences=sentences,
                device=device,
                settings=changes,
                ray=ray,
                text_column=text_column,
                summary_column=summary_column,
                id_column=id_column,
                title_column=title_column,
                on_error=on_error,
            )
            write = partial(write_summaries, summaries, format)
        with Location.of(out).writer() if out else nullcontext(sys.stdout.buffer) as file:
            if not write(file):
                raise Exit(1)  # And leave an existing file as it is.
