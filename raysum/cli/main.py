"""The `raysum` command."""

import io
import signal
import sys

import typer

from raysum.cli import fetching, preparing, reading, research
from raysum.errors import RaysumError, describe_os_error
from raysum.progress import say

app = typer.Typer(
    help="Summarize long scientific papers, and train the models that do it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    research.demo,
    reading.read,
    reading.summarize,
    fetching.fetch,
    preparing.prepare,
    research.train,
    research.tune,
    research.evaluate,
    research.ui,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("raysum"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Print the version."),
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results are UTF-8 whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # So that clean-up runs, as it does for Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="raysum")
    except RaysumError as error:
        say(f"raysum: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        say(f"raysum: {describe_os_error(error)}")
        sys.exit(1)
