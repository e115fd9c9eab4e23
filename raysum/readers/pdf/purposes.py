"""What each block is: running text, a heading, a formula, or something beside the text."""

import re
from enum import Enum, auto

from raysum.readers.pdf import labels
from raysum.readers.pdf.blocks import Block, same_size
from raysum.readers.pdf.labels import BULLET, CAPTION, NUMBERED, TABLE_NOTE, ends_sentence
from raysum.readers.pdf.layout import Layout
from raysum.readers.structure.clutter import IMPRINT

_RELATION = re.compile("[=≤≥≈∑∫∈→<>∝≡]")
_POINTS_ON = re.compile(r"(?:\b(?:in|see|of|to|from|by|and|also|on)|\()$")
_ENTRY = re.compile(r"(?:\[\d+\]|\d+\.?) ?(?:[A-Z]\. ?|[A-Z][\w'’-]+,? [A-Z]{1,3}[.,]).*\b(?:19|20)\d\d\b")
_CONTENTS = re.compile(r"(?:\. ?){6}")


class Role(Enum):
    PROSE = auto()
    """Sentences, in any type."""
    FRAGMENT = auto()
    """Too short to tell: a list's item, the end of a paragraph, or a label in a figure."""
    HEADING = auto()
    FORMULA = auto()
    ASIDE = auto()
    """Captions, tables, notes and the like."""


def assign_roles(layout: Layout) -> dict[Block, Role]:
    roles: dict[Block, Role] = {}
    text: Block | None = None
    caption: Block | None = None
    in_table = False
    for block in layout.blocks:
        role = _role(block, layout)
        if (label := _caption(block, text, layout)) is not None:
            role, caption, in_table = Role.ASIDE, block, bool(labels.TABLE.search(label[0]))
        elif caption and _continues_caption(block, caption):
            role, caption = Role.ASIDE, block
        else:
            caption = None
            in_table = in_table or (block.is_tabular and role is Role.ASIDE and len(block.lines) > 1)
            if in_table and not _ends_table(block, role, layout):
                role = Role.ASIDE
            elif role is not Role.HEADING:
                in_table = False
        if role is Role.PROSE and layout.has_body_size(block):
            text = block
        roles[block] = role
    _confirm_headings(layout, roles)
    return roles


def _role(block: Block, layout: Layout) -> Role:
    text = block.text
    if IMPRINT.match(text) or _CONTENTS.search(text) or _ENTRY.match(text[:600]) or _is_note(block):
        return Role.ASIDE
    is_code = not layout.font.fixed and all(font.fixed or font.math for font in block.fonts) and block.font.fixed
    if is_code and not (block.tight and ends_sentence(text)):
        return Role.ASIDE
    if _could_be_heading(block, layout):
        return Role.HEADING
    if block.is_prose:
        return Role.PROSE
    if block.wordiness < 0.5 and _RELATION.search(text) and (layout.indent(block) > 0.8 or block.is_tabular):
        return Role.FORMULA
    return Role.ASIDE if block.is_tabular else Role.FRAGMENT


def _is_note(block: Block) -> bool:
    """A footnote or an affiliation starts with its raised mark. So does an isotope, but no word follows that."""
    first = block.lines[0]
    return first.is_raised(first.words[0]) and not re.match(r"\d+m?[A-Z][a-z]?\b(?! [a-z]{2})", first.text)


