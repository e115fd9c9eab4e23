"""The title and the id."""

import re
from collections import Counter

from raysum.readers.pdf.blocks import Block, same_size
from raysum.readers.pdf.labels import NUMBERED
from raysum.readers.pdf.layout import Layout
from raysum.readers.pdf.wording import tidy
from raysum.readers.structure.clutter import IMPRINT
from raysum.text.kinds import heading_words, section_kind

_MASTHEAD = re.compile(
    r"^(?:the )?(?:\w+ ){0,2}(?:journal (?:of|homepage)|proceedings of|transactions on)\b|^.{0,30}(?:www\.|https?:|@)"
    r"|contents lists|^(?:\w+ ){0,2}(?:article|paper|manuscript|research|access|report|communication)s?$",
    re.IGNORECASE,
)
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"<>]+")
_DATA_DOI = re.compile(r"dryad|zenodo|figshare|osf\.io|10\.13039/|\.[gtsd]\d{3}$|n{5}|x{5}", re.IGNORECASE)
_PMCID = re.compile(r"PMCID:? ?(PMC\d+)")


def find_title(layout: Layout, stated: str) -> list[Block]:
    """The blocks of the title. The one `stated` in the metadata is often a file's name, so it only helps to choose."""
    early = [block for block in layout.blocks if block.page <= layout.blocks[0].page + 1]
    candidates = [b for b in early if b.length <= 50 and b.wordiness > 0.5 and b.size > 0.95 * layout.size]
    first_page = [block for block in candidates if block.page == early[0].page]
    wanted = _letters(stated) if len(stated.split()) > 3 else ""
    matching = [b for b in candidates if len(_letters(b.text)) > 15 and wanted.startswith(_letters(b.text)[:40])]
    candidates = matching or [block for block in first_page or candidates if _could_be_title(block, early)]
    if not candidates:
        return []
    title = [max(candidates, key=lambda block: (round(_prominence(block), 1), -block.page, -block.top))]
    if not matching and layout.has_body_type(title[0]) and title[0].is_prose and title[0].text.endswith("."):
        return []
    while (index := early.index(title[0])) and title[0].tight and _is_set_like(early[index - 1], title[0], layout):
        title.insert(0, early[index - 1])
    for block in early[early.index(title[-1]) + 1 :]:
        last = title[-1]
        below = block.page == last.page and 0 < block.top - last.bottom < 2 * last.size
        stated_next = wanted.startswith("".join(_letters(part.text) for part in (*title, block)))
        goes_on = _is_set_like(block, last, layout) and (block.tight or _could_be_title(block, early))
        if not (below and (stated_next or goes_on or last.text.endswith(":"))):
            break
        title.append(block)
    return title


def after_title(layout: Layout, title: list[Block]) -> list[Block]:
    """The blocks that don't stand above the title. Manuscripts repeat the title above the body, so copies go too."""
    start, text = (title[0].page, title[0].top) if title else (0, 0), " ".join(block.text for block in title).lower()
    return [b for b in layout.blocks if b not in title and (b.page, b.bottom) >= start and b.text.lower() != text]


def _is_set_like(block: Block, title: Block, layout: Layout) -> bool:
    shares_font = any(font in title.fonts for font in block.fonts)
    return same_size(block.size, title.size) and shares_font and not layout.has_body_type(block)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, heading_words(tidy(text))))


def _prominence(block: Block) -> float:
    # A journal's name can be larger than the title, but is shorter.
    prominence = block.size * min(1, 0.4 + 0.12 * block.length) * (1.05 if block.font.bold else 1)
    # Authors' names carry the marks of their addresses.
    marks = sum(line.is_raised(word) and word.text[0].isdigit() for line in block.lines for word in line.words)
    return prominence * (0.7 if marks > 1 and "," in block.text else 1)


def _could_be_title(block: Block, others: list[Block]) -> bool:
    if _MASTHEAD.search(block.text) or IMPRINT.match(block.text) or block.names_abstract:
        return False
    if (NUMBERED.match(block.text) or block.length < 4) and section_kind(block.text) != "other":
        return False
    below = (other for other in others if other.page == block.page and 0 < other.top - block.bottom < 3 * block.size)
    return not any("journal homepage" in other.text and not same_size(other.size, block.size) for other in below)


def find_id(layout: Layout, metadata: dict[str, str], body: set[Block]) -> str | None:
    """The PMCID or DOI that the paper gives as its own. One in the `body` belongs to a work that it cites."""
    cited = {line for block in body for line in block.lines}
    start = layout.lines[0].page
    lines = sorted(
        (line for line in layout.lines if line.page == start and line not in cited), key=lambda line: line.drawn
    )
    # A long DOI can be broken across lines after any punctuation, so those breaks are closed first.
    front = re.sub(r"(?<=[/_-])\n|(?<=\.)\n(?=[a-z\d]\S*\d)", "", "\n".join(line.text for line in lines))
    texts = [metadata.get("doi", ""), metadata.get("Subject", ""), *(line.text for line in layout.running), front]
    text = " ".join(tidy(part) for part in " ".join(texts).split())
    if pmcid := _PMCID.search(text):
        return pmcid[1]
    dois = Counter(doi for found in _DOI.findall(text) if not _DATA_DOI.search(doi := _trimmed(found)))
    return max(dois, key=dois.__getitem__, default=None)


def _trimmed(doi: str) -> str:
    doi = doi.rstrip(".,;]")
    return doi[:-1] if doi.endswith(")") and doi.count(")") > doi.count("(") else doi
