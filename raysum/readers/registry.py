"""Choosing a document's reader by its content."""

import re
from collections.abc import Iterator

from raysum.config.prepare import Columns
from raysum.errors import InputError
from raysum.paper import Paper
from raysum.readers import limits, prose, records
from raysum.readers.document import Document, Unreadable
from raysum.readers.files import foreign
from raysum.readers.files.decoding import decode
from raysum.readers.files.foreign import not_a_paper
from raysum.readers.files.names import extension
from raysum.readers.prose import markdown
from raysum.readers.records import tables
from raysum.readers.records.columns import NoColumn
from raysum.readers.xml import jats, tei
from raysum.readers.xml.markup import local_name, parse_xml

_HEAD = 1 << 16
# A download can have a few lines before the header, which PDF viewers accept.
_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-|.{0,1024}?[\r\n\0]%PDF-\d\.\d\s*[\r\n]", re.DOTALL)
_JSON = re.compile(r"""\s*+(?:\{\s*+(?:["'}]|\w+\s*:|\Z)|\[\s*+(?:[\[{]\s*+["'\[\]{}\d]|[\[\]{]?\s*\Z))""")
_JSON_LIST = re.compile(r"""\s*+\[\s*+(?:"|[-\d.]+\s*,|null|true|false).*\]\s*""", re.DOTALL)
_BEFORE_JSON = re.compile(r"""(?:\s*+(?:```|//|/\*|#).*+\n){1,5}+\s*+(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:""")
_FIRST_TAG = re.compile(r"(?:\s++|<!--.*?-->)*+<([?!]|[^\W\d][\w.:-]*+(?=[\s>]|/>|\Z))", re.DOTALL)
_HTML = re.compile(r"<(?:!doctype\s+html|html[\s>])", re.IGNORECASE)
# Markdown may open with one of these.
_HTML_TAGS = re.compile(
    r"a|b|body|br|center|details|div|figure|h[1-6r]|head|i|img|link|main|meta|p|picture|script|section|span|style|sup"
    r"|table|title",
    re.IGNORECASE,
)


class ColumnError(InputError):
    """A record without a column that is needed."""


def parse(document: Document, columns: Columns | None = None) -> Iterator[Paper | InputError]:
    """The papers in a document, or why it has none. A paper may lack its abstract or its body."""
    try:
        for item in _papers(document, columns or Columns()):
            try:
                if isinstance(item, Paper):
                    limits.check_paper(item)
            except Unreadable as error:
                item = InputError(document.name, str(error))
            yield item
    except Unreadable as error:
        yield (ColumnError if isinstance(error, NoColumn) else InputError)(document.name, str(error))


def _papers(document: Document, columns: Columns) -> Iterator[Paper | InputError]:
    if document.record:
        yield records.read(decode(document.data), document, columns)
        return
    if _PDF.match(document.data):
        from raysum.readers import pdf

        yield from pdf.read(document)
        return
    foreign.refuse_by_signature(document.data)
    text = decode(document.data)
    if not text or text.isspace():
        raise Unreadable("the file is empty")
    if _is_xml(text):
        yield from _xml_papers(text, document)
        return
    foreign.refuse_by_text(text)
    if _JSON.match(text) or _JSON_LIST.fullmatch(text):
        yield records.read(text, document, columns)
    elif _BEFORE_JSON.match(text):
        raise Unreadable("JSON behind a comment or a code fence; remove that line")
    elif extension(document.name) in tables.EXTENSIONS and re.match(r"\s*+.*?(?:[,;]\S|\t)", text[:_HEAD]):
        raise Unreadable("a table whose first row doesn't name its columns")
    else:
        yield prose.read(text, document)


def _is_xml(text: str) -> bool:
    """Raises for a web page."""
    if not (tag := _FIRST_TAG.match(text)):
        return False
    fragment = _HTML_TAGS.fullmatch(tag[1])
    if fragment and markdown.recognises(text[:_HEAD]):
        return False
    if fragment or _HTML.search(text, tag.start(1) - 1, tag.end() + 512):
        raise not_a_paper("a web page", "download the paper's PDF or XML")
    return True


def _xml_papers(text: str, document: Document) -> Iterator[Paper | InputError]:
    if len(text) > limits.MAX_XML_TAGS and text.count("<") > limits.MAX_XML_TAGS:
        raise Unreadable(f"more than the limit of {limits.MAX_XML_TAGS:,} tags in one XML file")
    root = parse_xml(text)
    for reader in (tei, jats):
        if reader.recognises(root):
            yield from reader.read(root, document)
            return
    raise not_a_paper(f"XML with no JATS or TEI article in its <{local_name(root)}>")
