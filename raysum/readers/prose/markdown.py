"""Markdown, as people write it for pandoc and as converters make it of PDFs."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import yaml

from raysum.readers.prose.markdown_text import html_paragraphs, inline_text, parser
from raysum.readers.structure.blocks import BULLET, FORMULA, Block, Draft
from raysum.readers.structure.clutter import is_ended, is_label, printable
from raysum.readers.structure.headings import Heading

if TYPE_CHECKING:
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\n(?=(?:#.*+\n|\n)*+[\w-]++:)((?:.*+\n)+?)(?:---|\.\.\.)[ \t]*+(?:\n|$)")
_FIELD = re.compile(r"^(title|abstract|doi):.*+(?:\n(?:[ \t].*+|(?=\n)))*+", re.MULTILINE | re.IGNORECASE)
_HEADING = re.compile(r"(?:\A|\n\n)#{1,6} ++[^\sa-z]|^#{2,6} ++\w", re.MULTILINE)
_MARKUP = re.compile(r"\]\((?:https?:|#)|!\[|\[@\w|^```|\*\*\w[^*\n]{1,80}+\*\*|^\|[ :]?-{3}", re.MULTILINE)
_TITLE_BLOCK = re.compile(r"% (.++)\n(?:%.*+\n)*+")
_FOOTNOTE = re.compile(r"^\[\^[^\]\s]{1,80}+\]:.*+(?:\n++(?: {4}|\t).*+|\n(?![#\n\[]).++)*+", re.MULTILINE)
_DIV_FENCE = re.compile(r"^:{3}.*+", re.MULTILINE)
_DISPLAY_MATH = re.compile(
    r"^[ \t]{0,8}+(?:\$\$(?:[^$\n]|\n(?!\n)|\$(?!\$))*+\$\$|\\\[[ \t]*+\n(?:(?!\\[\[\]]).++\n)++\\\])"
    r"[ \t]*+(?:\{#[^{}\n]*+\}|\(\d{1,3}\))?$",
    re.MULTILINE,
)
_BOLD_LINE = re.compile(r"(?:[\d.]{1,8} )?(?:\*\*[^*\n]{1,120}+\*\* ?){1,2}:?|__[^_\n]{1,120}+__:?")
_GRID_TABLE = re.compile(r"\+[-=:]{3}|-{3,}+ ++-{3}|<table|\\begin\{(?:table|tabular|figure|algorithm)")
_IMAGE = re.compile(r"!\[|<img|<!-- image")
_LONGEST_FIELD = 20_000


def recognises(text: str) -> bool:
    """Whether the text has Markdown's headings or front matter, or several pieces of its other markup."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return bool(_HEADING.search(text) or _FRONT_MATTER.match(text)) or len(_MARKUP.findall(text)) >= 3


def draft(text: str) -> Draft:
    fields, text = _metadata(text)
    blocks = _blocks(text)
    title = _take_title(blocks, inline_text(fields.get("title", ""), {}))
    empty = "Markdown with no title, abstract or body"
    return Draft(blocks, title, _blocks(fields.get("abstract", "")), fields.get("doi", ""), if_empty=empty)


def _metadata(text: str) -> tuple[dict[str, str], str]:
    if block := _TITLE_BLOCK.match(text):
        return {"title": block[1]}, text[block.end() :]
    if not (front := _FRONT_MATTER.match(text)):
        return {}, text
    # Field by field, so that a fault in one that isn't needed costs nothing.
    return {field[1].lower(): _value(field[0]) for field in _FIELD.finditer(front[1])}, text[front.end() :]


def _value(field: str) -> str:
    written = field.partition(":")[2].strip()
    # Not as YAML if it could be a list or a mapping: "[Re] A title" is meant as text.
    if len(field) <= _LONGEST_FIELD and written.startswith(("'", '"', "|", ">")):
        try:
            (value,) = yaml.load(field, yaml.BaseLoader).values()
        except (yaml.YAMLError, ValueError):
            value = None
        if isinstance(value, str):
            return printable(value).strip()
    return " ".join(written.split())


def _take_title(blocks: list[Block], given: str) -> str:
    """The title, which is taken out of the blocks if it is their first heading."""
    headings = [(index, block) for index, block in enumerate(blocks) if isinstance(block, Heading)]
    for index, heading in headings[:4]:
        if given:
            found = heading.text.casefold() == given.casefold()
        elif heading.is_main or heading.is_abstract or heading.name == "summary" or heading.number[:1] == (1,):
            break
        else:
            found = not heading.is_about_article and heading.name not in ("article", "research article")
        if found and sum(len(block) for block in blocks[:index] if isinstance(block, str)) < 1000:
            del blocks[index]
            return heading.text
    first = blocks[0] if blocks else ""
    if not given and isinstance(first, str) and headings and len(first) < 200 and not is_ended(first):
        del blocks[0]
        return first
    return given


def _blocks(text: str) -> list[Block]:
    # A formula's lines could pass for headings and lists, and a footnote for the definition of a link.
    text = _DISPLAY_MATH.sub("$$x$$", _DIV_FENCE.sub("", _FOOTNOTE.sub("", text)))
    links: dict[str, Any] = {}
    tokens = parser(inline=False).parse(text, links)
    blocks: list[Block] = []
    item = after_image = False
    for token, following in pairwise([*tokens, *tokens[-1:]]):
        source = following.content if token.type == "paragraph_open" else token.content
        # Next to its table or image, a label is all the caption there is.
        is_float = token.type == "table_open" or _GRID_TABLE.match(source) or _IMAGE.match(source)
        if is_float and blocks and _is_label(blocks[-1]):
            blocks.pop()
        if token.type == "list_item_open":
            item = True
        elif token.type == "heading_open":
            blocks.append(Heading(inline_text(following.content, links), int(token.tag[1])))
        elif token.type == "paragraph_open" and not _GRID_TABLE.match(source):
            block = _paragraph(source, links, item)
            if not (after_image and _is_label(block)):
                blocks.append(block)
            item, after_image = False, bool(_IMAGE.match(source))
        else:
            blocks += _other(token, links)
    return blocks


def _is_label(block: Block) -> bool:
    return is_label(block if isinstance(block, str) else block.text)


def _paragraph(source: str, links: dict[str, Any], item: bool) -> Block:
    text = inline_text(source, links)
    if item:
        return BULLET + text if text and text != FORMULA else text
    heading = Heading(text[:200])
    bold = _BOLD_LINE.fullmatch(source) and (heading.number or text.count(" ") < 8 or not is_ended(text))
    return heading if bold or (len(text) < 40 and heading.is_familiar and text[0].isupper()) else text


def _other(token: "Token", links: dict[str, Any]) -> Iterator[Block]:
    if token.type == "html_block":
        for level, source in html_paragraphs(token.content):
            yield Heading(inline_text(source, links), level) if level else inline_text(source, links)
    elif token.type == "fence" and token.info.strip("{} ") == "math":
        yield FORMULA
    elif token.type == "code_block":
        # An indented paragraph is code to Markdown, but often not to its writer.
        for source in token.content.split("\n\n"):
            words = source.split()
            if (
                words
                and source.lstrip()[0].isupper()
                and is_ended(words[-1])
                and not re.search(r"[{}]|\w\(|\w_\w", source)
            ):
                yield inline_text(source, links)
