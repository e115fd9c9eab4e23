"""The comparison of two models, as one HTML page that needs no other file, script or network."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from raysum.evaluation import charts
from raysum.evaluation.analysis import Analysis
from raysum.evaluation.scores import Evaluation, paired_p_values
from raysum.evaluation.tables import evaluation_method, with_interval
from raysum.inference.page import template
from raysum.paper import Paper


def _signed(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:+.2f}"


def _example(analysis: Analysis, number: int, paper: Paper) -> dict[str, Any]:
    observations = [model[number] for model in analysis.models]
    places = [{(s.section, s.sentence) for s in found.summary.sentences} for found in observations]
    oracle = {(i, j) for i, part in enumerate(paper.body) for j, s in enumerate(part.sentences) if s.oracle}
    headings = [part.top_heading for part in paper.body for _ in part.sentences]
    starts = [index for index, (before, now) in enumerate(pairwise(headings), 1) if before != now]
    scores = [found.scores for found in observations]
    return {
        "paper": paper,
        "rouge_difference": analysis.rouge_differences[number],
        "f1_difference": analysis.f1_differences[number],
        "summaries": [found.summary for found in observations],
        "shared": (places[0] & places[1]) - {(None, None)},
        "oracle": oracle,
        "chart": charts.along_one_paper(scores, [sentence.oracle for sentence in paper.sentences], starts),
    }


def render_report(evaluation: Evaluation, analysis: Analysis, paper_at: Callable[[int], Paper]) -> str:
    """`paper_at` gives a paper by its number in the split."""
    first, second = (model.table for model in analysis.models)
    return template(__package__, "report.html").render(
        models=evaluation.models,
        method=evaluation_method(evaluation),
        p_values=paired_p_values(second - first, evaluation.settings["seed"]),
        analysis=analysis,
        charts=charts,
        examples={
            title: [_example(analysis, number, paper_at(number)) for number in analysis.extremes(sign)]
            for title, sign in (("Most improved", 1), ("Most declined", -1))
        },
        signed=_signed,
        with_interval=with_interval,
    )
