"""Arguments that several commands share."""

from typing import Annotated, Literal

from typer import Argument, Option

Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT...", help="Files, folders, globs, archives or storage URIs; - for standard input."),
]
Overrides = Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Config overrides, with dotted keys.")]
Words = Annotated[int | None, Option(help="The most words in a summary.")]
Sentences = Annotated[int | None, Option(help="The most sentences in a summary, instead of --words.")]
Device = Annotated[Literal["auto", "cpu", "gpu"], Option(help="Where a trained model runs.")]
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


def model_settings(pairs: list[str] | None) -> dict[str, object]:
    if not pairs:
        return {}
    from raysum.config.loading import parse_overrides

    return parse_overrides(pairs)
