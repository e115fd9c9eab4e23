"""JATS, the XML of PubMed Central and of most publishers."""

import re
from collections.abc import Iterator

from raysum.readers.structure.blocks import Draft, Nested
from raysum.readers.structure.headings import Heading
from raysum.readers.xml.jats_text import NOT_PROSE, runs, text_of
from raysum.readers.xml.markup import Element, article_id
from raysum.text.kinds import is_abstract_label

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_MAIN_ABSTRACT = re.compile(r"(?:abstract|normal|main|standard|primary|(?:un)?structured|author)?", re.IGNORECASE)
_SIDE_ABSTRACT = re.compile(
    r"graphic|teaser|toc|highlight|precis|short|video|editor|executive|digest|author.? ?summary|plain|\blay"
    r"|key.?(?:points|messages)|synopsis|significance|web|tweet",
    re.IGNORECASE,
)
_TEXT_BLOCKS = frozenset({"p", "verse-line", "term"})
_EMPHASIS = frozenset({"bold", "italic", "sc", "underline"})


Headings = tuple[Heading, ...]


def draft(article: Element) -> Draft:
    body = [paragraph for part in article.iterchildren("body") for paragraph in _paragraphs(part, ())]
    if (meta := article.find("front/article-meta")) is None:
        return Draft(body)
    id = article_id(meta.findall("article-id"), "pub-id-type")
    return Draft(body, _title(meta), _abstract(meta, article.get(_LANGUAGE)), id)


def _title(meta: Element) -> str:
    title, subtitle = (text_of(meta.find(f"title-group/{tag}")) for tag in ("article-title", "subtitle"))
    if not (title and subtitle):
        return title or subtitle
    return f"{title}{'' if title[-1] in ':?!.' else ':'} {subtitle}"


def _abstract(meta: Element, language: str | None) -> list[Nested]:
    def rank(abstract: Element) -> tuple[bool, bool, bool]:
        kind = abstract.get("abstract-type", "")
        return (
            bool(_SIDE_ABSTRACT.search(f"{kind} {text_of(abstract.find('title'))}")),
            not _MAIN_ABSTRACT.fullmatch(kind),
            language is not None and abstract.get(_LANGUAGE, language)[:2].lower() != language[:2].lower(),
        )

    for abstract in sorted(meta.iterchildren("abstract"), key=rank):
        # Some publishers put the first part's heading where the abstract's own belongs.
        title = text_of(abstract.find("title"))
        above = (Heading(title.rstrip(":. ")),) if is_abstract_label(title) else ()
        if paragraphs := list(_paragraphs(abstract, above, in_abstract=True)):
            return paragraphs
    return []


def _paragraphs(parent: Element, above: Headings, in_abstract: bool = False) -> Iterator[Nested]:
    if (parent.text or "").strip():
        # This text has no <p> around it.
        yield from _block(parent, above, in_abstract, as_text=True)
        return
    given = () if parent.tag == "abstract" else above
    for child in parent:
        if in_abstract and (label := _lead_in(child)):
            above = (*given, Heading(label))
        yield from _block(child, above, in_abstract)
        if (tail := child.tail) and not tail.isspace():
            yield Nested(above, " ".join(tail.split()))


def _block(element: Element, above: Headings, in_abstract: bool, as_text: bool = False) -> Iterator[Nested]:
    tag = element.tag
    if as_text or tag in _TEXT_BLOCKS:
        for run in runs(element):
            yield from [Nested(above, run)] if isinstance(run, str) else _block(run, above, in_abstract)
    elif tag in ("sec", "boxed-text"):
        title = next(element.iterchildren("title"), None)
        text = text_of(element.find("caption/title") if title is None else title).rstrip(":. ")
        if text and element.getparent().tag == "abstract":  # type: ignore[union-attr]
            above = ()
        heading = Heading(text, hint="box" if tag == "boxed-text" else element.get("sec-type", ""))
        yield from _paragraphs(element, (*above, heading), in_abstract)
    elif tag == "def-item":
        if text := ": ".join(filter(None, map(text_of, element.iterchildren("term", "def")))):
            yield Nested(above, text)
    elif tag not in NOT_PROSE and not tag.endswith(("formula", "formula-group", "math", "speaker")):
        yield from _paragraphs(element, above, in_abstract)


def _lead_in(paragraph: Element) -> str | None:
    """Take an emphasised label off the start of an abstract's paragraph, and return it."""
    if paragraph.tag != "p":
        return None
    labels = []
    for child in paragraph.iterchildren(*_EMPHASIS):
        text, tail = text_of(child), child.tail or ""
        label, rest = text.rstrip(":.—–- "), tail.lstrip(":.—–- \n\t\u00a0\u2002\u2003")
        closed = text.endswith(":") or tail.lstrip().startswith(":")
        opens = child.getprevious() is None and not (paragraph.text or "").strip()
        before = (paragraph.text if (previous := child.getprevious()) is None else previous.tail) or ""
        known = is_abstract_label(label) and (closed or label != text or not rest[:1].islower())
        # An unfamiliar label needs bold type and a colon; and no label stands in mid-sentence.
        if opens:
            if not (known or (closed and child.tag == "bold" and 0 < len(label.split()) <= 6)):
                continue
        elif not (known and before.rstrip()[-1:] in ".?!)"):
            continue
        child.clear()
        if opens:
            labels.append(label)
            child.tail = rest
        else:
            # Further labels of a one-paragraph abstract are found in its text, where they start a sentence.
            child.tail = f" {label}: {rest}"
    return labels[0] if labels else None
