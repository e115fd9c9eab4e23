"""Arguments that several commands share."""

from typing import Annotated, Any, Literal

from typer import Argument, Context, Option

Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Files, folders, globs, archives or storage URIs; - for standard input."),
]
Overrides = Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Config overrides, with dotted keys.")]
Words = Annotated[int | None, Option(help="The most words in a summary.")]
Sentences = Annotated[int | None, Option(help="The most sentences in a summary, instead of --words.")]
Device = Annotated[Literal["auto", "cpu", "gpu"], Option(help="Where a trained model runs.")]
Verbose = Annotated[bool, Option("--verbose", help="Show whole tracebacks and the libraries' own messages.")]
ModelSettings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change how a trained model selects or decodes: block_trigrams=true."),
]
TextColumn = Annotated[
    str | None, Option("--text-column", metavar="NAME", help="In JSON, CSV or Parquet records: the paper's text.")
]
SummaryColumn = Annotated[str | None, Option("--summary-column", metavar="NAME", help="In records: the abstract.")]
IdColumn = Annotated[str | None, Option("--id-column", metavar="NAME", help="In records: the paper's id.")]
TitleColumn = Annotated[str | None, Option("--title-column", metavar="NAME", help="In records: the title.")]
ConfigFile = Annotated[str, Argument(metavar="CONFIG", help="A YAML file.")]


def arguments(context: Context, *leaving_out: str) -> dict[str, Any]:
    """A command's parameters have the names of its Python function's, so they can be handed on together."""
    from raysum.config.loading import parse_overrides

    given = {name: value for name, value in context.params.items() if name not in leaving_out and value is not None}
    return given | {"settings": parse_overrides(given["settings"])} if "settings" in given else given
