"""Lists of PMC ids, as people type, paste and export them."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from raysum.errors import InputError, UsageError
from raysum.text.readers import Source, find_sources, unpack
from raysum.text.readers.decoding import decode

_PMCID = re.compile(r"(?<![a-z\d])PMC(?:ID)?[ :]{0,2}0*([1-9][0-9]{0,11})(?![a-z\d])", re.IGNORECASE)
# A spreadsheet may quote a number, give it a decimal point, or add empty cells.
_NUMBER = re.compile(r"""[\s,;"']*0*([1-9][0-9]{0,11})(?:\.0+)?[\s,;"']*""")
_TYPED = re.compile(r"(?:[\s,;]*(?:PMC)?[0-9]+(?:\.[0-9]+)?(?![0-9]))+[\s,;]*", re.IGNORECASE)
_PUBMED_HEADER = re.compile(r"pmid|pubmed[ _-]?id", re.IGNORECASE)
_COMMENT = re.compile(r"^\s*#.*|\s#\s.*")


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
            line = _COMMENT.sub("", whole).replace("\xa0", " ")
            found = _PMCID.findall(line)
            if not found and (bare := _NUMBER.fullmatch(line)):
                if _PUBMED_HEADER.search(header):
                    raise UsageError(f"{source} lists PubMed ids, and PMC ids (PMC1234567) are needed")
                found = [bare[1]]
                self.bare_numbers += 1
            for digits in found:
                self.add(f"PMC{digits}", split, source)
            if found:
                found_any = True
            elif not found_any and not re.search(r"\d", line):
                header += line
            elif re.search(r"\w", line):
                self.bad_lines.append(InputError(f"{source}, line {number}", f"no PMC id: {line.strip()[:60]!r}"))
        if not found_any:
            raise UsageError(f"{source} holds no PMC ids, such as PMC1234567")

    @property
    def caution(self) -> str | None:
        if not self.bare_numbers:
            return None
        return f"{self.bare_numbers} bare numbers are taken as PMC ids. PubMed ids would name other articles."


def _files(given: str | os.PathLike[str]) -> list[Source]:
    try:
        return find_sources([given])
    except InputError as error:
        raise UsageError(f"{error.source}: neither a PMC id nor a file of them ({error.cause})") from None


def read_ids(inputs: Iterable[str | os.PathLike[str]]) -> IdList:
    """Each input is an id, or names files of ids."""
    ids = IdList()
    for given in inputs:
        if isinstance(given, str) and _TYPED.fullmatch(given):
            ids.add_text(re.sub(r"[\s,;]+", "\n", re.sub(r"\.\d+", "", given)), None, given)
            continue
        for source in _files(given):
            for document in unpack(source):
                if isinstance(document, InputError):
                    raise document
                ids.add_text(decode(document.data), document.split, document.name)
    return ids
