import pytest

from raysum.paper import KINDS
from raysum.text.kinds import is_back_matter, section_kind, section_kinds

HEADINGS = {
    "introduction": ["1. INTRODUCTION", "Background and aims", "Objectives:", "Purpose", "Introducción"],
    "literature": ["2 Related Work", "Review of the literature"],
    "methods": ["II. Materials & Methods", "Methods/Design", "Patients", "Main outcome measures", "Experimental setup"],
    "results": ["3.Results", "Findings", "Results and Discussion", "Experimental results", "Experiments"],
    "discussion": ["Discussion and conclusions", "Strengths and limitations"],
    "conclusion": ["Concluding remarks", "Interpretation", "Summary", "Conclusions/Significance", "Future work"],
    "other": ["", "Trial registration", "Data availability", "Author summary", "Methodist moss"],
}


def test_every_kind_is_covered():
    assert tuple(HEADINGS) == KINDS


@pytest.mark.parametrize(("kind", "heading"), [(kind, heading) for kind in HEADINGS for heading in HEADINGS[kind]])
def test_kind(kind, heading):
    assert section_kind(heading) == kind


def test_a_heading_can_name_several_kinds():
    assert section_kinds("Methodology/Principal Findings") == ("methods", "results")


def test_back_matter():
    assert is_back_matter("7. Authors’ contributions", nested=True)
    assert is_back_matter("Funding")
    assert not is_back_matter("Funding", nested=True)
    assert not is_back_matter("Supplementary feeding")
