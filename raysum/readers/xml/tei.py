"""TEI, the XML that GROBID makes of a PDF."""

import re
from collections.abc import Iterator

from raysum.readers.structure.blocks import BULLET, FORMULA, Block, Draft
from raysum.readers.structure.citations import RAISED, mark
from raysum.readers.structure.clutter import is_label, printable
from raysum.readers.structure.headings import Heading
from raysum.readers.xml.markup import Element, article_id

_NOT_PROSE = frozenset({"figure", "figDesc", "table", "note", "listBibl", "biblStruct", "fw", "graphic", "label", "eg"})
_SPACED = frozenset({"s", "lb", "p", "item", "l"})
_NUMBERS = re.compile(r"[\d\s,;\[\]–-]+")
_DEEPEST_LEVEL = 6


def draft(tei: Element) -> Draft:
    titles = tei.findall("teiHeader/fileDesc/titleStmt/title") + tei.findall("teiHeader//sourceDesc//analytic/title")
    title = next(filter(None, map(_text, titles)), "")
    abstracts = tei.findall("teiHeader/profileDesc/abstract") + tei.findall("text/front//div[@type='abstract']")
    body = [block for part in tei.iterfind("text/body") for block in _blocks(part)]
    # GROBID files whatever follows the references as an annex, and some journals print their Methods there.
    for annex in tei.iterfind("text/back/div[@type='annex']"):
        body += [Heading("Appendix"), *_blocks(annex)]
    id = article_id(tei.findall("teiHeader/fileDesc//idno"), "type")
    return Draft(body, title, list(_blocks(abstracts[0])) if abstracts else (), id)


def _blocks(parent: Element, level: int = 0) -> Iterator[Block]:
    if (parent.text or "").strip():
        # This text has no <p> around it.
        yield _text(parent)
        return
    for child in parent:
        if child.tag == "head" and parent.tag != "list":
            number, text = printable(child.get("n", "")).strip(), _text(child)
            # GROBID keeps captions apart, so what follows a stray "Figure 2" is the body's.
            if not is_label(text):
                text = text if text.startswith(number) else f"{number} {text}"
                yield Heading(text, min(level, _DEEPEST_LEVEL) or None)
        elif child.tag == "formula":
            yield FORMULA
        elif child.tag in ("p", "ab", "l"):
            yield _text(child)
        elif child.tag == "item":
            yield BULLET + _text(child)
        elif child.tag not in _NOT_PROSE:
            yield from _blocks(child, level + child.tag.startswith("div"))
        yield " ".join(printable(child.tail or "").split())


def _text(element: Element) -> str:
    return " ".join("".join(_pieces(element)).split())


def _pieces(element: Element) -> Iterator[str]:
    yield printable(element.text or "")
    cited: list[str] = []
    for child in element:
        tail = printable(child.tail or "")
        if _cites(child):
            # One pair of brackets is spread over the links to all the works in it.
            cited.append(printable("".join(child.itertext())))  # type: ignore[arg-type]
            if not tail.strip() and _cites(child.getnext()):
                continue
            yield _citation(" ".join(cited), tail)
            cited = []
        elif child.tag in _NOT_PROSE or (child.tag == "ref" and child.get("type") == "foot"):
            yield RAISED
        elif child.tag == "formula" and child.get("rend") != "inline":
            yield f" {FORMULA} "
        else:
            space = " " * (child.tag in _SPACED)
            yield from (space, *_pieces(child), space)
        yield tail


def _cites(element: Element | None) -> bool:
    return element is not None and element.tag == "ref" and element.get("type") == "bibr"


def _citation(text: str, tail: str) -> str:
    if _NUMBERS.fullmatch(text) and "[" in text and text.count("[") == text.count("]"):
        return "[" + mark(", ".join(re.findall(r"\d+(?:[–-]\d+)?", text))) + "]"
    # The rest of the brackets can be missing altogether: "(Ash, 2010; . The next".
    if text.startswith("(") and ")" not in text and tail.lstrip().startswith("."):
        text += ")"
    return mark(text)
