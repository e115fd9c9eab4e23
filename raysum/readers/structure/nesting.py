"""Rebuilding the tree of sections from a flat run of headings, and leaving out the back matter."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate

from raysum.readers.structure.blocks import Part, word_count
from raysum.readers.structure.headings import Heading
from raysum.readers.structure.sections import Paragraph, Place

# The depth of a subheading about whose level nothing is known. Such headings are siblings.
_DEEPEST = 9
# Acknowledgements and the like that come sooner than this stand on the first page, and don't end the body.
_EARLIEST_END = 0.4
# A converter can miss a numbered heading or two. A longer jump is a line of a table or a listing.
_LONGEST_GAP = 3
_CONCLUDING = ("discussion", "conclusion")
_BARE_LETTER = re.compile(r"([A-H])\.? [A-Z]")


def nested_paragraphs(parts: list[Part]) -> Iterator[Paragraph]:
    """The body's paragraphs, each with its place. `parts` begins with the untitled opening."""
    yield from ((Place(), text) for text in parts[0][1])
    parts = list(_without_closing_matter(parts))
    # A place of None is matter about the article, which takes its subsections with it.
    stack: list[tuple[int, Place | None]] = []
    earlier: set[str] = set()
    for (heading, paragraphs), depth in zip(parts, _depths(parts), strict=True):
        while stack and (stack[-1][0] >= depth or (stack[-1][1] is None and depth == _DEEPEST)):
            stack.pop()
        above = stack[-1][1] if stack else Place()
        if above is None or _is_left_out(heading, above):
            stack.append((depth, None))
        elif depth == _DEEPEST and heading.is_about_article:
            continue
        else:
            place = above.under(heading.text)
            if above.kind is None:
                place = replace(place, kind=_kind_in_context(heading, earlier) or place.kind)
                earlier.add(heading.name if paragraphs else "")
            stack.append((depth, place))
            yield from ((place, text) for text in paragraphs)


@lru_cache(maxsize=1024)
def marked_place(headings: tuple[Heading, ...]) -> Place | None:
    """The place under headings that the markup has nested. None if it isn't part of the body."""
    place = Place()
    for heading in headings:
        if heading.hint == "box":
            # A box stands beside the text, so its heading says nothing about where in the paper it is.
            place = Place(place.headings, place.kind or "other").under(heading.text)
        elif _is_left_out(heading, place):
            return None
        else:
            place = place.under(heading.text, heading.hint)
    return place


def _is_left_out(heading: Heading, above: Place) -> bool:
    return heading.ends_body or (above.kind in (None, *_CONCLUDING) and heading.is_about_article)


def _kind_in_context(heading: Heading, earlier: set[str]) -> str | None:
    """For the two headings whose meaning depends on the main sections before them."""
    if heading.name.startswith("background") and "introduction" in earlier:
        return "literature"
    return "introduction" if heading.name == "summary" and not earlier else None


def _without_closing_matter(parts: list[Part]) -> Iterator[Part]:
    """Less the references, the appendices and whatever follows them, unless that is a section the body lacks."""
    words = list(accumulate(word_count(paragraphs) for _, paragraphs in parts))
    appendix = _lettered_appendix(parts)
    levelled = _levelled([heading for heading, _ in parts[1:]])
    conclusions = (i for i, (h, _) in enumerate(parts) if h.is_main and not h.letter and h.kind in _CONCLUDING)
    first_conclusion = next(conclusions, 0)
    closer: Heading | None = None
    kinds: set[str] = set()
    number = 0
    for index, (heading, paragraphs) in enumerate(parts[1:], 1):
        late = words[index - 1] > _EARLIEST_END * words[-1] or not kinds.isdisjoint(_CONCLUDING)
        if closer and not heading.ends_body and _resumes(heading, closer, kinds, number, levelled):
            closer = None
        if late and index == appendix:
            closer = Heading("Appendix")
        elif late and heading.ends_body and not (closer and _outranks(closer, heading)):
            # Before the discussion, a statement or a supplement is only an aside.
            closer = heading if closer or heading.is_references or index > first_conclusion else None
        if closer is None:
            yield heading, paragraphs
            number = heading.number[0] if heading.number else number
            if heading.is_main and not _is_contents_entry(parts, index):
                kinds.add(heading.kind)


def _outranks(closer: Heading, later: Heading) -> bool:
    """The body may go on after a statement, so one that follows the references or an appendix mustn't replace them."""
    return closer.is_appendix or (closer.is_references and not later.is_appendix)


def _is_contents_entry(parts: list[Part], index: int) -> bool:
    return not any(paragraphs for _, paragraphs in parts[index : index + 2])


