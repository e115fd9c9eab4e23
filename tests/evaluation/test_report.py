import io
from dataclasses import replace

import numpy as np
import pytest
from lxml import html

from raysum.evaluation.analysis import Analysis, Observations, observe
from raysum.evaluation.report import render_report
from raysum.evaluation.scores import compare, measure, paired_p_values
from raysum.paper import Section, Sentence, SummarySentence
from raysum.text.oracle import with_oracle_labels
from raysum.text.selection import extract
from tests.support.papers import make_paper

MARKUP = "<script>alert(1)</script> $\\frac{$ <img src=//example.org/x>"
SETTINGS = {"papers": 4, "split": "val", "corpus": "c", "words": 9, "rouge": "r", "resamples": 1000, "seed": 0}


def oracle_of(paper):
    return [index for index, sentence in enumerate(paper.sentences) if sentence.oracle]


def others_of(paper):
    return [index for index, sentence in enumerate(paper.sentences) if not sentence.oracle][:4]


def analyse(papers, *summaries_by_model):
    spool = io.BytesIO()
    models, results = [], []
    for summaries in summaries_by_model:
        models.append(Observations(spool))
        measures = list(map(measure, papers, summaries))
        for paper, summary, own in zip(papers, summaries, measures, strict=True):
            models[-1].add(observe(paper, summary, None), own)
        results.append((MARKUP, {key: [own[key] for own in measures] for key in measures[0]}))
    return compare(results, SETTINGS), Analysis(*models)


@pytest.fixture(scope="module")
def papers():
    return [with_oracle_labels(make_paper(number, per_section=3), 4) for number in range(4)]


def test_papers_are_binned_by_the_second_models_gain(papers):
    first = list(map(extract, papers, [*map(others_of, papers[:3]), oracle_of(papers[3])]))
    second = list(map(extract, papers, [*map(oracle_of, papers[:2]), *map(others_of, papers[2:])]))
    _, analysis = analyse(papers, first, second)

    bins = [(one.name, one.papers, one.f1_difference) for one in analysis.outcomes()]
    assert bins == [("IMPROVED", 2, 100), ("TIED", 1, 0), ("DECLINED", 1, -100), ("All", 4, 25)]
    before, after = (measure(papers[0], summaries[0]) for summaries in (first, second))
    wanted = np.mean([after[name] - before[name] for name in ("rouge1", "rouge2", "rougeL")])
    assert analysis.rouge_differences[0] == pytest.approx(wanted)
    assert (sorted(analysis.extremes(1)), analysis.extremes(-1)) == ([0, 1], [3])
    lengths = sorted(len(paper.reference.split()) for paper in papers)
    assert [one.fewest_words for one in analysis.by_reference_length()] == lengths
    assert analysis.models[0].kinds[1].tolist() == [4, 0, 4, 4, 0, 4, 0]
    assert analysis.models[1][3].summary == second[3]


def test_the_p_value_tells_a_steady_gain_from_noise():
    noise = np.random.default_rng(0).normal(size=200)
    noise -= noise.mean()
    differences = np.stack([noise + 1, noise + 1.96 * noise.std() / 200**0.5, noise, 0 * noise], axis=1)
    assert list(paired_p_values(differences, seed=0).values()) == pytest.approx([0.001, 0.05, 1, 1], abs=0.02)
    assert paired_p_values(differences[:1], seed=0)["rouge1"] == 1


def test_the_page_stands_alone_and_markup_stays_text(papers):
    part = Section(MARKUP, "other", (Sentence(MARKUP),))
    papers = [replace(p, title=MARKUP, abstract=(*p.abstract, part), body=(*p.body, part)) for p in papers]
    generated = [replace(extract(p, []), sentences=(SummarySentence(MARKUP, MARKUP, "other"),)) for p in papers]
    evaluation, analysis = analyse(papers, generated, [extract(paper, oracle_of(paper)) for paper in papers])

    page = html.fromstring(render_report(evaluation, analysis, papers.__getitem__))
    assert not page.xpath("//script | //link | //a")
    assert [source[:19] for source in page.xpath("//@src")] == ["data:image/svg+xml;"] * (5 + 3)
    assert page.xpath("//h3/text()") == [MARKUP] * 3
    assert page.xpath("//tr[th='IMPROVED']/td/text()")[::2] == ["4", "–"]
