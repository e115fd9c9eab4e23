"""`raysum read`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from typer import Exit

from raysum.cli import options
from raysum.errors import InputError
from raysum.inference.render import json_line
from raysum.progress import say
from raysum.text.language import language_warning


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
    inputs: options.Inputs,
    text_column: options.TextColumn = None,
    summary_column: options.SummaryColumn = None,
    id_column: options.IdColumn = None,
    title_column: options.TitleColumn = None,
    verbose: options.Verbose = False,
) -> None:
    """Print what was parsed, a JSON line per paper."""
    from raysum.api.read import passing_errors
    from raysum.config.prepare import Columns
    from raysum.readers import read_all

    columns = Columns(text=text_column, summary=summary_column, id=id_column, title=title_column)
    with going_past_bad_inputs() as on_error:
        for _, paper in passing_errors(read_all(inputs, columns), on_error):
            if warning := language_warning(paper):
                say(f"raysum: warning: {paper.id}: {warning}")
            print(json_line(paper.to_dict()), flush=True)
