"""`raysum prepare`."""

from typing import Annotated, Literal

from typer import Context, Option

import raysum
from raysum.cli import options
from raysum.inference.render import statistics_table
from raysum.progress import say, show


def prepare(
    context: Context,
    inputs: options.Inputs,
    out: Annotated[str, Option(help="The corpus's folder or storage URI.")],
    recipe: Annotated[
        Literal["pmc-sa", "arxiv", "pubmed", "arxiv-long", "pubmed-long", "longsumm", "roles"] | None,
        Option(help="Build a published dataset. It changes the defaults of the next four options."),
    ] = None,
    oracle: Annotated[
        Literal["rouge", "bertsum", "spread"] | None,
        Option(help="Stemmed n-gram counts (default), BERTSUM's unstemmed sets, or those spread over the sections."),
    ] = None,
    oracle_sentences: Annotated[int | None, Option(help="The most sentences that the oracle picks (25).")] = None,
    val_share: Annotated[float | None, Option(help="Of papers with no named split, the share for val (0.1).")] = None,
    test_share: Annotated[float | None, Option(help="Likewise for test (0.1).")] = None,
    val_ids: Annotated[str | None, Option(metavar="FILE", help="PMC ids for val, instead of a share.")] = None,
    test_ids: Annotated[str | None, Option(metavar="FILE", help="Likewise for test.")] = None,
    roles: Annotated[
        str | None, Option(metavar="MODEL", help="A trained role labeller, to give every sentence its role.")
    ] = None,
    text_column: options.TextColumn = None,
    summary_column: options.SummaryColumn = None,
    id_column: options.IdColumn = None,
    title_column: options.TitleColumn = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a corpus that is already there.")] = False,
    verbose: options.Verbose = False,
) -> None:
    """Parse, label and split papers into a corpus."""
    result = raysum.prepare(**options.arguments(context))
    counts = ", ".join(f"{count} {name}" for name, count in result.counts.items())
    show(f"{result.corpus}: {counts}; fingerprint {result.fingerprint}")
    for cause, count in result.reject_causes.items():
        show(f"  {count} rejected: {cause}")
    if result.reject_causes:
        show(f"Each reject is named in {result.rejects}")
    if result.statistics:
        show(f"\n{statistics_table(result.counts, result.statistics)}")
    for cause, count in result.warning_causes.items():
        say(f"Warning: {cause} ({count:,} {'paper' if count == 1 else 'papers'})")
    if result.warnings:
        say(f"Each warning is named in {result.warnings}")
