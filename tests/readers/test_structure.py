"""The rules for headings, front matter and back matter are the same whatever the format."""

import json

import pytest

from tests.support.articles import article, sec
from tests.support.files import read_file
from tests.support.printed import Column, line, pdf

TITLE = "How quickly moss grows on northern walls"
OPENING = "Moss covers many of the older walls in the north, and nobody has yet said how quickly it spreads over them."
METHOD = "Each wall was drawn on squared paper by two of us, who then compared the drawings and agreed on the outline."
RESULT = "The patches that lay in the shade for most of the day grew outwards by four millimetres in every year."
EXTRA = "The owners of the walls let us into their gardens, and some of them had kept notes of their own for years."
BODY = [("Introduction", OPENING), ("Methods", METHOD), ("Results", RESULT)]


def printed(parts):
    page = Column(60, 90, 118).text(TITLE, 18, "bold")
    for heading, text in parts:
        page.heading(heading).text(f"{text} {text}")
    return page


def twice(parts):
    return [(heading, f"{text} {text}") for heading, text in parts]


FORMATS = {
    "pdf": lambda parts: pdf([printed(parts).drawn]),
    "markdown": lambda parts: f"# {TITLE}\n\n" + "".join(f"## {h}\n\n{text}\n\n" for h, text in twice(parts)),
    "text": lambda parts: f"{TITLE}\n\n" + "".join(f"{h}\n\n{text}\n\n" for h, text in twice(parts)),
    "jats": lambda parts: article("".join(sec(*part) for part in twice(parts))),
    "science-parse": lambda parts: json.dumps(
        {"title": TITLE, "sections": [{"heading": h, "text": text} for h, text in twice(parts)]}
    ),
}


def sentences(folder, data):
    (paper,) = read_file(folder, data)
    return [sentence.text for sentence in paper.sentences]


@pytest.mark.parametrize("heading", ["Selected references", "Agradecimientos", "Anexo", "Open Peer Review"])
@pytest.mark.parametrize("name", FORMATS)
def test_back_matter_is_left_out_of_every_format(tmp_path, name, heading):
    read = sentences(tmp_path, FORMATS[name]([*BODY, (heading, EXTRA)]))
    assert read == [OPENING, OPENING, METHOD, METHOD, RESULT, RESULT]


@pytest.mark.parametrize("name", FORMATS)
def test_an_unfamiliar_last_section_stays_in_every_format(tmp_path, name):
    assert sentences(tmp_path, FORMATS[name]([*BODY, ("Gardens", EXTRA)]))[-2:] == [EXTRA, EXTRA]


@pytest.mark.parametrize("name", ["pdf", "markdown", "text", "science-parse"])
def test_key_points_before_the_introduction_are_not_body(tmp_path, name):
    read = sentences(tmp_path, FORMATS[name]([("Abstract", RESULT), ("Key points", EXTRA), *BODY]))
    assert read == [OPENING, OPENING, METHOD, METHOD, RESULT, RESULT]


def test_the_papers_own_citation_is_known_when_its_title_has_a_footnote_mark(tmp_path):
    cited = f"Ash A, Oak R. {TITLE}. Wall Letters. 2017;25:e28."
    sections = [{"heading": "", "text": cited}, {"heading": "Introduction", "text": OPENING}]
    parsed = {"title": f"{TITLE} [1]", "abstractText": RESULT, "sections": sections}
    assert sentences(tmp_path, json.dumps(parsed)) == [OPENING]


def test_a_table_column_headed_references_does_not_end_a_printed_body(tmp_path):
    page = printed(BODY[:2]).text("Table 1: Earlier surveys of moss.", 8)
    for row in (("Wall", "Growth", "References"), ("Brick", "4.1", "[1]"), ("Stone", "3.2", "[2]")):
        font = "bold" if row[0] == "Wall" else "roman"
        page.drawn += [line(cell, x, page.y, 8, font) for cell, x in zip(row, (60, 220, 380), strict=True)]
        page.y += 11
    page.y += 12
    page.heading("Results").text(f"{RESULT} {RESULT}")
    assert sentences(tmp_path, pdf([page.drawn])) == [OPENING, OPENING, METHOD, METHOD, RESULT, RESULT]


@pytest.mark.parametrize(
    ("aside", "left"),
    [
        (" (Ash; Oak, 2017)", ""),
        (" (Ash; Oak-Elm; Yew, 2017; Birch, 2019)", ""),
        (" (Q-learning; Ash, 1992)", " (Q-learning)"),
    ],
)
def test_authors_parted_by_semicolons_are_one_citation(tmp_path, aside, left):
    text = f"# {TITLE}\n\n## Methods\n\n{METHOD[:-1]}{aside}.\n"
    assert sentences(tmp_path, text) == [f"{METHOD[:-1]}{left}."]


def test_a_footnote_inside_a_sentence_is_left_out(tmp_path):
    text = METHOD.replace("paper by two", "paper by\n∗Corresponding author: ash@walls.example\ntwo")
    parsed = {"title": TITLE, "sections": [{"heading": "Methods", "text": text}]}
    assert sentences(tmp_path, json.dumps(parsed)) == [METHOD]
