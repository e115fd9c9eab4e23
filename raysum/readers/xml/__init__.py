"""JATS and TEI."""

import re
from collections.abc import Iterator
from dataclasses import replace

from raysum.errors import Unreadable
from raysum.readers import limits
from raysum.readers.document import Document
from raysum.readers.files.foreign import not_a_paper
from raysum.readers.prose import markdown
from raysum.readers.structure.blocks import Draft
from raysum.readers.xml import jats, tei
from raysum.readers.xml.jats_text import text_of
from raysum.readers.xml.markup import Element, local_name, parse_xml

_FIRST_TAG = re.compile(r"(?:\s++|<!--.*?-->)*+<([?!]|[^\W\d][\w.:-]*+(?=[\s>]|/>|\Z))", re.DOTALL)
_HTML = re.compile(r"<(?:!doctype\s+html|html[\s>])", re.IGNORECASE)
# A Markdown file may open with one of these tags, so they don't show that a file is XML.
_HTML_TAGS = re.compile(
    r"a|b|body|br|center|details|div|figure|h[1-6r]|head|i|img|link|main|meta|p|picture|script|section|span|style|sup"
    r"|table|title",
    re.IGNORECASE,
)


def recognises(document: Document) -> bool:
    tag = _FIRST_TAG.match(document.text)
    return tag is not None and not (_HTML_TAGS.fullmatch(tag[1]) and markdown.recognises(document.text[: 1 << 16]))


def read(document: Document) -> Iterator[Draft | Unreadable]:
    """Every article in the file, whatever wraps them."""
    text = document.text
    if (tag := _FIRST_TAG.match(text)) and (
        _HTML_TAGS.fullmatch(tag[1]) or _HTML.search(text, tag.start(1) - 1, tag.end() + 512)
    ):
        raise not_a_paper("a web page", "download the paper's PDF or XML")
    if len(text) > limits.MAX_XML_TAGS and text.count("<") > limits.MAX_XML_TAGS:
        raise Unreadable(f"more than the limit of {limits.MAX_XML_TAGS:,} tags in one XML file")
    root = parse_xml(text)
    if not (articles := _outermost(root, "TEI") or _outermost(root, "article")):
        raise not_a_paper(f"XML with no JATS or TEI article in its <{local_name(root)}>")
    for number, article in enumerate(articles, 1):
        if article.tag != "article":
            for element in article.iter():
                element.tag = local_name(element)
        draft = (tei if article.tag == "TEI" else jats).draft(article)
        which, id = (f"article {number}", f"{document.stem}-{number}") if len(articles) > 1 else ("the article", "")
        yield replace(draft, id=draft.id or id, if_empty=f"{which} has no title, abstract or body")
    # PMC's efetch puts one of these in place of each article that it can't serve.
    for error in root.iterchildren("{*}error"):
        yield Unreadable(f"holds an error in place of an article: {text_of(error)}")


def _outermost(root: Element, name: str) -> list[Element]:
    """The elements of this name that no other encloses."""
    if root.tag == "article":  # Searching the usual file's whole tree would be a waste of time.
        return [root] if name == "article" else []
    return [
        element for element in root.iter(f"{{*}}{name}") if next(element.iterancestors(f"{{*}}{name}"), None) is None
    ]