def _could_be_heading(block: Block, layout: Layout) -> bool:
    text = block.text
    if len(block.lines) > 3 or len(labels.closed_up(text).split()) > 24 or block.size < 0.74 * layout.size:
        return False
    if BULLET.match(text) or not re.search(r"[^\W\d_]{2}", labels.closed_up(text)) or text[0] in ",.;)":
        return False
    number = NUMBERED.match(text)
    plain = block.fonts[layout.font] > 0.5 * block.fonts.total() and not text.isupper()
    if block.is_named:
        return not (plain and layout.has_body_size(block) and text.endswith("."))
    if block.is_tabular or block.wordiness < 0.4 or block.font.math or text.endswith((",", ";")):
        return False
    if labels.STATEMENT.match(text) or (block.font.fixed and not layout.font.fixed and not number):
        return False
    if block.size > 1.06 * layout.size:
        return not (text.endswith(".") and block.length > 8)
    if block.size < 0.85 * layout.size and not (block.font.bold or text.isupper()):
        return False
    if not plain:
        # A paragraph's last line may be mostly italics, and a short one may be mostly its run-in heading.
        mixed = block.fonts[layout.font] > 0.25 * block.fonts.total() and not text.isupper()
        sentence = text.endswith(".") and (mixed or block.length > 10 or not (number or block.font.bold))
        return not (sentence or (text[0].islower() and not block.font.bold))
    name = text[number.end() :] if number else text
    if ends_sentence(text) or not name[0].isupper() or not layout.has_body_size(block) or _RELATION.search(text):
        return False
    if number:
        return not number["item"] and ("." in (number["arabic"] or "") or (len(block.lines) == 1 and not block.tight))
    return len(block.lines) == 1 and not block.tight and block.right - block.left < 0.8 * layout.width


def _caption(block: Block, text: Block | None, layout: Layout) -> re.Match[str] | None:
    label = CAPTION.match(labels.closed_up(block.text[:80]))
    if not label:
        return None
    plain = layout.has_body_size(block) and block.words[0].font == layout.font
    if plain and text and _POINTS_ON.search(text.text[-10:]):
        return None
    # "Table 2 shows" opens a sentence, even where the journal sets the pointer in bold.
    return label if label["rest"] is not None or not layout.has_body_size(block) else None


def _continues_caption(block: Block, caption: Block) -> bool:
    if block.page != caption.page or not same_size(block.size, caption.size):
        return False
    is_label = caption.length <= 3 and bool(CAPTION.match(caption.text))
    if is_label:
        return 0 < block.top - caption.bottom < 2.5 * block.size
    return block.tight and caption.font.bold and bool(CAPTION.match(caption.text))


def _ends_table(block: Block, role: Role, layout: Layout) -> bool:
    if role is Role.HEADING:
        return True
    if role is not Role.PROSE or TABLE_NOTE.match(block.text):
        return False
    wide = block.right - block.left > 0.75 * layout.width
    return layout.indent(block) < 4 and (wide or ends_sentence(block.text))


def _confirm_headings(layout: Layout, roles: dict[Block, Role]) -> None:
    """A heading has text right below it. What only looks like one labels a figure, heads a table or is a short line."""
    following: Block | None = None
    for block in reversed(layout.blocks):
        if roles[block] is Role.HEADING and not _heads(block, following, roles, layout):
            roles[block] = Role.PROSE if block.is_prose else Role.FRAGMENT
        if roles[block] in (Role.PROSE, Role.HEADING) or layout.has_body_size(block):
            following = block


def _heads(block: Block, following: Block | None, roles: dict[Block, Role], layout: Layout) -> bool:
    role = roles[following] if following else None
    plain = layout.has_body_type(block) and block.font == layout.font and not block.text.isupper()
    if block.is_named or block.heading.is_appendix:
        in_table = following is not None and following.is_tabular and block.size < 1.06 * layout.size
        return block.heading.is_references or not (in_table or (plain and role is Role.FRAGMENT))
    if following is None:
        return False
    number = NUMBERED.match(block.text)
    if not plain and block.size > 0.96 * layout.size and number and not number["item"]:
        return True
    if block.size > 1.06 * layout.size and layout.indent(block) < 0.5:
        return True
    if role is Role.HEADING:
        if plain and not number and following.font == layout.font:
            return False
    elif role is Role.FRAGMENT:
        if plain or not layout.has_body_type(following) or layout.indent(following) > 4:
            return False
    elif role is not Role.PROSE or re.match(r"[a-z]+\b", following.text) or block.size < 0.85 * following.size - 1:
        return False
    if following.page == block.page and following.top > block.top:
        return following.top - block.bottom < 4 * layout.size and following.left < block.right + 4 * layout.size
    return layout.indent(block) < 4 and block.size > 0.96 * layout.size
