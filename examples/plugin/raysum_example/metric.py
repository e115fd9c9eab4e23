"""A metric: how many of the paper's kinds of section, such as methods and results, the summary draws on."""

from raysum import Paper, Summary


def coverage(paper: Paper, summary: Summary, protocol: str) -> dict[str, float]:
    kinds = {section.kind for section in paper.body}
    covered = kinds & {sentence.kind for sentence in summary.sentences}
    return {"coverage": 100 * len(covered) / len(kinds)}
