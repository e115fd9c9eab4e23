"""From a page's lines to blocks: a paragraph, a heading or a caption, as far as it runs in one column."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median_high

from raysum.readers.pdf.labels import BULLET, NUMBERED, closed_up, ends_sentence
from raysum.readers.pdf.lines import Line
from raysum.readers.pdf.pages import Font, Word
from raysum.readers.structure.headings import Heading
from raysum.text.kinds import is_abstract_label

_WORD = re.compile(r"[^\W\d_]{3,}")
# Double spacing, as word processors set it, is 2.3 to 2.8.
_WIDEST_PITCH = 3


@dataclass(eq=False)
class Block:
    lines: list[Line]
    margins: tuple[float, float]
    """The left and right edges of the lines that are stacked with it."""
    tight: bool
    """Whether it follows the block above with no space between."""

    def __post_init__(self) -> None:
        first, last = self.lines[0], self.lines[-1]
        self.page = first.page
        self.text = " ".join(line.text for line in self.lines)
        self.words = [word for line in self.lines for word in line.words]
        self.size = median_high(line.size for line in self.lines)
        self.left = min(line.left for line in self.lines)
        # One line that sticks out doesn't widen a paragraph.
        self.right = median_high(line.right for line in self.lines)
        self.top, self.bottom = first.baseline - 0.7 * first.size, last.baseline + 0.1 * last.size

    @cached_property
    def fonts(self) -> Counter[Font]:
        """The number of characters in each."""
        counts: Counter[Font] = Counter()
        for word in self.words:
            counts[word.font] += len(word.text)
        return counts

    @cached_property
    def font(self) -> Font:
        return self.fonts.most_common(1)[0][0]

    @cached_property
    def length(self) -> int:
        return len(self.text.split())

    @cached_property
    def wordiness(self) -> float:
        """The share of its characters that are in words, and not in numbers or symbols."""
        return sum(map(len, _WORD.findall(self.text))) / max(self.fonts.total(), 1)

    @cached_property
    def is_tabular(self) -> bool:
        return sum(line.has_cells for line in self.lines) > 0.4 * len(self.lines)

    @cached_property
    def is_prose(self) -> bool:
        """Whether it reads as sentences, whatever its type."""
        if self.is_tabular or self.wordiness < (0.45 if len(self.lines) < 3 else 0.25):
            return False
        if len(self.lines) > 1 and self.right - self.left > 12 * self.size:
            return True
        return self.length >= 10 or (self.length >= 4 and ends_sentence(self.text))

    @cached_property
    def lead(self) -> list[Word]:
        """The opening words, if they are in another font than the text."""
        first = next((word for word in self.words if any(map(str.isalpha, word.text))), self.words[0])
        for index, word in enumerate(self.words):
            if word.font != first.font and not (word.font.bold and first.font.bold) and _is_lettered(word):
                return self.words[:index]
        return []

    @cached_property
    def heading(self) -> Heading:
        """Its text, read as a heading."""
        return Heading(closed_up(self.text[:200]).rstrip(".:"))

    @cached_property
    def is_named(self) -> bool:
        """Whether these are the very words of a usual heading."""
        return self.heading.unnumbered[:1].isupper() and self.heading.is_familiar and not self.heading.is_appendix

    @property
    def names_abstract(self) -> bool:
        return self.heading.is_abstract or self.heading.text.lower() == "summary"

    def is_like(self, other: "Block") -> bool:
        return same_size(self.size, other.size) and self.font == other.font


def _is_lettered(word: Word) -> bool:
    return not word.font.math and any(map(str.isalpha, word.text))


def same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.035 * max(one, other)


def usual_pitches(pages: list[list[Line]]) -> dict[int, float]:
    """The commonest distance from one line of running text to the next, by the type's size."""
    distances: dict[int, Counter[float]] = defaultdict(Counter)
    for lines in pages:
        for stack in _stacks(lines, {}):
            for above, line in pairwise(stack):
                if len(above.text) > 30 and not above.has_cells:
                    distances[round(line.size * 2)][round((line.baseline - above.baseline) * 2) / 2] += 1
    return {size: counts.most_common(1)[0][0] for size, counts in distances.items() if counts.total() > 2}


def page_blocks(lines: list[Line], pitches: dict[int, float]) -> list[Block]:
    blocks = []
    for stack in _stacks(lines, pitches):
        rights = sorted(line.right for line in stack)
        margins = min(line.left for line in stack), rights[len(rights) * 9 // 10]
        steps = sorted(b.baseline - a.baseline for a, b in pairwise(stack))
        run, tight = [stack[0]], False
        for line in stack[1:]:
            # In a single-spaced passage of a double-spaced paper, the usual pitch is a blank line.
            apart = line.baseline - run[-1].baseline > steps[len(steps) // 2] + 0.5 * line.size
            if apart or _starts_block(line, run, margins[1]):
                blocks.append(Block(run, margins, tight))
                run, tight = [], not apart
            run.append(line)
        blocks.append(Block(run, margins, tight))
    return blocks


def _stacks(lines: list[Line], pitches: dict[int, float]) -> list[list[Line]]:
    """Runs of lines in one size, each right below the last."""
    stacks: list[list[Line]] = []
    open_stacks: list[list[Line]] = []
    for line in lines:
        open_stacks = [s for s in open_stacks[-40:] if line.baseline - s[-1].baseline < _WIDEST_PITCH * s[-1].size]
        above = [s for s in open_stacks if s[-1].left < line.right and line.left < s[-1].right]
        pitch = pitches.get(round(line.size * 2), 1.6 * line.size if pitches else _WIDEST_PITCH * line.size)
        reach = max(pitch + 0.25 * line.size, 1.3 * line.size)
        fitting = [
            s
            for s in above
            if same_size(s[-1].size, line.size) and 0.5 * line.size < line.baseline - s[-1].baseline <= reach
        ]
        # A line that spans two columns belongs to neither.
        if len(fitting) == 1:
            fitting[0].append(line)
        else:
            stacks.append([line])
            open_stacks.append(stacks[-1])
    return stacks


def _starts_block(line: Line, run: list[Line], right: float) -> bool:
    last, size = run[-1], line.size
    if BULLET.match(line.text):
        return True
    room = (right - last.right - (line.words[0].right - line.words[0].left)) / size
    first_font = run[0].words[-1].font
    uniform = len(run) < 4 and all(w.font == first_font for one in run for w in one.words if _is_lettered(w))
    opens = not line.text[0].islower()
    if uniform and first_font.bold and not line.font.bold and line.words[0].font != first_font and opens:
        return True
    # A subheading right below its heading may differ from it only in font.
    if uniform and opens and len(run) == 1 and line.font != first_font and is_abstract_label(last.text):
        return True
    if uniform and line.font == first_font and (first_font.bold or first_font.italic or last.text.isupper()):
        # The second line of a heading or a title, unless the first is complete.
        complete = bool(NUMBERED.match(line.text)) or is_abstract_label(last.text) or ends_sentence(last.text)
        if line.text.isupper() == last.text.isupper() and not complete:
            return False
    if room > 1.5 and not last.text.endswith("-"):
        return opens or ends_sentence(last.text)
    if not (opens and ends_sentence(last.text)):
        return False
    indented = line.left > last.left + 0.6 * size and (len(run) > 1 or not NUMBERED.match(last.text))
    return indented or (line.words[0].font != last.words[-1].font and line.words[0].font.bold)
