"""The command that builds a corpus."""

from typing import Annotated, Literal

from typer import Option

import raysum
from raysum.cli.options import IdColumn, Inputs, SummaryColumn, TextColumn, TitleColumn
from raysum.progress import say, show


def prepare(
    inputs: Inputs,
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
    text_column: TextColumn = None,
    summary_column: SummaryColumn = None,
    id_column: IdColumn = None,
    title_column: TitleColumn = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a corpus that is already there.")] = False,
) -> None:
    """Parse, label and split papers into a corpus."""
    from raysum.inference.render import statistics_table

    result = raysum.prepare(
        inputs,
        out,
        recipe=recipe,
        oracle=oracle,
        oracle_sentences=oracle_sentences,
        val_share=val_share,
        test_share=test_share,
        val_ids=val_ids,
        test_ids=test_ids,
        text_column=text_column,
        summary_column=summary_column,
        id_column=id_column,
        title_column=title_column,
        overwrite=overwrite,
        roles=roles,
    )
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
