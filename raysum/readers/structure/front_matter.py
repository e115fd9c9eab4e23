"""Finding the abstract among a document's first parts, and leaving out the authors and addresses around it."""

import re

from raysum.readers.structure.blocks import Part, word_count
from raysum.readers.structure.clutter import is_ended
from raysum.readers.structure.headings import Heading
from raysum.readers.structure.unlinked import has_citation
from raysum.text.kinds import is_abstract_label

_LONGEST_ABSTRACT = 500
_SHORTEST_ABSTRACT = 30
_LONGEST_PART = 300
_LONGEST_TITLE_PAGE = 600
_RUN_IN = re.compile(r"([A-Z][A-Za-z /&,]{1,60}?) ?[:.—]")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_ADDRESS = re.compile(
    r"\w@\w|\b(?:Universi\w{1,9}|Department|Institut\w{0,3}|Laborator\w{1,3}|School|College|Hospital|Cent(?:er|re))\b"
)


def split_front(parts: list[Part], given: list[Part], title: str) -> tuple[list[Part], list[Part]]:
    """The abstract's parts and the body's. `given` is the abstract, if the format holds it apart."""
    parts = [(parts[0][0], [text for text in parts[0][1] if not _is_own_citation(text, title)]), *parts[1:]]
    start = _abstract_heading(parts)
    if start is not None and (not given or _is_title_page(parts[:start])):
        end = _abstract_end(parts, start)
        abstract = [(Heading(""), parts[start][1]), *parts[start + 1 : end]]
        before = [(Heading(""), [])] if _is_title_page(parts[:start]) else _without_byline(parts[:start])
        body = before + parts[end:]
    else:
        abstract, body = given, _without_byline(parts)
        body[0] = (body[0][0], _not_in(given, body[0][1]))
        if not given and _opens_with_abstract(body):
            return body[:1], _without_side_abstracts([(Heading(""), []), *body[1:]])
    if abstract:
        own, overflow = _cut(abstract[-1][1], body, labelled=len(abstract) > 1)
        abstract = [*abstract[:-1], (abstract[-1][0], own)]
        # An abstract that the format holds apart may have been copied from the body, which then has the rest already.
        body[0] = (body[0][0], _not_in(body, overflow) + body[0][1])
    return abstract, _without_side_abstracts(body)


def _without_side_abstracts(body: list[Part]) -> list[Part]:
    """Leave out a box such as "Key points", if an introduction follows. An untitled one could have run on from it."""
    first = next((index for index, (heading, _) in enumerate(body) if heading.is_main or heading.number), 0)
    if body[first][0].kind != "introduction":
        return body
    return [part for part in body[:first] if not part[0].is_side_abstract] + body[first:]


def _is_own_citation(text: str, title: str) -> bool:
    """Whether this is a title page's line that says how to cite the paper: authors, title, journal and year."""
    return title.count(" ") > 2 and f". {title.casefold()}" in text[:600].casefold() and bool(_YEAR.search(text))


def _abstract_heading(parts: list[Part]) -> int | None:
    opening = None
    for index, (heading, paragraphs) in enumerate(parts):
        if heading.is_abstract and (paragraphs or _abstract_end(parts, index) > index + 1):
            return index
        if opening is None and (heading.name == "summary" or heading.is_main or heading.number):
            opening = index
    # A "Summary" is the abstract if an introduction follows it. In a software paper it is the text itself.
    if opening is not None and parts[opening][0].name == "summary" and not parts[opening][0].number:
        after = (heading for heading, _ in parts[_abstract_end(parts, opening) :] if not heading.is_about_article)
        return opening if next(after, Heading("")).kind == "introduction" else None
    return None


