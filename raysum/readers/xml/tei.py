"""TEI, the XML that GROBID makes of a PDF."""

import re
from collections.abc import Iterator

from raysum.errors import InputError
from raysum.paper import Paper
from raysum.readers.document import Document
from raysum.readers.structure.citations import RAISED, mark
from raysum.readers.structure.clutter import BULLET, is_label, printable
from raysum.readers.structure.headings import Block, Heading
from raysum.readers.structure.pipeline import assemble
from raysum.readers.xml.jats_text import FORMULA
from raysum.readers.xml.markup import Element, local_name, outermost

_NOT_PROSE = frozenset({"figure", "figDesc", "table", "note", "listBibl", "biblStruct", "fw", "graphic", "label", "eg"})
_SPACED = frozenset({"s", "lb", "p", "item", "l"})
_PMCID = re.compile(r"(?:PMC)?(\d+)", re.IGNORECASE)
_NUMBERS = re.compile(r"[\d\s,;\[\]–-]+")
_DEEPEST_LEVEL = 6


def recognises(root: Element) -> bool:
    return next(root.iter("{*}TEI"), None) is not None


def read(root: Element, document: Document) -> Iterator[Paper | InputError]:
    """Every TEI document below `root`: one, or those of a teiCorpus."""
    for tei, fallback_id, number in outermost(root, "TEI", document.stem):
        paper = _paper(tei, fallback_id)
        if paper.title or paper.abstract or paper.body:
            yield paper
        else:
            which = f"TEI document {number}" if number else "the TEI"
            yield InputError(document.name, f"{which} has no title, abstract or body")


def _paper(tei: Element, fallback_id: str) -> Paper:
    for element in tei.iter():
        element.tag = local_name(element)
    titles = tei.findall("teiHeader/fileDesc/titleStmt/title") + tei.findall("teiHeader//sourceDesc//analytic/title")
    title = next(filter(None, map(_text, titles)), "")
    abstracts = tei.findall("teiHeader/profileDesc/abstract") + tei.findall("text/front//div[@type='abstract']")
    body = [block for part in tei.iterfind("text/body") for block in _blocks(part)]
    # GROBID files whatever follows the references as an annex, and some journals print their Methods there.
    for annex in tei.iterfind("text/back/div[@type='annex']"):
        body += [Heading("Appendix"), *_blocks(annex)]
    return assemble(_id(tei) or fallback_id, title, body, _blocks(abstracts[0]) if abstracts else ())


def _id(tei: Element) -> str | None:
    ids: dict[str, str] = {}
    for element in tei.iterfind("teiHeader/fileDesc//idno"):
        ids.setdefault(element.get("type", "").lower(), (element.text or "").strip())
    pmcid = _PMCID.fullmatch(ids.get("pmcid", ""))
    return f"PMC{pmcid[1]}" if pmcid else ids.get("doi")


def _blocks(parent: Element, level: int = 0) -> Iterator[Block]:
    if (parent.text or "").strip():
        # Text that no <p> encloses.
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
