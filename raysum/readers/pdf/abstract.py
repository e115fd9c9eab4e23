"""Finding the abstract, with or without a heading, and the place where the body starts."""

import re

from raysum.readers.pdf.blocks import Block, same_size
from raysum.readers.pdf.labels import ABSTRACT, KEYWORDS, NUMBERED, closed_up, ends_sentence, is_abstract
from raysum.readers.pdf.layout import Layout
from raysum.readers.pdf.lines import plain_text
from raysum.readers.pdf.purposes import Role, is_main_heading
from raysum.readers.pdf.wording import Wording
from raysum.readers.structure.sections import Paragraph, Place
from raysum.text.kinds import is_abstract_label, section_kind

_RUN_IN = re.compile(rf"(?i:{ABSTRACT.pattern})(?: ?[.:—–|-]+ ?| (?=[A-Z\d]))")
_TRAILER = re.compile(r" (?:©|\(c\) \d{4}|Copyright (?:©|\d{4})|(?i:key ?words) ?:).*")
_FRONT_PAGES = 4
_FEWEST_WORDS = 20


def opens_abstract(block: Block) -> bool:
    text = closed_up(block.text[:60])
    if not text[0].isupper() and text == block.text[:60]:
        return False
    label = _RUN_IN.match(text)
    return is_abstract(text) or bool(label and (label[0].strip()[-1] in ".:—–|" or block.lead or label[0].isupper()))


def find_abstract(blocks: list[Block], roles: dict[Block, Role], layout: Layout) -> list[Block]:
    """The abstract's blocks, its heading included, among those that follow the title."""
    front = [block for block in blocks if block.page < blocks[0].page + _FRONT_PAGES]
    opening = next((i for i, b in enumerate(front) if roles[b] is Role.HEADING and is_main_heading(b.text)), None)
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


def abstract_paragraphs(blocks: list[Block], roles: dict[Block, Role], wording: Wording) -> list[Paragraph]:
    runs: list[tuple[Place, list[Block]]] = []
    place = Place()
    for block in blocks:
        if is_abstract(block.text):
            continue
        if roles[block] is Role.HEADING and is_abstract_label(block.text):
            place = Place().under(block.text.rstrip(".:"))
        elif runs and runs[-1][0] == place and not ends_sentence(runs[-1][1][-1].text) and not _label(block):
            runs[-1][1].append(block)
        else:
            runs.append((place, [block]))
    paragraphs = []
    for place, run in runs:
        text = closed_up(wording.paragraph([line for block in run for line in block.lines]))
        if run[0] is blocks[0] and opens_abstract(run[0]):
            text = _RUN_IN.sub("", text, count=1)
        # A label that only its type sets apart gets the colon by which it is known.
        if (label := _label(run[0])) and text.startswith(label):
            text = f"{label}: {text[len(label) :].lstrip(' .:—–')}"
        paragraphs.append((place, _TRAILER.sub("", text)))
    return paragraphs


def _label(block: Block) -> str:
    """The run-in label that opens a part of a structured abstract, if one does."""
    lead = _RUN_IN.sub("", plain_text(block.lead) + " X", count=1)[:-2]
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
        if not found and is_abstract(block.text):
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
                if is_main_heading(block.text):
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
    earlier = [block for block in found if block not in text and not is_abstract(block.text)]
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
