"""Summaries and score tables as text."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import IO

from raysum.paper import Summary
from raysum.progress import printable

_MARKDOWN_INLINE = re.compile(r"[\\`*_\[\]<>&|~$#]|(?<=www)\.|:(?=//)|@")
_MARKDOWN_BLOCK = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))")


def escape_markdown(text: str) -> str:
    return _MARKDOWN_BLOCK.sub(r"\1\\\2", _MARKDOWN_INLINE.sub(r"\\\g<0>", text))


def notes_of(summary: Summary) -> list[str]:
    numbers = ", ".join(summary.unsupported_numbers)
    return [*summary.notes, *([f"These numbers are not in the paper: {numbers}"] if numbers else [])]


def _parts(summary: Summary) -> list[tuple[str, list[str]]]:
    return [(heading, [s.text for s in part]) for heading, part in groupby(summary.sentences, lambda s: s.heading)]


def as_text(summary: Summary) -> str:
    blocks = [f"{summary.title} [{summary.id}]".strip()]
    blocks += ["\n".join([f"{heading}:", *lines] if heading else lines) for heading, lines in _parts(summary)]
    blocks += [f"Note: {note}" for note in notes_of(summary)]
    return printable("\n\n".join(blocks)) + "\n"


def as_markdown(summary: Summary) -> str:
    blocks = [f"# {escape_markdown(summary.title or summary.id)}"]
    if summary.title:
        blocks.append(escape_markdown(summary.id))
    for heading, lines in _parts(summary):
        if heading:
            blocks.append(f"## {escape_markdown(heading)}")
        blocks.append("\n".join(map(escape_markdown, lines)))
    blocks += [f"> {escape_markdown(note)}" for note in notes_of(summary)]
    return printable("\n\n".join(blocks)) + "\n"


def json_line(value: object) -> str:
    # Some readers of lines also split at these characters, and terminals obey the first range.
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", text)


FORMATS: dict[str, Callable[[Summary], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "jsonl": lambda summary: json_line(summary.to_dict()),
}


def write_summaries(summaries: Iterable[Summary], format: str, file: IO[bytes]) -> int:
    """Each as soon as it is made. Returns their number."""
    count = 0
    for summary in summaries:
        count += 1
        file.write(f"{FORMATS[format](summary)}\n".encode(errors="backslashreplace"))
        file.flush()
    return count


def table(rows: Sequence[Sequence[str]]) -> str:
    """Aligned columns that are also a Markdown table. The first row is the header."""
    cells = [[printable(cell).replace("|", "\\|") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


def statistics_table(counts: Mapping[str, int], statistics: Mapping[str, Mapping[str, Mapping[str, float]]]) -> str:
    """A recipe's lengths by split. Where they aren't one a paper, a cell also says how many it covers."""
    papers = {split: count for split, count in counts.items() if split != "rejected"}
    papers["all"] = sum(papers.values())

    def cell(split: str, lengths: Mapping[str, float] | None) -> str:
        if not lengths:
            return ""
        covered = "" if lengths["count"] == papers[split] else f" ({lengths['count']:,})"
        return f"{lengths['mean']:,.1f} ± {lengths['std']:,.1f}{covered}"

    rows = [["Mean ± std", *papers], ["papers", *(f"{count:,}" for count in papers.values())]]
    rows += [[name, *(cell(split, row.get(split)) for split in papers)] for name, row in statistics.items()]
    return table(rows)
