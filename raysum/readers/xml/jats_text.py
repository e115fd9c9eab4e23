"""The running text of a JATS element: inline markup as plain text, and blocks kept apart."""

import re
import unicodedata

from raysum.readers.structure.blocks import FORMULA
from raysum.readers.structure.citations import RAISED, mark, remove_citations
from raysum.readers.xml.markup import Element, local_name
from raysum.text.sentences import single_spaced

NOT_PROSE = frozenset(
    """ack address alt-text alt-title array attrib author-comment caption chem-struct-wrap code element-citation fig
    fig-group fn fn-group glossary graphic index-term inline-graphic kwd-group label long-desc media mixed-citation
    object-id permissions preformat ref-list response sec-meta sig-block sub-article supplementary-material table
    table-wrap table-wrap-foot table-wrap-group title""".split()  # noqa: SIM905
)
_BREAKS_PARAGRAPH = frozenset({"p", "list", "def-list", "disp-quote", "statement", "speech", "verse-group", "sec"})
_STYLES = frozenset({"italic", "bold", "sub"})
_FORMULAS = frozenset({"inline-formula", "disp-formula", "disp-formula-group", "math", "tex-math"})
_CITATION_NUMBERS = re.compile(r"[\s\d,;\-‐‑‒–—−()\[\]]*")
_ENDS_CLAUSE = re.compile(r"(?:[a-z]{3}|\bal|\))[.,;:]$")
_EXPONENT = re.compile(r"[-−–+]?\d")
_REFERENCE_ID = re.compile(r"(?:^|[-_.])(?:b|bib|bibr|cr|cit|r|ref)[-_.]?\d", re.IGNORECASE)
_TEX_DOCUMENT = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.DOTALL)
_INVISIBLE = "\u00ad\u200b\u2060\u2061\u2062\u2063\ufeff"


def text_of(element: Element | None) -> str:
    """A title or other short element as one line."""
    if element is None:
        return ""
    return " ".join(run if isinstance(run, str) else text_of(run) for run in runs(element))


def runs(element: Element) -> list[str | Element]:
    """A paragraph's text, cut where a list or other block interrupts it, and those blocks in their places."""
    writer = _Writer()
    writer.contents(element)
    writer.flush()
    return writer.runs + writer.boxes


class _Writer:
    def __init__(self) -> None:
        self.runs: list[str | Element] = []
        self.boxes: list[str | Element] = []
        self._pieces: list[str] = []

    def flush(self) -> None:
        text = "".join(self._pieces)
        self._pieces.clear()
        if not text.isascii():
            text = unicodedata.normalize("NFC", text)
            for character in _INVISIBLE:
                if character in text:
                    text = text.replace(character, "")
        if (text := remove_citations(single_spaced(text))) and text != FORMULA:
            self.runs.append(text)

    def contents(self, element: Element) -> None:
        pieces = self._pieces
        if text := element.text:
            pieces.append(text)
        if not len(element):
            return  # Most elements have no children, and lxml's iterators are costly to make.
        for child in element:
            self._child(child)
            if tail := child.tail:
                pieces.append(tail)

    def _child(self, child: Element) -> None:
        tag = child.tag
        if tag == "xref":
            self._link(child)
        elif tag == "sup":
            self._superscript(child)
        elif tag in _STYLES:
            self.contents(child)
        elif tag in NOT_PROSE:
            # A float can sit between two sentences with no space on either side.
            self._pieces.append(RAISED)
        elif tag in _BREAKS_PARAGRAPH:
            self.flush()
            self.runs.append(child)
        elif tag == "boxed-text":
            self._pieces.append(RAISED)
            self.boxes.append(child)
        elif tag in ("ext-link", "uri") and not len(child) and not child.text:
            self._pieces.append(next((str(to) for key, to in child.items() if str(key).endswith("href")), ""))
        elif tag == "break":
            self._pieces.append(" ")
        elif tag in _FORMULAS or tag.endswith(("}math", ":math")):
            self._pieces.append(_formula(child))
        elif tag == "alternatives":
            self._pieces.append(_formula(child) if any(local_name(c) in _FORMULAS for c in child) else RAISED)
        else:
            self.contents(child)

    def _link(self, link: Element) -> None:
        if _cites(link):
            if not len(link):
                self._pieces.append(mark(link.text or ""))
            else:
                self._pieces.append(RAISED if _is_raised(link) else mark(_all_text(link)))
        elif link.get("ref-type") in ("fn", "table-fn", "author-notes") or _is_raised(link):
            self._pieces.append(RAISED)
        else:
            self.contents(link)

    def _superscript(self, sup: Element) -> None:
        text, before = _all_text(sup), self._pieces[-1] if self._pieces else ""
        if any(_cites(link) or link.get("ref-type") == "fn" for link in sup.iter("xref")):
            # An exponent can share its element with the citation after it, as in "kg/m<sup>2 <xref>".
            own = (sup.text or "").strip()
            self._pieces.append(own + RAISED if own.isdigit() else RAISED)
        elif text.strip() and _CITATION_NUMBERS.fullmatch(text) and _cites_after(before):
            self._pieces.append(RAISED)
        elif before[-1:].isdigit() and _EXPONENT.match(text):
            # Run together, 10 to the power of 5 would read as 105.
            self._pieces.append(f"^{text}")
        else:
            self.contents(sup)


def _cites_after(before: str) -> bool:
    """Whether an unlinked superscript number, or the comma between two, is a citation when it follows this text."""
    return before == RAISED or bool(_ENDS_CLAUSE.search(before[-5:]))


def _all_text(element: Element) -> str:
    return "".join(element.itertext()) if len(element) else element.text or ""  # type: ignore[arg-type]


def _cites(link: Element) -> bool:
    kind = link.get("ref-type")
    return kind in ("bibr", "ref", "bib") if kind else bool(_REFERENCE_ID.search(link.get("rid", "")))


def _is_raised(link: Element) -> bool:
    return len(link) == 1 and link[0].tag == "sup" and not (link.text or "").strip()


def _formula(formula: Element) -> str:
    if formula.tag in ("disp-formula", "disp-formula-group"):
        return f" {FORMULA} "
    for element in formula.iter():
        if local_name(element) == "math" and (text := _mathml(element)):
            return text
    for element in formula.iter("tex-math"):
        tex = _all_text(element)
        document = _TEX_DOCUMENT.match(tex, max(tex.find(r"\begin{document}"), 0))
        return (document[1] if document else tex).strip().strip("$").strip()
    return _all_text(formula).strip() or FORMULA


def _mathml(element: Element) -> str:
    name = local_name(element)
    if name.startswith("annotation"):
        return ""
    if not len(element):
        return " " if name == "mspace" else (element.text or "").strip()
    parts = [_mathml(child) for child in element]
    if name == "mfrac":
        return "/".join(part if part.isalnum() else f"({part})" for part in parts)
    if name == "msup":
        return "^".join(parts)
    if name == "msqrt":
        return f"√({''.join(parts)})"
    if name == "mfenced":
        return f"{element.get('open', '(')}{','.join(parts)}{element.get('close', ')')}"
    return "".join(parts)
