"""Which blocks the page's layout sets apart as the abstract, with or without a heading."""

import re
from collections.abc import Iterator

from raysum.readers.pdf.blocks import Block, same_size
from raysum.readers.pdf.labels import NUMBERED, closed_up, ends_sentence
from raysum.readers.pdf.layout import Layout
from raysum.readers.pdf.lines import plain_text
from raysum.readers.pdf.purposes import Role
from raysum.readers.pdf.wording import Wording
from raysum.readers.structure.clutter import KEYWORDS
from raysum.readers.structure.headings import Heading
from raysum.text.kinds import is_abstract_label, section_kind

_RUN_IN = re.compile(r"((?i:structured )?[^\W\d_]+)(?: ?[.:—–|-]+ ?| (?=[A-Z\d]))")
_TRAILER = re.compile(r" (?:©|\(c\) \d{4}|Copyright (?:©|\d{4})|(?i:key ?words) ?:).*")
_FRONT_PAGES = 4
_FEWEST_WORDS = 20


def _run_in(text: str) -> re.Match[str] | None:
    """The word "Abstract", or another for it, where it opens the text."""
    label = _RUN_IN.match(text)
    return label if label and (Heading(label[1]).is_abstract or label[1].lower() == "summary") else None


def opens_abstract(block: Block) -> bool:
    text = closed_up(block.text[:60])
    if not text[0].isupper() and text == block.text[:60]:
        return False
    label = _run_in(text)
    return block.names_abstract or bool(label and (label[0].strip()[-1] in ".:—–|" or block.lead or label[0].isupper()))


def find_abstract(blocks: list[Block], roles: dict[Block, Role], layout: Layout) -> list[Block]:
    """The abstract's blocks, its heading included, among those that follow the title."""
    front = [block for block in blocks if block.page < blocks[0].page + _FRONT_PAGES]
    opening = next((i for i, b in enumerate(front) if roles[b] is Role.HEADING and b.heading.is_main), None)
    for index, block in enumerate(front):
        # Past the first heading, "Summary" is a section, but an abstract may stand in the second column.
        early = opening is None or index < opening
        if not early and not (block.page == front[0].page and block.text.lower().startswith("abstract")):
            continue
        if opens_abstract(block) and (found := _extent(front[index:], roles, layout)):
            return found
    for index, block in enumerate(front[:opening]):
        if roles[block] is Role.PROSE and _is_summary(block):
            found = _extent(front[index:], roles, layout)
            introduced = opening is not None and section_kind(front[opening].text) == "introduction"
            if (introduced and sum(b.length for b in found) < 600) or _stands_out(block, layout) or _label(block):
                return found
            break
    # A structured abstract whose labels are headings, with none above them.
    if opening is not None:
        found = _extent(front[opening:], roles, layout)
        text = [block for block in found if roles[block] is Role.PROSE]
        if len(found) - len(text) > 2 and text and not layout.has_body_type(text[0]):
            return found
    return []


def abstract_blocks(blocks: list[Block], roles: dict[Block, Role], wording: Wording) -> Iterator[Heading | str]:
    runs: list[list[Block]] = []
    for block in (block for block in blocks if not block.names_abstract):
        whole = not runs or ends_sentence(runs[-1][-1].text) or Role.HEADING in (roles[block], roles[runs[-1][0]])
        if whole or _label(block):
            runs.append([])
        runs[-1].append(block)
    for run in runs:
        text = closed_up(wording.paragraph(run))
        if run[0] is blocks[0] and opens_abstract(run[0]):
            text = _RUN_IN.sub("", text, count=1)
        # A label that only its type sets apart gets the colon by which it is known.
        if (label := _label(run[0])) and text.startswith(label):
            text = f"{label}: {text[len(label) :].lstrip(' .:—–')}"
        is_heading = roles[run[0]] is Role.HEADING and is_abstract_label(run[0].text)
        yield run[0].heading if is_heading else _TRAILER.sub("", text)


def _label(block: Block) -> str:
    """The run-in label that opens a part of a structured abstract, if one does."""
    lead = plain_text(block.lead)
    lead = lead[word.end() :] if (word := _run_in(f"{lead} X")) else lead
    for text in (lead.strip(" .:—–"), block.text[:60].partition(":")[0]):
        if text and text[0].isupper() and is_abstract_label(text):
            return text
    return ""


def _is_summary(block: Block) -> bool:
    """Whether it is sentences, and not a long list of authors or addresses."""
    words = block.text.split()
    enough = len(words) >= _FEWEST_WORDS or bool(_label(block))
    return enough and sum(word[0].islower() for word in words) > 0.55 * len(words)


def _stands_out(block: Block, layout: Layout) -> bool:
    return not layout.has_body_type(block) or abs(block.right - block.left - layout.width) > 0.08 * layout.width


def _extent(blocks: list[Block], roles: dict[Block, Role], layout: Layout) -> list[Block]:
    """The abstract that starts with the first block. Empty if it has no text."""
    found: list[Block] = []
    text: list[Block] = []
    kinds: list[str] = []
    for block in blocks:
        if not found and block.names_abstract:
            found.append(block)
            continue
        if KEYWORDS.match(block.text) or (found and opens_abstract(block)):
            if text and ends_sentence(text[-1].text):
                break
            continue
        if roles[block] is Role.HEADING and (found or is_abstract_label(block.text)):
            if not _is_part(block, kinds, text, found):
                if text:
                    break
                if block.heading.is_main:
                    return []
                continue
            kinds.append(section_kind(block.text))
            found.append(block)
        elif not text:
            if (
                block.is_prose
                and (roles[block] is Role.PROSE or not found)
                and (not found or kinds or _is_start(block))
            ):
                found.append(block)
                text.append(block)
        elif same_size(block.size, text[0].size) and roles[block] is not Role.ASIDE:
            if not (found[-1] is not text[-1] or _goes_on(block, text, layout)):
                break
            found.append(block)
            text.append(block)
        elif roles[block] is Role.PROSE and layout.has_body_type(block) and ends_sentence(text[-1].text):
            break
    return found[: found.index(text[-1]) + 1] if text else []


def _is_start(block: Block) -> bool:
    return sum(word[0].islower() for word in block.text.split()) > 0.4 * block.length


def _is_part(heading: Block, kinds: list[str], text: list[Block], found: list[Block]) -> bool:
    """Whether a heading labels a part of the abstract, and doesn't start the body."""
    if NUMBERED.match(heading.text) or not is_abstract_label(heading.text) or (text and not kinds):
        return False
    earlier = [block for block in found if block not in text and not block.names_abstract]
    if earlier and not heading.is_like(earlier[0]):
        return False
    return section_kind(heading.text) != "introduction" or set(kinds) <= {"introduction"}


def _goes_on(block: Block, text: list[Block], layout: Layout) -> bool:
    last = text[-1]
    if _label(block):
        return True
    if not block.fonts[last.font] and not block.fonts[text[0].font]:
        return False
    below = block.page == last.page and block.top > last.top
    if not ends_sentence(last.text):
        return True
    if not below:
        return not layout.has_body_type(block) and block.is_prose and block.page <= last.page + 1
    same_width = len(block.lines) == 1 or len(last.lines) == 1 or abs(block.right - last.right) < 4 * block.size
    near = block.tight or block.top - last.bottom < 2 * block.size
    return near and same_width and (block.is_prose or block.tight) and sum(b.length for b in text) < 600