def _abstract_end(parts: list[Part], start: int) -> int:
    """Past the headings of a structured abstract, which the body may then use again."""
    top, own = parts[start]
    names: set[str] = set()
    past_introduction = False
    for index in range(start + 1, len(parts)):
        heading, paragraphs = parts[index]
        below = bool(top.level and heading.level and heading.level > top.level)
        again = heading.name in names or (past_introduction and heading.kind == "introduction" and heading.is_main)
        outside = bool(names and (first := parts[start + 1][0].level) and heading.level and heading.level < first)
        # An untitled introduction can run on from the last part.
        last = past_introduction and (heading.kind in ("conclusion", "other") or heading.name == "summary")
        fits = 0 < word_count(paragraphs[: 1 if last else None]) <= _LONGEST_PART and not heading.number
        label = is_abstract_label(heading.name) or (heading.name == "summary" and last)
        if again or outside or not fits or not (label or (below and not heading.is_familiar)):
            return index
        if own and not names and (not below or heading.name == "introduction"):
            return index
        if word_count(paragraphs) > _LONGEST_PART:
            return index + 1
        names.add(heading.name)
        past_introduction |= heading.kind != "introduction"
    # Sections that run to the end of the document are its body, unless there is no more than an abstract.
    return start + 1 if own else len(parts)


def _is_title_page(parts: list[Part]) -> bool:
    """Whether what comes before the abstract can go. Converters sometimes put the abstract after the introduction."""
    if any(paragraphs and (heading.is_main or heading.number) for heading, paragraphs in parts):
        return False
    texts = [text for heading, paragraphs in parts if not heading.is_about_article for text in paragraphs]
    return word_count([text for text in texts if _is_running_text(text)]) <= _LONGEST_TITLE_PAGE


def _without_byline(parts: list[Part]) -> list[Part]:
    opening = parts[0][1]
    start = next((index for index, text in enumerate(opening) if _is_running_text(text)), len(opening))
    if start == len(opening) and len(parts) == 1:
        return list(parts)
    return [(parts[0][0], opening[start:]), *parts[1:]]


def _is_running_text(text: str) -> bool:
    words = text.split()
    capitalized = sum(not word[0].islower() for word in words if word[0].isalpha() and not word.isupper())
    cased = text != text.lower()
    if cased and len(words) > 3 and capitalized > len(words) * (0.3 if _ADDRESS.search(text) else 0.6):
        return False
    return is_ended(text) or text.endswith(":") or len(words) > _SHORTEST_ABSTRACT


def _opens_with_abstract(body: list[Part]) -> bool:
    """Whether a short text without a heading stands between the title and the introduction."""
    first = next((heading for heading, _ in body[1:] if not heading.is_about_article), Heading(""))
    return (
        first.name in ("introduction", "background")
        and _SHORTEST_ABSTRACT <= word_count(body[0][1]) <= _LONGEST_ABSTRACT
    )


def _cut(paragraphs: list[str], body: list[Part], labelled: bool) -> tuple[list[str], list[str]]:
    """An abstract or its last part, and the untitled introduction that ran on from it."""
    first = next((heading for heading, texts in body if texts or heading.is_main if not heading.is_about_article), None)
    long = word_count(paragraphs) > _LONGEST_ABSTRACT
    if not long and first and (first.kind == "introduction" or first.number[:1] == (1,)):
        return paragraphs, []
    words = 0
    for index, text in enumerate(paragraphs):
        label = _RUN_IN.match(text)
        if index and not (label and is_abstract_label(label[1])):
            cites = words >= _SHORTEST_ABSTRACT and has_citation(text)
            if cites or labelled or first is None or (long and words >= 2 * _SHORTEST_ABSTRACT):
                return paragraphs[:index], paragraphs[index:]
        words += word_count([text])
    return paragraphs, []


def _not_in(parts: list[Part], paragraphs: list[str]) -> list[str]:
    """The paragraphs of which the parts don't hold most of the wording."""
    if not (parts and paragraphs):
        return paragraphs
    known = set(_phrases(" ".join(text for _, texts in parts for text in texts)))
    phrased = ((text, _phrases(text)) for text in paragraphs)
    return [
        text for text, phrases in phrased if not phrases or sum(map(known.__contains__, phrases)) < 0.8 * len(phrases)
    ]


def _phrases(text: str) -> list[tuple[str, ...]]:
    words = re.findall(r"\w+", text.casefold())
    return list(zip(words, words[1:], words[2:], strict=False))
