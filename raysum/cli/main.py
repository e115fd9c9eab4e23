"""The `raysum` command."""

import io
import logging
import signal
import sys
from contextlib import ExitStack
from typing import Any

import typer
from typer.core import TyperCommand

from raysum.cli import demo, evaluate, fetch, prepare, read, summarize, train, tune, ui
from raysum.environment import apply_environment
from raysum.errors import RaysumError, describe
from raysum.logs import listening, log
from raysum.plugins import describe_fault
from raysum.progress import SAID, printable, say

app = typer.Typer(
    help="Summarize long scientific papers, and train the models that do it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class _Command(TyperCommand):
    """Acts on `--verbose`, and turns every error into one line and an exit status."""

    def invoke(self, context: Any) -> Any:
        with ExitStack() as stack:
            if verbose := context.params.pop("verbose"):
                stack.enter_context(listening(_show_entry))
            try:
                return super().invoke(context)
            except (typer.Exit, BrokenPipeError):
                raise  # Typer leaves quietly when the reader of our output, such as `head`, has gone.
            except (RaysumError, OSError) as error:
                log.exception("The command failed.")
                say(f"raysum: {describe(error)}")
                raise typer.Exit(getattr(error, "exit_code", 1)) from None
            except Exception as error:  # A plugin or a library can fail in any way.
                log.exception("The command failed.")
                say(f"raysum: {describe_fault(error)}{'' if verbose else '; --verbose shows the traceback'}")
                raise typer.Exit(1) from None


def _show_entry(entry: str) -> None:
    if f" {SAID}[" not in entry.partition("]")[0]:
        print(printable(entry), file=sys.stderr, flush=True)


for module in (demo, read, summarize, fetch, prepare, train, tune, evaluate, ui):
    app.command(cls=_Command)(getattr(module, module.__name__.rpartition(".")[2]))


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
    apply_environment()
    logging.captureWarnings(True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Results are UTF-8 whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Leaving by an exception lets the clean-up run, as it does after Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="raysum")
