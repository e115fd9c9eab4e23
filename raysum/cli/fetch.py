"""`raysum fetch`."""

from collections import Counter
from itertools import islice
from typing import Annotated

from typer import Argument, Context, Exit, Option

import raysum
from raysum.cli import options
from raysum.progress import say, show

_MOST_NAMED = 20


def fetch(
    context: Context,
    out: Annotated[str, Option(help="The articles' folder or storage URI.")],
    ids: Annotated[
        list[str] | None,
        Argument(metavar="[ID]...", help="PMC ids, or files of them. A file named train, val or test keeps its split."),
    ] = None,
    first: Annotated[int | None, Option(help="Only so many articles: of the ids, or else of the bucket.")] = None,
    licences: Annotated[
        list[str] | None,
        Option("--licence", "--license", help="Only this licence, such as CC0 or CC-BY. Repeat to allow several."),
    ] = None,
    bucket: Annotated[str, Option(help="A bucket that has PMC's layout.")] = "pmc-oa-opendata",
    endpoint: Annotated[str | None, Option(metavar="URL", help="An S3-compatible server, instead of Amazon's.")] = None,
    ray: Annotated[bool | None, Option("--ray/--no-ray", help="Download on Ray. By default, large lists are.")] = None,
    verbose: options.Verbose = False,
) -> None:
    """Download PMC open-access articles. The same command again resumes."""
    result = raysum.fetch(**options.arguments(context))
    for id, cause in islice(result.skipped.items(), _MOST_NAMED):
        say(f"{id}: {cause}")
    show(f"{result.folder}: {result.fetched} fetched, {result.present} already there, {len(result.skipped)} skipped")
    for cause, count in Counter(cause.partition(":")[0] for cause in result.skipped.values()).most_common():
        show(f"  {count} skipped: {cause}")
    if result.skipped:
        show(f"Each is named in {result.report}")
    if result.failed or not result.fetched + result.present:
        raise Exit(1)
