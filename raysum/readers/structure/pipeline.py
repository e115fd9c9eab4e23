"""The one way from a reader's blocks to a paper."""

import re
from collections.abc import Iterable, Iterator

from raysum.errors import Unreadable
from raysum.paper import Paper
from raysum.readers.structure.blocks import Block, Draft, Nested, Part
from raysum.readers.structure.clutter import is_caption, is_ended, is_notice, prose
from raysum.readers.structure.front_matter import split_front
from raysum.readers.structure.headings import Heading
from raysum.readers.structure.hyphens import Joiner
from raysum.readers.structure.nesting import marked_place, nested_paragraphs
from raysum.readers.structure.sections import Paragraph, Place, abstract_place, abstract_sections, body_sections
from raysum.readers.structure.unlinked import citation_remover
from raysum.text.kinds import is_administrative
from raysum.text.sentences import single_spaced

_RUN_IN = re.compile(
    r"(Abstract|ABSTRACT|Acknowledge?ments?|ACKNOWLEDGE?MENTS?)(?: ?[:.—–] ?| - |--+ ?| (?=[A-Z][a-z]* [a-z]))(?=\S)"
    r"|(References|REFERENCES):? (?=\[1\]|1\. )"
    r"|((?:[1I]\.? )?INTRODUCTION|1\.? Introduction):? (?=[A-Z]\w* \w)"
    r"|(A Appendi(?:x|ces)):? (?![a-z])"
)
# Converters take a heading and the subheading right below it for one.
_FUSED = re.compile(r"((\d{1,2})\.? \D{1,100}) (\2\.1\.? [A-Z].*)")
# Kerning before a W closes the space, as converters measure it.
_GLUED_WORK = re.compile(r"(?:(?<=RELATED)|(?<=FUTURE)|(?<=Related)|(?<=Future))(?=WORK|Work)")

_Placed = tuple[str, Iterable[Paragraph], Iterable[Paragraph]]
"""The title, and the paragraphs of the abstract and of the body."""


def assemble(draft: Draft, fallback_id: str = "") -> Paper:
    """Raises `Unreadable` if nothing of the draft is left."""
    is_marked_up = any(isinstance(block, Nested) for block in (*draft.abstract, *draft.body))
    title, abstract, body = _as_marked_up(draft) if is_marked_up else _by_wording(draft)
    paper = Paper(draft.id or fallback_id, title, abstract_sections(abstract), body_sections(body))
    if not (paper.abstract or paper.body or (title and not draft.title_is_guessed)):
        raise Unreadable(draft.if_empty)
    return paper


def _as_marked_up(draft: Draft) -> _Placed:
    abstract, body = ([block for block in part if isinstance(block, Nested)] for part in (draft.abstract, draft.body))
    return (
        draft.title,
        ((abstract_place(heading.text for heading in headings), text) for headings, text in abstract),
        ((place, text) for headings, text in body if (place := marked_place(headings))),
    )


def _by_wording(draft: Draft) -> _Placed:
    """Leave out the clutter, find the abstract, nest the headings, and take out the citations."""
    parts, given = _parts(_mended(draft.body)), _parts(_mended(draft.abstract))
    texts = [text for _, paragraphs in given + parts for text in paragraphs]
    joiner, remove = Joiner("\n".join(texts)), citation_remover(texts)

    def cleaned(parts: list[Part]) -> list[Part]:
        # A trial's registration number is all that its part of an abstract has to say.
        return [(h, prose(texts, joiner) or texts[: is_administrative(h.name)]) for h, texts in parts]

    def finished(paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
        return ((place, remove(text)) for place, text in paragraphs)

    given = [part for part in cleaned(given) if part[1] and not part[0].is_about_article]
    title = remove(draft.title).replace("\u00ad", "")
    front, body = split_front(cleaned(parts), given, title)
    labelled = ((Place().under("" if h.is_abstract else h.text), text) for h, texts in front for text in texts)
    return title, finished(labelled), finished(nested_paragraphs(body))


def _parts(blocks: Iterable[Block]) -> list[Part]:
    parts: list[Part] = [(Heading(""), [])]
    for block in blocks:
        if isinstance(block, Heading):
            parts.append((block, []))
        else:
            parts[-1][1].append(single_spaced(block))
    return parts


def _mended(blocks: Iterable[Block | Nested]) -> Iterator[Block]:
    """With run-in headings set apart, and with what a converter mistook for a heading as text again."""
    remove = citation_remover([])
    headed = begun = False
    for block in blocks:
        headed |= isinstance(block, Heading)
        if isinstance(block, Heading):
            text = _GLUED_WORK.sub(" ", remove(block.text).replace("\u00ad", ""))
            heading = Heading(text.rstrip(":. "), block.level)
            sentence_end = text[:1].islower() and text.endswith(".") and not heading.is_familiar
            if is_caption(text) or sentence_end or (is_notice(text) and not heading.is_familiar):
                yield block.text
            elif fused := _FUSED.fullmatch(heading.text):
                yield from (Heading(fused[1], block.level), Heading(fused[3], block.level))
            elif any(map(str.isalpha, text)):
                yield heading
        elif not (isinstance(block, str) and block.strip()):
            continue
        elif (run_in := _RUN_IN.match(block)) and not (begun and run_in[0] == "Abstract "):
            yield Heading(next(filter(None, run_in.groups())))
            yield block[run_in.end() :]
        else:
            # From here on, "Abstract Interpretation is" starts a sentence.
            begun |= headed and block.count(" ") > 20 and is_ended(block)
            yield block
