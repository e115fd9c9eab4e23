"""From a page's words to its lines, which never cross from one column into the next."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from raysum.readers.pdf.pages import Font, Page, Word

# Lengths here and in the rest of the package are in ems: multiples of the type's size.
_WIDEST_SPACE = 0.75
_COLUMN_WIDTH = 8
_LINES_IN_COLUMN = 3


@dataclass(eq=False)
class Line:
    words: list[Word]
    page: int
    drawn: int
    """Its place in the page's drawing order."""
    text: str = field(init=False)
    size: float = field(init=False)
    font: Font = field(init=False)
    baseline: float = field(init=False)
    left: float = field(init=False)
    right: float = field(init=False)

    def __post_init__(self) -> None:
        self.text = plain_text(self.words)
        self.left, self.right = self.words[0].left, max(word.right for word in self.words)
        styles: Counter[tuple[float, Font]] = Counter()
        for word in self.words:
            styles[word.size, word.font] += 1 if word.font.math else len(word.text)
        self.size, self.font = max(styles, key=styles.__getitem__)
        self.baseline = median(word.baseline for word in self.words if word.size == self.size)
        # Small capitals are often smaller capitals, and the full ones have the type's size.
        if self.text.isupper():
            level = (word.size for word in self.words if abs(word.baseline - self.baseline) < 0.5)
            self.size = max((size for size in level if size < 1.45 * self.size), default=self.size)

    def is_raised(self, word: Word) -> bool:
        return word.size < 0.9 * self.size and word.baseline < self.baseline - 0.15 * self.size

    @property
    def has_cells(self) -> bool:
        """Whether it has gaps that justification doesn't explain. The one after a list's label doesn't count."""
        words = self.words[1:] if len(self.words[0].text) <= 6 and len(self.words) > 2 else self.words
        gaps = [(b.left - a.right) / self.size for a, b in pairwise(words) if b.spaced]
        return bool(gaps) and max(gaps) > min(4, max(1.2, 3 * min(gaps)))


def plain_text(words: list[Word]) -> str:
    return "".join(" " * word.spaced + word.text for word in words).strip()


def page_lines(page: Page) -> list[Line]:
    """From the top down."""
    pieces = _pieces(_lift_drop_capitals(_without_line_numbers(page.words)))
    starts = _column_starts(pieces)
    rows: dict[int, list[_Row]] = defaultdict(list)
    for drawn, piece in sorted(enumerate(pieces), key=lambda item: item[1][0].left):
        main = max(piece, key=lambda word: word.size)
        level, reach = round(main.baseline), min(round(main.size), 20)
        near = (row for y in range(level - reach, level + reach + 1) for row in rows.get(y, ())[-3:])
        fitting = [row for row in near if row.takes(piece[0], main, drawn, starts)]
        if fitting:
            min(fitting, key=lambda row: abs(row.main.baseline - main.baseline)).add(piece, main, drawn)
        else:
            rows[level].append(_Row(piece, main, drawn))
    lines = [Line(row.words, page.number, row.drawn) for level in rows.values() for row in level]
    return sorted(lines, key=lambda line: (line.baseline, line.left))


@dataclass(slots=True)
class _Row:
    words: list[Word]
    main: Word
    drawn: int

    def takes(self, first: Word, main: Word, drawn: int, column_starts: list[float]) -> bool:
        size, right = max(main.size, self.main.size), self.words[-1].right
        gap = (first.left - right) / size
        if abs(main.baseline - self.main.baseline) > 0.5 * size or gap < -1.5:
            return False
        if gap <= _WIDEST_SPACE:
            return True
        if drawn != self.drawn + 1:
            return False
        is_label = right - self.words[0].left < 3 * size and gap < 3
        return is_label or bisect_right(column_starts, right) == bisect_right(column_starts, first.left + 1.5)

    def add(self, piece: list[Word], main: Word, drawn: int) -> None:
        piece[0].spaced = piece[0].left - self.words[-1].right > 0.15 * main.size
        self.words.extend(piece)
        self.main, self.drawn = max(self.main, main, key=lambda word: word.size), drawn


def _pieces(words: list[Word]) -> list[list[Word]]:
    """Runs of words that are drawn one after another, a space apart at most."""
    pieces: list[list[Word]] = []
    for word in words:
        if pieces:
            last = pieces[-1][-1]
            size = max(word.size, last.size)
            gap, shift = (word.left - last.right) / size, abs(word.baseline - last.baseline) / size
            # Some files make bold by drawing twice.
            if word.text == last.text and abs(word.left - last.left) < 0.1 * size and shift < 0.1:
                continue
            if -1.5 < gap <= _WIDEST_SPACE and shift < 0.6:
                # pdfium takes the step to or from a superscript for a new line.
                if shift > 0.1 or not word.spaced:
                    word.spaced = gap > 0.15
                pieces[-1].append(word)
                continue
        pieces.append([word])
    return pieces


def _column_starts(pieces: list[list[Word]]) -> list[float]:
    lefts = Counter(round(p[0].left) for p in pieces if p[-1].right - p[0].left > _COLUMN_WIDTH * p[0].size)
    return sorted(left for left in lefts if lefts[left - 1] + lefts[left] + lefts[left + 1] >= _LINES_IN_COLUMN)


def _lift_drop_capitals(words: list[Word]) -> list[Word]:
    for capital, rest in pairwise(words):
        if (
            len(capital.text) == 1
            and capital.text.isupper()
            and capital.size > 1.8 * rest.size
            and 0 <= capital.baseline - rest.baseline < capital.size
            and abs(rest.left - capital.right) < rest.size
        ):
            rest.spaced = capital.text in "AI" and rest.left - capital.right > 0.4 * rest.size
            capital.size, capital.baseline, capital.right, capital.font = rest.size, rest.baseline, rest.left, rest.font
    return words


def _without_line_numbers(words: list[Word]) -> list[Word]:
    """Line numbers count up in even steps, in a strip of the page that the text keeps out of."""
    strips = defaultdict(list)
    for word in words:
        if re.fullmatch("[0-9]{1,5}", word.text):
            strips["left", round(word.left / 2)].append(word)
            strips["right", round(word.right / 2)].append(word)
    numbers: set[int] = set()
    for strip in sorted(strips.values(), key=len, reverse=True)[:8]:
        strip.sort(key=lambda word: word.baseline)
        steps = Counter(int(b.text) - int(a.text) for a, b in pairwise(strip))
        if len(strip) < 4 or max(steps[1], steps[5]) < 0.75 * (len(strip) - 1):
            continue
        left, right = min(word.left for word in strip), max(word.right for word in strip)
        within = [word for word in words if word.left < right + 1 and word.right > left - 1]
        if sum(not word.text.isdigit() for word in within) <= 2 + len(strip) / 10:
            numbers.update(id(word) for word in within if word.text.isdigit())
    return [word for word in words if id(word) not in numbers]
