"""XML text to a tree. The parser never sees a DOCTYPE, so it has nothing to load or expand."""

import re
from html.entities import html5
from typing import TypeAlias

from lxml import etree

from raysum.errors import Unreadable

Element: TypeAlias = etree._Element

MAX_ENTITY_CHARACTERS = 1_000_000

_DECLARATION = re.compile(r"<\?xml\s[^<>]*>")
_QUOTED = r""""[^"]*+"|'[^']*+'"""
_COMMENT = r"<!--(?:(?!<!--).)*?-->"
_DOCTYPE = re.compile(
    rf"""<!DOCTYPE\s(?:[^<>\["']++|{_QUOTED})*+(?:\[(?:{_COMMENT}|[^\]"'<]++|{_QUOTED}|<(?!!DOCTYPE))*+\]\s*)?>""",
    re.DOTALL,
)
_PROLOG = re.compile(r"(?:\s++|<\?.*?\?>|<!--.*?-->)*+", re.DOTALL)
_DEFINITION = re.compile(rf"<!ENTITY\s+([\w.-]+)\s+({_QUOTED})")
_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)([A-Za-z_][\w.-]*+);")
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
# XML forbids these; word processors leave them in text.
_CONTROLS = (b"\x0b", b"\x0c", b"\x1a")
_SECOND_DOCUMENT = (etree.ErrorTypes.ERR_DOCUMENT_END, etree.ErrorTypes.ERR_RESERVED_XML_NAME)
_UNDECLARED_PREFIX = "NS_ERR_UNDEFINED_NAMESPACE"

# HTML's names cover the JATS entity sets, apart from ISO's first Greek set (&agr;).
_GREEK = dict(zip("a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh".split(), range(0x3B1, 0x3CA), strict=True))  # noqa: SIM905
_CHARACTERS = {
    **{f"{name}gr": chr(code) for name, code in _GREEK.items()},
    **{f"{name.upper()}gr": chr(code).upper() for name, code in _GREEK.items()},
    **{name[:-1]: text for name, text in html5.items() if name.endswith(";")},
}


def parse_xml(text: str) -> Element:
    text, definitions = _without_prolog(text)
    if _ENTITY.search(text):
        text = _Entities(definitions).replace(text)
    try:
        return _tree(text)
    except etree.XMLSyntaxError as error:
        if error.code not in _SECOND_DOCUMENT:  # type: ignore[attr-defined]
            raise Unreadable(_cause(error, text)) from None
    # Several XML files may have been joined end to end, each with its own declaration.
    text = _DOCTYPE.sub(_line_breaks, _DECLARATION.sub("", text)).replace("\ufeff", "")
    try:
        return _tree(f"<joined>{text}</joined>")
    except etree.XMLSyntaxError as error:
        raise Unreadable(_cause(error, text)) from None


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2].rpartition(":")[2]


def article_id(elements: list[Element], type_attribute: str) -> str:
    """The PMCID among these ids, or else the DOI."""
    ids = {element.get(type_attribute, "").lower(): (element.text or "").strip() for element in reversed(elements)}
    numbers = (
        re.fullmatch(r"(?i:PMC)?(\d+)(?:\.\d+)?", ids.get(kind, ""))
        for kind in ("pmcid", "pmc", "pmc-uid", "pmcid-ver")
    )
    return next((f"PMC{number[1]}" for number in numbers if number), ids.get("doi", ""))


def _line_breaks(match: re.Match[str]) -> str:
    """What to put in place of removed text, so that the line numbers in messages stay right."""
    return "\n" * match[0].count("\n")


def _without_prolog(text: str) -> tuple[str, list[tuple[str, str]]]:
    kept, start = "", 0
    definitions: list[tuple[str, str]] = []
    while True:
        if prolog := _PROLOG.match(text, start):
            kept, start = kept + _line_breaks(prolog), prolog.end()
        if not text.startswith("<!DOCTYPE", start):
            return kept + text[start:], definitions
        if not (doctype := _DOCTYPE.match(text, start)):
            raise Unreadable("the XML is truncated or malformed in its DOCTYPE")
        definitions += _DEFINITION.findall(doctype[0])
        kept, start = kept + _line_breaks(doctype), doctype.end()


class _Entities:
    """Named characters, and the entities that the file itself spells out. Any other stays as written."""

    def __init__(self, definitions: list[tuple[str, str]]) -> None:
        self._defined: dict[str, str] = {}
        self._expanded = 0
        for name, quoted in definitions:
            self._defined.setdefault(name, _ENTITY.sub(self._value, quoted[1:-1]))

    def replace(self, text: str) -> str:
        pieces = _CDATA.split(text)
        pieces[::2] = (_ENTITY.sub(self._value, piece) for piece in pieces[::2])
        return "".join(pieces)

    def _value(self, match: re.Match[str]) -> str:
        name = match[1]
        if name in _CHARACTERS:
            return "".join(f"&#{ord(character)};" for character in _CHARACTERS[name])
        if name not in self._defined:
            return f"&amp;{name};"
        self._expanded += len(self._defined[name])
        if self._expanded > MAX_ENTITY_CHARACTERS:
            raise Unreadable(f"its entities expand to more than the limit of {MAX_ENTITY_CHARACTERS:,} characters")
        return self._defined[name]


def _tree(text: str) -> Element:
    data = text.encode(errors="replace")
    for control in _CONTROLS:
        data = data.replace(control, b" ")
    parser = _parser(recover=False)
    try:
        return etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        # The DTD declares prefixes such as xlink, so a valid file needn't. Any other fault would lose text.
        if {fault.type_name for fault in parser.error_log} != {_UNDECLARED_PREFIX}:
            raise
    return etree.fromstring(data, _parser(recover=True))


def _parser(recover: bool) -> etree.XMLParser:
    return etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
        recover=recover,
    )


def _cause(error: etree.XMLSyntaxError, text: str) -> str:
    root = re.match(r"\s*<([\w:.-]+)", text)
    if not root or not re.search(rf"</{re.escape(root[1])}\s*>", text[-4096:]):
        return "the XML is truncated: it ends before its last closing tag"
    return f"the XML is malformed: {' '.join(error.msg.split())}"
