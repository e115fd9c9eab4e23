"""Errors whose message is written for the user, and is printed without a traceback."""

import re


class RaysumError(Exception):
    """Something that the user can put right. The message names the thing and the cause."""

    exit_code = 1


class UsageError(RaysumError):
    """A wrong call or config."""

    exit_code = 2


class InputError(RaysumError):
    """An input that can't be read as a paper."""

    def __init__(self, source: str, cause: str) -> None:
        super().__init__(source, cause)
        self.source = source
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class Unreadable(Exception):
    """The cause for which something can't be read. Whoever knows its name turns this into an `InputError`."""


class NoColumn(Unreadable):
    """A record lacks a column. What is wrong with one record is then usually wrong with all."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to what fits in one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0] if lines else type(error).__name__


def redact(text: str) -> str:
    """Remove the user name, password and signature of every URI in `text`."""
    text = re.sub(r"(?<=://)[^\s/@:]*:[^\s@?]*@", "", text)
    return re.sub(r"(?<=[?&])(sig|password|token)=[^\s&]*", r"\1=...", text, flags=re.IGNORECASE)


def describe(error: RaysumError | OSError) -> str:
    """The message for either kind of error that the user can put right."""
    if isinstance(error, RaysumError):
        return str(error)
    return f"{error.filename}: {error.strerror}" if error.filename and error.strerror else first_line(error)
