import csv
import gzip
import json
import lzma
import pickle
import tracemalloc

import pytest

from raysum.readers.files import streams
from raysum.readers.files.archives import unpack
from raysum.readers.files.batches import document_batches
from raysum.readers.files.sources import find_sources
from tests.support.files import ROWS, json_lines, parquet, read_file, table, tar, zipped
from tests.support.papers import make_paper

TEXTS = {
    "lines": json_lines(ROWS),
    "array": json.dumps(ROWS, ensure_ascii=False),
    "indented array": json.dumps(ROWS, indent=2),
    "array with a record a line": "[" + ",\n".join(map(json.dumps, ROWS)) + "]",
    "indented objects": "\n".join(json.dumps(row, indent=1) for row in ROWS),
    "csv": table(ROWS),
    "quoted csv": table(ROWS, quoting=csv.QUOTE_ALL),
    "tsv": table(ROWS, "\t"),
    "semicolons below a title": "My papers\n\n" + table(ROWS, ";") + ";;;\n",
    "csv with a capitalised header": table(ROWS).replace("id,title,text,abstract", "ID,Title,Full Text,Abstract"),
}
SAVED = [
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: text.encode("utf-16-be"),
    lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: f"\n{text}\n\n".encode(),
    lambda text: lzma.compress(tar({"a b.GZ": gzip.compress(text.encode())})),
]


def texts(sections):
    return [sentence.text for section in sections for sentence in section.sentences]


def outcomes(found):
    return [item if isinstance(item, str) else item.id for item in found]