def _resumes(heading: Heading, closer: Heading, kinds: set[str], number: int, levelled: bool) -> bool:
    if levelled and closer.is_appendix and heading.level and closer.level and heading.level > closer.level:
        return False
    if heading.number and number:
        inside_closer = closer.number[:1] == heading.number[:1] and len(closer.number) == 1
        return 0 <= heading.number[0] - number <= _LONGEST_GAP and not inside_closer
    if levelled and heading.level and closer.level and heading.level < closer.level and not heading.letter:
        return True
    if closer.is_appendix:
        return heading.name.endswith("methods") and heading.is_main and not heading.letter and "methods" not in kinds
    if levelled and heading.level and closer.level and not closer.is_references:
        return heading.level <= closer.level
    return heading.is_main and not heading.letter and heading.kind not in kinds


def _lettered_appendix(parts: list[Part]) -> int | None:
    """Where "A Proofs" follows the last of the sections 1, 2, 3..."""
    numbered = [index for index, (heading, _) in enumerate(parts) if heading.text[:1].isdigit() and heading.number]
    last = max(reversed(numbered), key=lambda index: parts[index][0].number, default=0)
    if len(numbered) < 2 or any(heading.letter for heading, _ in parts[:last]):
        return None
    after = range(last + 1, len(parts))
    letters = {found[1]: index for index in reversed(after) if (found := _BARE_LETTER.match(parts[index][0].text))}
    # Alone, an A may be the article. "A." under "5 Results" may be a subsection.
    if (
        "A" in letters
        and parts[letters["A"]][0].letter
        and parts[last][0].kind not in ("discussion", "conclusion", "literature")
    ):
        return None
    return letters["A"] if "A" in letters and len(letters) > 1 else None


def _levelled(headings: list[Heading]) -> bool:
    """Whether the levels tell anything. Converters from PDF often give every heading the same."""
    return len({heading.level for heading in headings if heading.level}) > 1


def _depths(parts: list[Part]) -> list[int]:
    headings = [heading for heading, _ in parts]
    numbered = [heading for heading in headings if heading.number]
    # Where the main sections have no numbers, numbered headings are steps or cases within one of them.
    main = [heading for heading in headings if heading.is_main]
    if len(numbered) > 1 and (len(main) < 2 or any(heading.number for heading in main)):
        return list(_by_number(headings))
    if _levelled(headings):
        top = min((heading.level for heading in main if heading.level), default=1)
        return [heading.level or (top if heading.is_familiar else _DEEPEST) for heading in headings]
    capitals = [heading.unnumbered.isupper() for heading in headings]
    if main and all(heading.unnumbered.isupper() for heading in main) and not all(capitals):
        # An acronym, such as "ELISA", is in capitals at any level.
        return [
            1 if heading.is_main or (upper and (" " in heading.name or heading.kind != "other")) else _DEEPEST
            for heading, upper in zip(headings, capitals, strict=True)
        ]
    return list(_by_wording(parts))


def _by_number(headings: list[Heading]) -> Iterator[int]:
    following: list[tuple[int, ...]] = [()]
    for heading in reversed(headings[1:]):
        following.append(heading.number or following[-1])
    section, letter = 0, ""
    for heading, after in zip(headings, reversed(following), strict=True):
        number = heading.number
        if heading.letter or (letter == "H" and heading.text.startswith("I. ")):
            letter = heading.letter
            yield 2
        elif number and (0 <= number[0] - section <= _LONGEST_GAP or heading.is_main or after[:1] == (number[0] + 1,)):
            # A subsection whose parent was lost doesn't belong to the section before.
            yield len(number) if number[0] == section or len(number) == 1 else 1
            section, letter = number[0], ""
        elif not section or (heading.is_familiar and (not after or after[0] > section + 1)):
            yield 1
        else:
            yield _DEEPEST


def _by_wording(parts: list[Part]) -> Iterator[int]:
    """Main sections are known by name, and other headings belong to the last of them."""
    main = [heading.is_main for heading, _ in parts]
    # A kind that no heading names outright goes to the first that mentions it: "Simulation results".
    kinds = {heading.kind for heading, _ in parts if heading.is_main}
    for index, (heading, _) in enumerate(parts):
        if heading.kind not in kinds and heading.mentions_main:
            main[index] = True
            kinds.add(heading.kind)
    methods = max((i for i, (heading, _) in enumerate(parts) if main[i] and heading.kind == "methods"), default=0)
    takes_subsections = False
    for index, (heading, paragraphs) in enumerate(parts):
        if main[index]:
            # With no Methods to come, what follows the introduction is the paper's substance, not more introduction.
            opening = heading.kind in ("introduction", "literature")
            takes_subsections = not opening or index < methods or not paragraphs
        yield _DEEPEST if takes_subsections and not main[index] else 1
