"""From what the model wrote for each part to the summary that a reader sees."""

from collections.abc import Sequence
from typing import NamedTuple

from raysum.models.susie.budget import fit
from raysum.models.susie.prose import fragment, well_formed, whole_sentences, without_repeats
from raysum.paper import Budget, Paper, Summary, SummarySentence
from raysum.text.numbers import unsupported_numbers

NO_SECTIONS = "No section was recognised, so the summary has no headings and was written from the text in order."
CUT_OFF = "The summary is cut off: the model wrote no whole sentence that fits."


class Draft(NamedTuple):
    """What the model wrote for one part of the summary."""

    kind: str
    text: str
    ended: bool
    """Whether the model ended the text itself, before the length limit could cut it off."""


def compose(paper: Paper, drafts: Sequence[Draft], budget: Budget, *, recognised: bool, flat: bool) -> Summary:
    notes = [] if recognised else [NO_SECTIONS]
    written = without_repeats([well_formed(whole_sentences(draft.text, ended=draft.ended)) for draft in drafts])
    parts = fit(written, [draft.kind for draft in drafts], budget)
    headed = recognised and not flat
    if drafts and not any(parts):
        # No whole sentence fits, so give the start of the last part, which is the nearest to a conclusion.
        parts[-1] = [text] if (text := fragment((written[-1] or [drafts[-1].text])[0], budget.words)) else []
        notes.append(CUT_OFF)
    elif headed:
        notes += [
            f"The {draft.kind} part is left out: the model wrote no whole, new sentence for it."
            for draft, sentences in zip(drafts, written, strict=True)
            if not sentences
        ]
    sentences = tuple(
        SummarySentence(text, draft.kind.capitalize(), draft.kind)
        if headed
        else SummarySentence(text, "Summary", "other")
        for draft, part in zip(drafts, parts, strict=True)
        for text in part
    )
    headings = [heading for section in paper.body for heading in (*section.parents, section.heading)]
    # Headings lose their numbering, or "3.2 Outcomes" would pass as the source of a 3.2 in the summary.
    texts = [paper.title, *(h.lstrip("0123456789. ") for h in headings), *(s.text for s in paper.sentences)]
    numbers = unsupported_numbers("\n".join(sentence.text for sentence in sentences), texts)
    return Summary(paper.id, paper.title, sentences, tuple(notes), numbers)