@pytest.fixture
def clean(tmp_path):
    papers = read_file(tmp_path, json_lines(ROWS))
    assert [(paper.id, paper.title, paper.reference) for paper in papers] == [
        (row["id"], row["title"], row["abstract"]) for row in ROWS
    ]
    assert texts(papers[1].body) == ["Ferns {all} unfurl.", "They like shade; and rain."]
    return papers


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("chunk", [7, streams.CHUNK])
def test_records_read_the_same_however_they_were_saved(tmp_path, clean, name, chunk, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK", chunk)
    for save in (str.encode, *SAVED):
        assert read_file(tmp_path, save(TEXTS[name])) == clean


@pytest.mark.parametrize("wrap", [bytes, gzip.compress, lambda data: zipped({"a": data})])
def test_parquet(tmp_path, clean, wrap):
    assert read_file(tmp_path, wrap(parquet(ROWS))) == clean
    assert "Parquet file is truncated" in read_file(tmp_path, wrap(parquet(ROWS)[:-20]))[0]


@pytest.mark.parametrize("write", [json_lines, json.dumps, table, parquet])
def test_columns_are_named_or_else_listed_once(tmp_path, write):
    data = write([{"key": number, "words": "Moss grows.", "gist": "Moss.", "name": "On moss"} for number in range(4)])
    papers = read_file(tmp_path, data, text="words", summary="Gist", id="key", title="name")
    assert [(p.id, p.title, p.reference, texts(p.body)) for p in papers[:1]] == [
        ("0", "On moss", "Moss.", ["Moss grows."])
    ]
    assert outcomes(read_file(tmp_path, data, "my.set.gz", text="words")) == ["my-1", "my-2", "my-3", "my-4"]
    first, rest = read_file(tmp_path, data)
    assert "the columns are 'key', 'words', 'gist', 'name'. Name one with --text-column" in first
    assert rest == "set: the same goes for the next 3 records"
    assert "no column 'gists'" in read_file(tmp_path, data, text="words", summary="gists")[0]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"text": "Moss gro', "the JSON is truncated"),
        ("Moss grows.", "the JSON is malformed"),
        ("[1]", "JSON that is not a record"),
        ('{"text": null}', "'text' is empty"),
        ('{"text": {"0": "Moss."}}', "'text' holds neither text nor a list of texts"),
        ('{"text": 1' + "0" * 5000 + "}", "the JSON holds a number that is too long"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("place", range(4))
def test_a_bad_line_is_one_error(tmp_path, bad, cause, place):
    lines = json_lines(ROWS).splitlines()
    lines.insert(place, bad)
    found = outcomes(read_file(tmp_path, "\n".join(lines)))
    assert found.pop(place).startswith(f"set, line {place + 1}: {cause}")
    assert found == ["m1", "m2", "m3"]


def test_a_bad_element_of_an_array_is_one_error(tmp_path):
    text = json.dumps([ROWS[0], None, *ROWS[1:]], indent=1).replace('"Ferns",', '"Ferns,')
    first, null, broken, last = outcomes(read_file(tmp_path, text))
    assert (first, null[:12], broken[:34], last) == ("m1", "set, line 8:", "set, line 9: the JSON is malformed", "m3")
    assert outcomes(read_file(tmp_path, json.dumps(ROWS)[:-1]))[2:] == [
        "m3",
        "set: the JSON's array is truncated or damaged, and can't be read to its end",
    ]


def test_a_bad_row_is_one_error(tmp_path):
    rows = 'id,text\na,"Moss\ngrows."\nb,Ferns,unfurl\nc\nd,"Lichen" clings\ne,Algae float.\nf,"Cut sh'
    assert outcomes(read_file(tmp_path, rows)) == [
        "a",
        "set, line 4: the row has 3 cells, and the header 2",
        "set, line 5: the row has 1 cell, and the header 2",
        "set, line 6: a quotation mark is stray or unclosed, between here and line 6",
        "e",
        "set, line 8: a quotation mark is stray or unclosed, between here and the end of the file",
    ]


def test_tables_of_other_shapes(tmp_path):
    (paper,) = read_file(tmp_path, 'id\ttext\na\t"Moss" grows.\n')
    assert texts(paper.body) == ['"Moss" grows.']
    assert outcomes(read_file(tmp_path, 'text\n"Moss, too, grows."\nFerns unfurl.\n', "one.CSV")) == ["one-1", "one-2"]
    assert read_file(tmp_path, "id,text\n") == ["set: the table has no rows"]
    assert "doesn't name its columns" in read_file(tmp_path, "1,Moss grows.\n2,Ferns unfurl.\n", "a.csv")[0]
    (paper,) = read_file(tmp_path, table([{"id": "a", "text": "Moss grows on the rocks. " * 8000}]))
    assert len(paper.sentences) == 8000


@pytest.mark.parametrize(
    "text",
    [
        "Moss, text, and ferns\nAsh, Oak, and Elm\nMoss grows, slowly, on rock.\n",
        "0\t12\tMoss grows.\n4\t9\tFerns unfurl.\n7\t3\tLichen clings.\n",
        "# Moss\n\n| id | text |\n|---|---|\n| a | b |\n\nMoss grows.\n",
    ],
)
def test_other_text_is_no_table(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert [document.data for document in unpack(find_sources([tmp_path])[0])] == [text.encode()]


@pytest.mark.parametrize("mark", ["", "## "])
def test_a_text_with_headings_is_outlined(tmp_path, mark):
    text = f"{mark}Abstract\n\nMoss is slow.\n\n{mark}Methods\n\nWe watched moss.\n\n{mark}Results\n\nIt grew."
    (paper,) = read_file(tmp_path, json.dumps({"text": text, "summary": "Methods: Watching. Results: Growth."}))
    assert [(section.kind, texts([section])) for section in paper.body] == [
        ("methods", ["We watched moss."]),
        ("results", ["It grew."]),
    ]
    assert (paper.id, [section.kind for section in paper.abstract]) == ("set", ["methods", "results"])


@pytest.mark.parametrize(
    ("cell", "sentences"),
    [
        ("A note on moss\n\nIt grows\nslowly.", ["A note on moss", "It grows slowly."]),
        ("moss grows . ferns ( e.g. these ) unfurl .", ["moss grows .", "ferns ( e.g. these ) unfurl ."]),
        (["<S> Moss grows. </S>", "Ferns unfurl."], ["Moss grows.", "Ferns unfurl."]),
        ("Half a pair \ud83d, and a whole one \U0001f33f.", ["Half a pair \ufffd, and a whole one \U0001f33f."]),
    ],
    ids=range(4),
)
def test_a_text_without_headings_is_all_body(tmp_path, cell, sentences):
    (paper,) = read_file(tmp_path, json.dumps({"article": cell, "pmcid": 12, "id": "x"}))
    assert (paper.id, paper.title, texts(paper.body)) == ("PMC12", "", sentences)


def test_what_read_prints_is_read_back(tmp_path):
    papers = [make_paper(1), make_paper(2).without_abstract()]
    assert read_file(tmp_path, json_lines(paper.to_dict() for paper in papers)) == papers


def test_a_truncated_dump_gives_its_whole_records(tmp_path):
    *papers, error = outcomes(read_file(tmp_path, gzip.compress(json_lines(ROWS).encode(), 0)[:-30]))
    assert (papers, "truncated" in error) == (["m1", "m2"], True)


@pytest.mark.parametrize("write", [json_lines, json.dumps, table])
def test_a_large_dump_streams_as_small_documents(tmp_path, write):
    data = write([{"id": number, "text": "Moss grows. " * 4000} for number in range(400)]).encode()
    (tmp_path / "train.gz").write_bytes(gzip.compress(data, 1))
    sources = find_sources([tmp_path])
    tracemalloc.start()
    sizes = [len(batch) for batch in document_batches(sources, 16)]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (sizes, peak < len(data) / 2) == ([16] * 25, True)
    document = next(unpack(sources[0]))
    assert (pickle.loads(pickle.dumps(document)), document.split) == (document, "train")


@pytest.mark.parametrize("between", [" ", "\n"])
def test_lower_case_text_with_spaced_stops(tmp_path, between):
    sentences = ["moss grows , as in sec . 2 .", "its DNA is long .", "it spreads .", "it dries ."]
    (paper,) = read_file(tmp_path, json_lines([{"article": between.join(sentences)}]))
    assert [sentence.text for sentence in paper.sentences] == sentences
