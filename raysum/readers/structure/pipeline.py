"""From a flat run of headings and paragraphs to a paper: what TEI, science-parse, Markdown and text have in common."""

import re
from collections.abc import Iterable, Iterator

from raysum.paper import Paper
from raysum.readers.structure.clutter import is_caption, is_ended, is_notice, prose
from raysum.readers.structure.front_matter import split_front
from raysum.readers.structure.headings import Block, Heading, Part, parts_of
from raysum.readers.structure.hyphens import Joiner
from raysum.readers.structure.nesting import nested_paragraphs
from raysum.readers.structure.sections import Paragraph, Place, abstract_sections, body_sections
from raysum.readers.structure.unlinked import citation_remover
from raysum.text.kinds import is_administrative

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
_LOOSE_SPACE = re.compile(r" (?<!\. )(?=[.,;](?: (?!\.)|$))")


def assemble(identifier: str, title: str, blocks: Iterable[Block], abstract: Iterable[Block] = ()) -> Paper:
    """`abstract` is for formats that hold it apart. Paragraphs have single spaces, and may have marked citations."""
    parts, given = parts_of(list(_mended(blocks))), parts_of(list(_mended(abstract)))
    texts = [text for _, paragraphs in given + parts for text in paragraphs]
    joiner, remove = Joiner("\n".join(texts)), citation_remover(texts)

    def cleaned(parts: list[Part]) -> list[Part]:
        # A trial's registration number is all that its part of an abstract has to say.
        return [(h, prose(texts, joiner) or texts[: is_administrative(h.name)]) for h, texts in parts]

    def finished(paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
        return ((place, _LOOSE_SPACE.sub("", remove(text))) for place, text in paragraphs)

    given = [part for part in cleaned(given) if part[1] and not part[0].is_about_article]
    front, body = split_front(cleaned(parts), given)
    labelled = ((Place().under("" if h.is_abstract else h.text), text) for h, texts in front for text in texts)
    sections = abstract_sections(finished(labelled)), body_sections(finished(nested_paragraphs(body)))
    return Paper(identifier, remove(title).replace("\u00ad", ""), *sections)


def _mended(blocks: Iterable[Block]) -> Iterator[Block]:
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
        elif (run_in := _RUN_IN.match(block)) and not (begun and run_in[0] == "Abstract "):
            yield Heading(next(filter(None, run_in.groups())))
            yield block[run_in.end() :]
        elif block:
            # From here on, "Abstract Interpretation is" starts a sentence.
            begun |= headed and block.count(" ") > 20 and is_ended(block)
            yield block
