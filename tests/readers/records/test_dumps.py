import json

import pytest

from tests.support.files import json_lines, read_file

ABSTRACT = ["<S> background : moss grows by @xmath0 a year . </S>", "<S> results : it  likes \n shade . </S>"]


def cohan(sections, **others):
    return {
        "article_id": "0001.0001",
        "article_text": [text for _, texts in sections for text in texts],
        "abstract_text": ABSTRACT,
        "labels": None,
        "section_names": [name for name, _ in sections],
        "sections": [texts for _, texts in sections],
        **others,
    }


def outline(paper):
    return [(section.heading, section.kind, [s.text for s in section.sentences]) for section in paper.body]


@pytest.fixture
def read(tmp_path):
    return lambda record, **columns: read_file(tmp_path, json_lines([record] * 2), "train.txt", **columns)[0]


def test_the_arxiv_and_pubmed_layout(read):
    sections = [
        ("[sec:intro]introduction", ["moss is old @xcite .", "as in @xcite , it is @xmath1 tall ."]),
        ("images", [""]),
        ("2. Methods", ["we watched ."]),
        ("2.1 Rocks", ["some were wet .", " "]),
        ("None", ["it grew ."]),
        ("acknowledgments", ["we thank the moss ."]),
    ]
    paper = read(cohan(sections))
    assert paper.id == "0001.0001"
    assert paper.reference == "background : moss grows by @xmath0 a year .\nresults : it likes shade ."
    assert outline(paper) == [
        ("introduction", "introduction", ["moss is old .", "as in @xcite , it is @xmath1 tall ."]),
        ("2. Methods", "methods", ["we watched ."]),
        ("2.1 Rocks", "methods", ["some were wet ."]),
        ("", "other", ["it grew ."]),
    ]


def test_only_an_opening_copy_of_the_abstract_leaves_the_body(read):
    copy = [("Background:", ["moss grows by @xmath0 a year ."]), ("Results:", ["it likes shade ."])]
    rest = [("I", ["moss is old ."]), ("M", ["we watched ."]), ("R", ["it likes shade ."])]
    assert [kind for _, kind, _ in outline(read(cohan(copy + rest)))] == ["introduction", "methods", "results"]
    assert len(read(cohan(rest + copy)).body) == 5
    assert len(read(cohan(copy[1:] + rest)).body) == 4


def test_records_with_parts_missing(read):
    assert read(cohan([("", [""])])).body == ()
    assert outline(read(cohan([], article_text=["moss grows ."]))) == [("", "other", ["moss grows ."])]
    assert "doesn't name each" in read(cohan([("a", ["moss ."])], section_names=["a", "b"]))


def test_named_columns_leave_a_known_layout_alone_unless_it_has_them(read):
    record = cohan([("Results", ["it grew ."])], lay="Moss is slow.")
    assert read(record, text="words", summary="gist") == read(record)
    assert read(record, summary="lay").reference == "Moss is slow."


def test_the_arxiv_long_layout(tmp_path):
    record = {
        "id": "PMC9",
        "abstract": "Moss is slow. It is green.",
        "gold": [["moss", "grows", "."], ["ferns", "too", "."]],
        "sentences": [
            [["we", "watched", "."], "methods", 0.1, "We watched.", 0, 2],
            [["for", "years", "."], "methods", 0.0, "", 0, 2],
            [["it", "grew", "."], "results", 0.4, "It grew.", 1, 3],
        ],
    }
    (paper,) = read_file(tmp_path, json.dumps(record, indent=1))
    assert (paper.id, paper.reference) == ("PMC9", "moss grows .\nferns too .")
    assert outline(paper) == [
        ("methods", "methods", ["We watched.", "for years ."]),
        ("results", "results", ["It grew."]),
    ]
    assert read_file(tmp_path, json.dumps(record | {"gold": []}))[0].reference == "Moss is slow.\nIt is green."
    assert "rows with tokens" in read_file(tmp_path, json.dumps(record | {"sentences": ["It grew."]}))[0]
