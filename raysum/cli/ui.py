"""`raysum ui`."""

from typing import Annotated

from typer import Option

import raysum
from raysum.cli import options


def ui(
    port: Annotated[int, Option(help="The port on 127.0.0.1.")] = 5000,
    browser: Annotated[bool, Option(help="Open it in a browser.")] = True,
    verbose: options.Verbose = False,
) -> None:
    """Open the MLflow dashboard on this project's runs."""
    raysum.ui(port=port, browser=browser)
