"""JATS, the XML of PubMed Central and of most publishers."""

import re
from collections.abc import Iterator

from raysum.errors import InputError
from raysum.paper import Paper, Section
from raysum.readers.document import Document
from raysum.readers.structure.sections import Paragraph, Place, abstract_sections, body_sections
from raysum.readers.xml.jats_text import NOT_PROSE, runs, text_of
from raysum.readers.xml.markup import Element, local_name, outermost
from raysum.text.kinds import is_abstract_label, is_back_matter, is_wrapper, starts_part

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_PMCID = re.compile(r"(?:PMC)?(\d+)(?:\.\d+)?", re.IGNORECASE)
_MAIN_ABSTRACT = re.compile(r"(?:abstract|normal|main|standard|primary|(?:un)?structured|author)?", re.IGNORECASE)
_SIDE_ABSTRACT = re.compile(
    r"graphic|teaser|toc|highlight|precis|short|video|editor|executive|digest|author.? ?summary|plain|\blay"
    r"|key.?(?:points|messages)|synopsis|significance|web|tweet",
    re.IGNORECASE,
)
_BACK_MATTER_TYPES = frozenset({"supplementary-material", "coi-statement", "author-contributions"})
_TEXT_BLOCKS = frozenset({"p", "verse-line", "term"})
_EMPHASIS = frozenset({"bold", "italic", "sc", "underline"})


def recognises(root: Element) -> bool:
    # lxml's iterators look ahead for the next match, through the whole tree if there is none.
    return root.tag == "article" or next(root.iter("{*}article"), None) is not None


def read(root: Element, document: Document) -> Iterator[Paper | InputError]:
    """Every article below `root`, whatever wraps them."""
    for article, fallback_id, number in outermost(root, "article", document.stem):
        paper = _paper(article, fallback_id)
        if paper.title or paper.abstract or paper.body:
            yield paper
        else:
            which = f"article {number}" if number else "the article"
            yield InputError(document.name, f"{which} has no JATS title, abstract or body")
    # PMC's efetch puts one of these in place of each article that it can't serve.
    for error in root.iterchildren("{*}error"):
        yield InputError(document.name, f"holds an error in place of an article: {text_of(error)}")


def _paper(article: Element, fallback_id: str) -> Paper:
    if article.tag != "article":
        for element in article.iter():
            element.tag = local_name(element)
    meta = article.find("front/article-meta")
    body = body_sections(paragraph for part in article.iterchildren("body") for paragraph in _paragraphs(part, Place()))
    if meta is None:
        return Paper(fallback_id, "", (), body)
    return Paper(_id(meta) or fallback_id, _title(meta), _abstract(meta, article.get(_LANGUAGE)), body)


def _id(meta: Element) -> str | None:
    ids: dict[str, str] = {}
    for element in meta.iterchildren("article-id"):
        ids.setdefault(element.get("pub-id-type", "").lower(), (element.text or "").strip())
    for kind in ("pmcid", "pmc", "pmc-uid", "pmcid-ver"):
        if number := _PMCID.fullmatch(ids.get(kind, "")):
            return f"PMC{number[1]}"
    return ids.get("doi")


def _title(meta: Element) -> str:
    title, subtitle = (text_of(meta.find(f"title-group/{tag}")) for tag in ("article-title", "subtitle"))
    if not (title and subtitle):
        return title or subtitle
    return f"{title}{'' if title[-1] in ':?!.' else ':'} {subtitle}"


def _abstract(meta: Element, language: str | None) -> tuple[Section, ...]:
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
        place = Place().under(title.rstrip(":. ")) if is_abstract_label(title) else Place()
        if sections := abstract_sections(_paragraphs(abstract, place, in_abstract=True)):
            return sections
    return ()


def _paragraphs(parent: Element, place: Place, in_abstract: bool = False) -> Iterator[Paragraph]:
    if (parent.text or "").strip():
        # Text that no <p> encloses.
        yield from _block(parent, place, in_abstract, as_text=True)
        return
    given = Place() if parent.tag == "abstract" else place
    for child in parent:
        if in_abstract and (label := _lead_in(child)):
            place = _abstract_part(given, label)
        yield from _block(child, place, in_abstract)
        if (tail := child.tail) and not tail.isspace():
            yield place, " ".join(tail.split())


def _block(element: Element, place: Place, in_abstract: bool, as_text: bool = False) -> Iterator[Paragraph]:
    tag = element.tag
    if as_text or tag in _TEXT_BLOCKS:
        for run in runs(element):
            if isinstance(run, str):
                yield place, run
            else:
                yield from _block(run, place, in_abstract)
    elif tag in ("sec", "boxed-text"):
        title = next(element.iterchildren("title"), None)
        heading = text_of(element.find("caption/title") if title is None else title).rstrip(":. ")
        hint = element.get("sec-type", "")
        if in_abstract:
            above = Place() if heading and element.getparent().tag == "abstract" else place  # type: ignore[union-attr]
            yield from _paragraphs(element, _abstract_part(above, heading), in_abstract)
        elif tag == "boxed-text":
            # A box stands beside the text, so its heading says nothing about where in the paper it is.
            yield from _paragraphs(element, Place(place.headings, place.kind or "other").under(heading))
        elif not (hint.lower() in _BACK_MATTER_TYPES or is_back_matter(heading, nested=place.kind is not None)):
            yield from _paragraphs(element, place.under(heading, hint))
    elif tag == "def-item":
        if text := ": ".join(filter(None, map(text_of, element.iterchildren("term", "def")))):
            yield place, text
    elif tag not in NOT_PROSE and not tag.endswith(("formula", "formula-group", "math", "speaker")):
        yield from _paragraphs(element, place, in_abstract)


def _abstract_part(above: Place, heading: str) -> Place:
    if is_wrapper(heading):
        return above
    # "Results" has a kind of its own, even where the markup nests it in the part before.
    return (Place() if starts_part(heading) else above).under(heading)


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
