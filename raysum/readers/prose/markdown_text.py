"""The running text of a Markdown paragraph, with pandoc's citations, footnotes, formulas and attributes."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from raysum.readers.structure.blocks import FORMULA
from raysum.readers.structure.citations import RAISED, mark

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# What CommonMark doesn't know. Code and escapes are matched only so that nothing is found inside them.
_EXTENSIONS = re.compile(
    r"(?P<code>`[^`]{1,300}+`|\\[$^~@{\\])"
    r"|(?P<display>\$\$[^$]++\$\$|\\\[(?=[^\[\]]{0,300}?(?:[=^_]|\\[a-z]))(?:[^\\]|\\[^\[\]])*+\\\]"
    r"|\\begin\{(?:equation|align|eqnarray|gather|multline)(?:[^\\]|\\(?!(?:begin|end)\{(?:equ|ali(?!gned)|eqn|gat|mul)))*+"
    r"\\end\{\w++\*?\})"
    r"|(?!(?<=[A-Z])\$\d)\$(?P<math>[^\s$][^$]{0,500}+)(?<!\s)\$(?!\d)|\\\((?P<tex>(?:[^\\]|\\[^()])*+)\\\)"
    r"|(?P<note>\[\^[^\[\]\s]++\]|\^\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]|\{\{[<%][^{}]*+\}\})"
    r"|\[(?P<keys>(?:[^\[\]@]{0,200}?[\s;])?-?@[^\[\]]++)\](?!\()"
    r"|~?\\cite[a-z]{0,3}(?:\[[^\[\]]*+\]){0,2}\{(?P<cite>[^{}]++)\}"
    r"|\^(?P<up>[\d,–−-]{1,40}+)\^|(?<=\w)~(?P<down>\w{1,20}+)~"
    r"|(?<!\S)\[(?P<span>[^\[\]]*+)\](?=\{[.#])"
    r"|(?P<attributes>\{(?:[#.][A-Za-z]|-\}|(?:width|height)=)(?:[^{}]*+\})?(?<=\}))"
)
_CROSS_REFERENCE = re.compile(r"@(?:fig|tbl|eq|sec|lst)[:-]", re.IGNORECASE)
_RAISED_TEX = re.compile(r"(?:\{ ?\})?\^\{?([\d, –-]{1,40})\}?")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_SPECIAL = re.compile(r"[\\`*_\[<&~]")
_NUMBERS = re.compile(r"[\d\s,;–−\[\]()-]+")
_CITES_AFTER = re.compile(r"(?:[A-Za-z]{4}|[^\d\s][.,;:]|[)\]]|\s)$")
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*+)[^<>]*+>|<!--")
_NO_TAG = re.compile(r"<[a-z][\w-]*+ [^=/]+>")
_NOT_PROSE = frozenset("table thead tbody tr td th figure figcaption caption pre script style svg math nav".split())  # noqa: SIM905
_BREAKS = frozenset("p div li br section blockquote h1 h2 h3 h4 h5 h6".split())  # noqa: SIM905


@cache
def parser(inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark", {"maxNesting": 40}).enable(["table", "strikethrough"])
    return markdown if inline else markdown.disable("inline")


def inline_text(source: str, links: dict[str, Any]) -> str:
    """`links` holds the document's link definitions."""
    source = _EXTENSIONS.sub(_extension, source)
    if not _SPECIAL.search(source):
        return " ".join(source.split())
    pieces: list[str] = []
    raised: int | None = None
    for token in parser(inline=True).parseInline(source, links)[0].children or ():
        tag = token.content.lower() if token.type == "html_inline" else ""
        # "Values<LOD and those>ULOQ" has no tag in it.
        if (token.type in ("text", "code_inline") and token.content) or _NO_TAG.fullmatch(tag):
            pieces.append(token.content)
        elif token.type in ("softbreak", "hardbreak") or tag.startswith("<br"):
            pieces.append(" ")
        elif tag.startswith("<sup"):
            raised = len(pieces)
        elif tag == "</sup>" and raised is not None:
            pieces[raised:] = [_superscript("".join(pieces[raised:]), pieces[raised - 1] if raised else "")]
            raised = None
    return " ".join("".join(pieces).split())


def html_paragraphs(html: str) -> Iterator[tuple[int | None, str]]:
    """The prose of a block of HTML, each piece with its level if it is a heading. Inline tags are left in."""
    start, position, level = 0, 0, None
    hidden: str | None = None
    while tag := _TAG.search(html, position):
        position, name = tag.end(), (tag[2] or "").lower()
        if not name:
            end = html.find("-->", position)
            position = len(html) if end < 0 else end + 3
        if hidden:
            hidden = None if tag[1] and name == hidden else hidden
        elif not name or name in _NOT_PROSE or name in _BREAKS:
            yield level, html[start : tag.start()]
            level = int(name[1]) if name[1:].isdigit() and not tag[1] else None
            hidden = name if name in _NOT_PROSE and not tag[1] else None
        else:
            continue
        start = position
    if not hidden:
        yield level, html[start:]


def _extension(found: re.Match[str]) -> str:
    kind = found.lastgroup or ""
    text = found[kind]
    if kind in ("math", "tex"):
        raised = _RAISED_TEX.fullmatch(text)
        return f"<sup>{raised[1]}</sup>" if raised else _literal(text.strip())
    if kind in ("keys", "cite"):
        return _literal(text) if _CROSS_REFERENCE.match(text) else f" \\[{mark(_literal(_without_brackets(text)))}\\]"
    replacements = {"display": f" {_literal(FORMULA)} ", "note": RAISED, "up": f"<sup>{text}</sup>", "attributes": ""}
    return replacements.get(kind, text)


def _literal(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", text)


def _without_brackets(keys: str) -> str:
    # A DOI can have brackets in it.
    return keys.replace("(", "").replace(")", "")


def _superscript(text: str, before: str) -> str:
    if before[-1:].isdigit() and text.lstrip("-−–+").isdigit():
        return f"^{text}"
    listed = "," in text or "[" in text
    return (
        RAISED
        if _NUMBERS.fullmatch(text) and (listed or before == RAISED or _CITES_AFTER.search(before[-4:]))
        else text
    )
