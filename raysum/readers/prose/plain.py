"""Plain text, as typed or as copied out of a PDF."""

import re

from raysum.readers.prose.layout import Layout
from raysum.readers.structure.blocks import Draft
from raysum.readers.structure.clutter import is_ended, is_noise, is_notice
from raysum.readers.structure.headings import Heading

_TITLE_LABEL = re.compile(r"title: ?", re.IGNORECASE)
_ARTICLE_TYPE = re.compile(r"(?:(?:original|research|review) )?(?:article|paper|research)|open access", re.IGNORECASE)
_NAME = r"(?:[A-Z][\w.’'-]*+ ){1,2}[A-Z][\w’'-]++[*†]?"
_BYLINE = re.compile(rf"{_NAME}(?:(?:, |,? and ){_NAME})++,?")
_LONGEST_TITLE = 45
_BYLINE_LINES = 12


def draft(text: str) -> Draft:
    layout = Layout(text)
    title, start = _title(layout)
    return Draft(list(layout.blocks(start)), title, title_is_guessed=True, if_empty="text with no sentences in it")


def _title(layout: Layout) -> tuple[str, int]:
    """The title if the text opens with one, and the number of the line after it."""
    lines = layout.lines
    start = 0
    while start < len(lines) and (
        is_notice(text := lines[start].text) or _ARTICLE_TYPE.fullmatch(text) or text.isdigit()
    ):
        start += 1
    end = start + 1
    if end >= len(lines):
        return "", 0
    while end < min(start + 4, len(lines)) and _title_goes_on(layout, end):
        end += 1
    title = " ".join(line.text for line in lines[start:end])
    if label := _TITLE_LABEL.match(title):
        return title[label.end() :], end
    first = Heading(title)
    too_long = title.count(" ") >= _LONGEST_TITLE or len(title) > 10 * _LONGEST_TITLE
    # A title may end in a full stop, but then an abstract has to show that it is one.
    sentence = is_ended(title) and not title.endswith("?")
    if sentence and any(Heading(line.text[:40]).is_abstract for line in lines[end : end + _BYLINE_LINES]):
        sentence = False
    unfinished = end == len(lines) or _title_goes_on(layout, end) or title.endswith(":")
    if too_long or sentence or unfinished or first.is_familiar or first.number[:1] == (1,) or is_noise(title):
        return "", 0
    return title, end


def _title_goes_on(layout: Layout, index: int) -> bool:
    line, before = layout.lines[index], layout.lines[index - 1].text
    if line.apart or Heading(line.text[:200]).is_familiar or "@" in line.text:
        return False
    capitals = before.isupper() and line.text.isupper()
    wrapped = layout.is_full(index - 1) and not _BYLINE.fullmatch(line.text)
    return wrapped or capitals or layout.runs_on(index - 1) or before.endswith(":")
