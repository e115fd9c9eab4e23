import random

import pytest
from pydantic import ValidationError

from benchmarks.pairing import completeness, pair_lengths
from raysum.config.pairing import PairingConfig
from raysum.paper import Paper, Section, Sentence
from raysum.text.kinds import section_kind
from raysum.text.pairing import body_parts, pair_sections

DEFAULT, PAPER = PairingConfig(), PairingConfig(keywords="paper")
WHY, HOW, WHAT = "Moss cools city roofs.", "We weighed forty trays.", "Shaded mats gained mass."
TALK, END = "Others saw less.", "In conclusion, plant it widely."
BODY = {"1. Introduction": [WHY], "2. Methods": [HOW], "3. Results": [WHAT], "4. Discussion": [TALK, END]}


def sections(parts):
    """Headings are paths: "Discussion > Conclusion"."""
    paths = [(path.split(" > "), texts) for path, texts in parts.items()]
    return tuple(Section(p[-1], section_kind(p[0]), tuple(map(Sentence, t)), tuple(p[:-1])) for p, t in paths)


def paper(body=BODY, abstract=None):
    return Paper("1", "Moss", sections(abstract or {}), sections(body))


def targets(abstract, config=DEFAULT):
    return {pair.kind: pair.target for pair in pair_sections(paper(abstract=abstract), config)}


@pytest.mark.parametrize(
    "body",
    [
        BODY,
        {"": [WHY], "Patients": [HOW], "Findings": [WHAT], "Comment": [TALK], "Summary": [END]},
        {"Background": [WHY], "The trays": [HOW], "Results": [WHAT], "Discussion": [TALK, "So plant it."]},
        {
            "Related work": [WHY],
            "Design": [HOW],
            "Results": [WHAT],
            "Discussion": [TALK],
            "Discussion > Conclusion": [END],
        },
    ],
)
def test_the_default_finds_all_four_parts(body):
    assert body_parts(paper(body), DEFAULT) == {"introduction": [0], "methods": [1], "results": [2], "conclusion": [4]}


def test_results_and_discussion_gives_up_its_end():
    parts = body_parts(paper({"Results and Discussion": [WHAT, TALK, END, WHY]}), DEFAULT)
    assert parts == {"results": [0, 1], "conclusion": [2, 3]}


def test_chosen_sections_in_their_order():
    parts = body_parts(paper(), PairingConfig(sections=("conclusion", "literature", "discussion")))
    assert list(parts.items()) == [("conclusion", [4]), ("discussion", [3])]


@pytest.mark.parametrize("body", [{"": [WHY, HOW]}, {"Moss": [WHY]}, {}])
def test_no_recognised_section(body):
    assert body_parts(paper(body), DEFAULT) == {}
    assert pair_sections(paper(body, {"": [WHY], "Methods": [HOW]}), DEFAULT) == []


@pytest.mark.parametrize(
    "abstract",
    [
        {"Objective": [WHY], "Design": [HOW], "Findings": [WHAT], "Interpretation": [END], "Funding": [WHY]},
        {"Background": [WHY], "Methods and Findings": [HOW, WHAT], "Discussion": [END], "Trial registration": [HOW]},
        {"": [WHY, HOW, WHAT, END]},
    ],
)
def test_the_default_pairs_what_journals_write(abstract):
    assert targets(abstract) == {"introduction": [WHY], "methods": [HOW], "results": [WHAT], "conclusion": [END]}


def test_sentences_about_sections_that_were_not_chosen_are_no_target():
    assert targets({"": [WHY, HOW, WHAT]}, PairingConfig(sections=("methods",))) == {"methods": [HOW]}


def test_the_papers_table_makes_no_repairs():
    assert targets({"Background": [WHY], "Methods": [HOW], "Findings": [WHAT], "Conclusion": [END]}, PAPER) == {
        "methods": [HOW]
    }
    assert targets({"": [WHY, HOW]}, PAPER) == {}
    assert body_parts(paper({"": [WHY], "Cases": [HOW], "A case": [WHAT]}), PAPER) == {"introduction": [2]}


def test_a_users_table():
    config = PairingConfig(keywords={"methods": ["what we did", "Methods"]}, sections=["methods"])
    assert targets({"What We Did": [HOW], "What we found": [WHAT]}, config) == {"methods": [HOW]}
    assert PairingConfig.model_validate_json(config.model_dump_json()) == config


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"sections": []}, "at least one"),
        ({"sections": ["method"]}, "choose from"),
        ({"sections": ["methods", "methods"]}, "twice"),
        ({"keywords": "papr"}, "'default', 'paper'"),
        ({"keywords": {"methods": "design"}}, "list of keywords"),
        ({"keywords": {"methods": ["-"]}}, "not a word"),
        ({"keywords": {"methods": ["design"]}}, "none for introduction"),
    ],
)
def test_wrong_settings(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        PairingConfig(**settings)


def test_statistics():
    structured = {"Background": [WHY], "Methods": [HOW, HOW], "Conclusions": [END]}
    papers = [paper(abstract=structured), paper(abstract={"Methods": [HOW]}), paper()]
    lengths = pair_lengths(papers, DEFAULT)
    assert lengths["methods"] == [(4, 8), (4, 4)]
    assert sum(target for _, target in lengths["flat"]) == 21
    assert (completeness(papers, DEFAULT), completeness(papers, PAPER)) == ((1, 1), (1, 0))


def test_sources_never_depend_on_the_abstract():
    generator = random.Random(0)
    headings = ["", "Aim", "Moss", "Methods and results", "Results and discussion", "Results and discussion > Results"]
    headings += [*BODY, "Related work", "Conclusion", "Implications", "Discussion > Summary"]

    def parts():
        chosen = generator.sample(headings, generator.randrange(6))
        return {heading: generator.sample([WHY, HOW, WHAT, TALK, END], generator.randrange(4)) for heading in chosen}

    for _ in range(500):
        sample = paper(parts(), parts())
        for config in (DEFAULT, PAPER):
            found = body_parts(sample.without_abstract(), config)
            assert all(part and part == sorted(set(part)) for part in found.values())
            assert all(pair.target and pair.source == found[pair.kind] for pair in pair_sections(sample, config))
