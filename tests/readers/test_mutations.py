"""Whatever happens to a file, reading it gives papers or one-line errors. PDF has tests of its own."""

import gzip
import json
import lzma
import random
import zipfile

import pytest

from tests.support.articles import article, sec
from tests.support.files import ROWS, json_lines, parquet, read_file, table, tar, zipped
from tests.support.papers import make_paper

ROUNDS = 60

PROSE = "On moss\n\n{0}Abstract\n\nMoss is slow.\n\n{0}1 Methods\n\nWe saw [1] (Ash, 2010).\n\n{0}References\n\nAsh"
RECORDS = {
    "cohan": {
        "article_id": "a",
        "article_text": ["it grew @xcite ."],
        "abstract_text": ["<S> moss . </S>"],
        "section_names": ["results"],
        "sections": [["it grew @xcite ."]],
    },
    "long": {"id": "a", "abstract": "Moss.", "gold": [["moss"]], "sentences": [[["it"], "results", 0.1, "It.", 1, 3]]},
    "printed": make_paper(1, per_section=1).to_dict(),
    "science-parse": {
        "title": "Moss",
        "abstractText": "Slow.",
        "sections": [{"heading": "1 Methods", "text": "It grew."}],
    },
    "own": ROWS[0] | {"text": PROSE.format("")},
}
TEXTS = {
    "jats": article(sec("Results", "It grew.")),
    "tei": '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>Moss</title></titleStmt>'
    "</fileDesc><profileDesc><abstract><p>Moss is slow.</p></abstract></profileDesc></teiHeader><text><body><div>"
    '<head n="1">Methods</head><p>We watched <ref type="bibr">[1]</ref>.</p></div></body></text></TEI>',
    "markdown": "---\ntitle: Moss\nabstract: Slow.\n---\n" + PROSE.format("## ") + "\n\n*A* [b](c) $d$ <i>e</i>\n",
    "plain": PROSE.format(""),
    **{name: json_lines([record] * 2) for name, record in RECORDS.items()},
    "array": json.dumps(ROWS, indent=1),
    "csv": table(ROWS),
    "tsv": table(ROWS, "\t"),
}
LINES = json_lines(ROWS).encode()
SAMPLES = {
    **{name: text.encode() for name, text in TEXTS.items()},
    "utf-16": table(ROWS).encode("utf-16"),
    "parquet": parquet(ROWS),
    "gzip": gzip.compress(LINES, mtime=0),
    "xz": lzma.compress(LINES),
    "tar": tar({"é" * 60: LINES})[:3072],
    "zip": zipped({"é": LINES, "b": zipped({"c": LINES}, zipfile.ZIP_LZMA)}, zipfile.ZIP_STORED),
    "nested": gzip.compress(tar({"a": zipped({"b": parquet(ROWS)})})[:3584], 0, mtime=0),
}


def check(found):
    assert found
    for item in found:
        if isinstance(item, str):
            assert "the reader failed" not in item
            assert "\n" not in item
        else:
            sentences = [s.text for section in (*item.abstract, *item.body) for s in section.sentences]
            assert all(text and text == " ".join(text.split()) for text in sentences)
            assert item.id
            json.dumps(item.to_dict(), ensure_ascii=False).encode()


def mutated(data, generator):
    data = bytearray(data)
    for _ in range(generator.randint(1, 4)):
        at, other = generator.randrange(len(data)), generator.randrange(len(data))
        new = generator.choice([generator.randbytes(1), bytes(generator.choices(b'"{}[]<>,:#\\\n\r\t\0\xff', k=1))])
        if generator.random() < 0.5:
            data[at : at + 1] = new
        else:
            data[at : at + generator.randint(0, 8)] = generator.choice([b"", new, data[other : other + 20]])
    return bytes(data)


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_and_truncated_files(tmp_path, name):
    generator = random.Random(name)
    data = SAMPLES[name]
    assert not any(isinstance(item, str) for item in read_file(tmp_path, data))
    for _ in range(ROUNDS):
        check(read_file(tmp_path, mutated(data, generator), generator.choice(["set", "set.csv"])))
        check(read_file(tmp_path, data[: generator.randrange(len(data))]))


def replaced(value, generator):
    if isinstance(value, dict | list) and value and generator.random() < 0.7:
        key = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value = value.copy()
        value[key] = replaced(value[key], generator)
        return value
    return generator.choice([None, True, 7, float("nan"), "", "\ud800\0\n", [], {}, [[]], [None], [{}], {"a": 1}])


@pytest.mark.parametrize("name", RECORDS)
def test_values_of_the_wrong_type(tmp_path, name):
    generator = random.Random(name)
    records = [RECORDS[name], *(replaced(RECORDS[name], generator) for _ in range(5 * ROUNDS))]
    check(read_file(tmp_path, "\n".join(map(json.dumps, [RECORDS[name], *records]))))


def test_any_mix_of_a_papers_pieces(tmp_path):
    generator = random.Random(0)
    pieces = (
        "Abstract|References|Appendix|Methods|Discussion|Figure 1|Keywords:|1.|2.1|A|[1]|[2, 3]|(A, 2010)|(Ash 1999)|•"
        "|## |**|$|<|![](a)|a\tb\tc|---|-|:|.|(|We watched the moss on the wall for a year.|it grew on the"
    )
    for _ in range(8 * ROUNDS):
        chosen = generator.choices(pieces.split("|"), k=generator.randint(1, 30))
        check(read_file(tmp_path, "".join(piece + generator.choice([" ", "\n", "\n\n"]) for piece in chosen)))
