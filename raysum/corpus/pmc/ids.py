"""Lists of PMC ids, as people type, paste and export them."""

import csv
import gzip
import os
import re
import sys
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field

from raysum.errors import InputError, Unreadable, UsageError
from raysum.readers.files.sources import STDIN, Source, scan
from raysum.storage.decoding import decode

_PMCID = re.compile(r"(?<![a-z\d])PMC(?:ID)?[ :]{0,2}0*([1-9][0-9]{0,11})(?![a-z\d])", re.IGNORECASE)
# A spreadsheet may quote a number, give it a decimal point, or add empty cells.
_NUMBER = re.compile(r"""[\s,;"']*0*([1-9][0-9]{0,11})(?:\.0+)?[\s,;"']*""")
_TYPED = re.compile(r"(?:[\s,;]*(?:PMC)?[0-9]+(?:\.[0-9]+)?(?![0-9]))+[\s,;]*", re.IGNORECASE)
_PMC_HEADER = re.compile(r"pmc[ _-]?id", re.IGNORECASE)
_PUBMED_HEADER = re.compile(r"pmid|pubmed[ _-]?id", re.IGNORECASE)
_COMMENT = re.compile(r"^\s*#.*|\s#\s.*")
_COMMENT_LINE = re.compile(r"^\s*#.*")


@dataclass
class IdList:
    splits: dict[str, str | None] = field(default_factory=dict)
    """Each id once, in order, with the split that its list's name gives."""
    bad_lines: list[InputError] = field(default_factory=list)
    bare_numbers: int = 0

    def add(self, id: str, split: str | None, source: str) -> None:
        earlier = self.splits.get(id)
        if earlier and split and earlier != split:
            raise UsageError(f"{source}: {id} is listed for both {earlier} and {split}")
        self.splits[id] = earlier or split

    def add_text(self, text: str, split: str | None, source: str) -> None:
        header, found_any = "", False
        for number, whole in enumerate(text.splitlines(), 1):
            comment = _COMMENT_LINE if _is_table(header) else _COMMENT
            line = comment.sub("", whole).replace("\xa0", " ")
            cell = _cell(line, header) if header else line
            found = _PMCID.findall(cell)
            if not found and (bare := _NUMBER.fullmatch(cell)):
                if cell == line and _PUBMED_HEADER.search(header):
                    raise UsageError(f"{source} lists PubMed ids, and PMC ids (PMC1234567) are needed")
                found = [bare[1]]
                self.bare_numbers += 1
            for digits in found:
                self.add(f"PMC{digits}", split, source)
            if found:
                found_any = True
            elif not found_any and (not re.search(r"\d", line) or _is_table(line)):
                header = line if re.search(r"\w", line) else header
            elif re.search(r"\w", line):
                self.bad_lines.append(InputError(f"{source}, line {number}", f"no PMC id: {line.strip()[:60]!r}"))
        if not found_any:
            raise UsageError(f"{source} holds no PMC ids, such as PMC1234567")

    @property
    def caution(self) -> str | None:
        if not self.bare_numbers:
            return None
        return f"{self.bare_numbers} bare numbers are taken as PMC ids. PubMed ids would name other articles."


def _is_table(header: str) -> bool:
    names = re.split("[,;\t]", header)
    return len(names) > 1 and any(_PMC_HEADER.fullmatch(name.strip(' "')) for name in names)


def _cell(line: str, header: str) -> str:
    """In a table that has a PMCID column, that cell. Otherwise the whole line."""
    delimiter = max(",;\t", key=header.count)
    try:
        names, cells = (next(csv.reader([text], delimiter=delimiter)) for text in (header, line))
    except csv.Error:
        return line
    found = [cell for name, cell in zip(names, cells, strict=False) if _PMC_HEADER.fullmatch(name.strip())]
    return found[0] if found and len(names) > 1 else line


def _text(source: Source) -> str:
    data = sys.stdin.buffer.read() if source == STDIN else source.location.read_bytes()
    try:
        return decode(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data)
    except (OSError, EOFError, zlib.error):
        raise UsageError(f"{source.name}: the archive is damaged") from None
    except Unreadable as error:
        raise UsageError(f"{source.name}: {error}") from None


def read_ids(inputs: Iterable[str | os.PathLike[str]]) -> IdList:
    """Each input is an id, or names files of ids."""
    ids = IdList()
    for given in inputs:
        if isinstance(given, str) and _TYPED.fullmatch(given):
            ids.add_text(re.sub(r"[\s,;]+", "\n", re.sub(r"\.\d+", "", given)), None, given)
            continue
        for source in scan([given]):
            if isinstance(source, InputError):
                raise UsageError(f"{source.source}: neither a PMC id nor a file of them ({source.cause})")
            ids.add_text(_text(source), source.split, source.name)
    return ids
