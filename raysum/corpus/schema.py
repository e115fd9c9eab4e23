"""Papers as Parquet rows."""

from itertools import repeat
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from raysum.errors import RaysumError, first_line
from raysum.paper import Paper, Section, Sentence
from raysum.storage.location import Location

_SECTIONS = pa.list_(
    pa.struct(
        [
            ("heading", pa.string()),
            ("parents", pa.list_(pa.string())),
            ("kind", pa.string()),
            ("sentences", pa.list_(pa.string())),
            ("oracle", pa.list_(pa.bool_())),
            ("roles", pa.list_(pa.string())),
        ]
    )
)
PAPERS = pa.schema(
    [("id", pa.string()), ("source", pa.string()), ("title", pa.string()), ("abstract", _SECTIONS), ("body", _SECTIONS)]
)
NOTES = pa.schema([("source", pa.string()), ("id", pa.string()), ("cause", pa.string())])


def _section_row(section: Section) -> dict[str, Any]:
    row = {**section.to_dict(), "parents": list(section.parents), "oracle": [s.oracle for s in section.sentences]}
    # Without roles the key is left out, so that such a corpus has the same fingerprint in every release.
    if section.sentences and section.sentences[0].role:
        row["roles"] = [sentence.role for sentence in section.sentences]
    return row


def _section(row: dict[str, Any]) -> Section:
    sentences = map(Sentence, row["sentences"], row["oracle"], row.get("roles") or repeat(None))
    return Section(row["heading"], row["kind"], tuple(sentences), (*row["parents"],))


def _sections(rows: list[dict[str, Any]]) -> tuple[Section, ...]:
    return tuple(map(_section, rows))


def paper_row(paper: Paper) -> dict[str, Any]:
    return {
        "id": paper.id,
        "title": paper.title,
        "abstract": list(map(_section_row, paper.abstract)),
        "body": list(map(_section_row, paper.body)),
    }


def paper_of(row: dict[str, Any]) -> Paper:
    return Paper(row["id"], row["title"], _sections(row["abstract"]), _sections(row["body"]))


def papers_of(table: pa.Table) -> list[Paper]:
    return list(map(paper_of, table.to_pylist()))


def write_table(table: pa.Table, file: Location) -> None:
    with file.writer() as stream:
        pq.write_table(table, stream, compression="zstd", write_page_checksum=True)


def read_table(file: Location) -> pa.Table:
    try:
        with file.open() as stream:
            return pq.ParquetFile(stream, page_checksum_verification=True).read(use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise RaysumError(f"{file}: this part of the corpus can't be read ({first_line(error)})") from None
