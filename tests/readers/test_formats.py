import random

import pytest

from raysum.errors import InputError
from raysum.paper import Paper
from tests.support.articles import article, read, results, sec

BODY = sec("Results", 'Café moss – “green” –\ngrows [<xref ref-type="bibr">1</xref>]. It spreads.')
CLEAN = '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE article PUBLIC "-//X//EN" "x.dtd">\n' + article(BODY)
VARIANTS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "declared windows-1252, saved as utf-8": CLEAN.replace("UTF-8", "windows-1252"),
    "declared iso-8859-1, saved as windows-1252": CLEAN.replace("UTF-8", "ISO-8859-1").encode("cp1252"),
    "wrong declaration": CLEAN.replace("UTF-8", "ISO-8859-1"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "blank lines first": "\n\n" + CLEAN,
    "named entities": CLEAN.replace("é", "&eacute;").replace(" moss ", "&nbsp;moss "),
    "own entity": CLEAN.replace('"x.dtd"', '[<!-- it\'s ] --><!ENTITY c "Caf&eacute;">]').replace("Café", "&c;"),
    "namespace": CLEAN.replace("<article>", '<article xmlns="urn:jats">'),
    "undeclared prefix": CLEAN.replace("<sec>", '<sec xlink:role="x">'),
    "wrapper": f'<OAI-PMH xmlns="urn:oai"><record>{article(BODY)}</record></OAI-PMH>',
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_saved_another_way_reads_the_same(name):
    assert read(CLEAN).sentences[0].text == "Café moss – “green” – grows."
    assert read(VARIANTS[name]) == read(CLEAN)


def test_files_joined_end_to_end():
    assert results(CLEAN + "\n" + CLEAN) == [read(CLEAN)] * 2


def test_entities_in_other_places():
    paper = read(article("<p>&alpha;&bgr; &LT; &unknown; <![CDATA[&alpha;]]></p>"))
    assert paper.sentences[0].text == "αβ < &unknown; &alpha;"


def test_no_dtd_or_entity_is_loaded(tmp_path):
    (tmp_path / "note.txt").write_text("loaded")
    (tmp_path / "a.dtd").write_text('<!ENTITY b "loaded">')
    uri = tmp_path.as_uri()
    subset = f'<!ENTITY a SYSTEM "{uri}/note.txt"><!ENTITY % p SYSTEM "{uri}/a.dtd">%p;'
    paper = read(f'<!DOCTYPE article SYSTEM "{uri}/a.dtd" [{subset}]>' + article("<p>&a; &b;</p>"))
    assert paper.sentences[0].text == "&a; &b;"


NESTED_ENTITIES = '<!ENTITY e0 "moss">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (b"%PDF-1.7", "PDF"),
        (b"\x89PNG\0\0", "an image"),
        (b"\xd0\xcf\x11\xe0 Moss grows.", "an Office document"),
        (b"{\\rtf1 Moss grows.}", "RTF"),
        (b"% Draft\n\\documentclass{article}", "LaTeX"),
        (b"@article{ash2010,\n title={Moss}}", "references"),
        (b"version https://git-lfs.example/spec/v1", "git lfs pull"),
        (random.Random(0).randbytes(2000), "binary"),
        (CLEAN.encode().replace("é".encode(), b"\xe9"), "save text as UTF-8"),
        (CLEAN.encode().replace("é".encode(), b"\xe9 "), "save text as UTF-8"),
        (b"Moss grows. " * 900 + bytes(64), "binary"),
        (b"<div><p>Moss grows.</p></div>", "web page"),
        (b'{"text": "Moss gro', "JSON is truncated"),
        (b'{\n"text": Moss}', "malformed: Expecting value at line 2"),
        (b"{'text': 'Moss grows.'}", "malformed"),
        (b'```json\n[{"text": "Moss grows."}]\n```', "code fence"),
        (b'// Exported\n{"text": "Moss grows."}', "comment"),
        (b"[1, 2, 3]", "not a record"),
        (b'{"name": "moss", "version": 2}', "the columns are 'name', 'version'"),
        (b'{"a":' * 5000, "nested too deeply"),
        (b"<!DOCTYPE html><html><article>Hi<br></article></html>", "web page"),
        (b"<svg><text>Moss grows.</text></svg>", "<svg>"),
        (CLEAN.replace("</sec>", ""), "line 4"),
        (f"<!DOCTYPE article [{NESTED_ENTITIES}]>" + article("<p>&e12;</p>"), "entities expand"),
        (article("<sec>" * 5000 + "</sec>" * 5000), "depth"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_refusal_names_its_cause(data, cause):
    (error,) = results(data)
    assert cause in error.cause
    assert "\n" not in str(error)


@pytest.mark.parametrize(
    "start",
    [
        "<!-- image -->\n\n# Moss",
        '<p align="center"><img src="moss.png"></p>\n\n# Moss',
        "[![build](badge.svg)](ci)\n\n# Moss",
        "[1] Moss",
        "PAR1 in moss",
        f"# Moss\n\n![](data:image/png;base64,{'A' * 6_000_000})",
    ],
    ids=range(6),
)
def test_text_that_only_starts_like_another_format(start):
    assert read(f"{start}\n\n## Results\n\nMoss grows slowly.\n").sentences[-1].text == "Moss grows slowly."


@pytest.mark.parametrize("tag", ["sec", "italic", "p", "sup", "boxed-text"])
def test_the_deepest_nesting_that_parses_is_read(tag):
    (found,) = results(article(f"<p>{f'<{tag}>' * 250}Moss.{f'</{tag}>' * 250}</p>"))
    assert isinstance(found, Paper) or "nested" in found.cause


def test_a_truncated_file_is_never_a_paper():
    data = CLEAN.encode()
    for end in range(2, len(data)):
        (error,) = results(data[:end])
        assert "truncated" in error.cause, end


def test_mutations_never_raise():
    generator = random.Random(0)
    abstract = "<abstract><p><bold>Aim:</bold> Why. Methods: How.</p></abstract>"
    data = CLEAN.replace("</article-meta>", abstract + "</article-meta>").encode()
    for _ in range(1500):
        mutated = bytearray(data)
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(mutated))
            mutated[at : at + generator.randint(0, 4)] = generator.choices(b"<>&;[]().\0\xff \n/", k=2)
        found = results(bytes(mutated))
        assert found
        for item in found:
            assert isinstance(item, InputError) or all(s.text.isprintable() and s.text for s in item.sentences)


def test_any_mix_of_citations_and_brackets_leaves_clean_text():
    generator = random.Random(1)
    links = [f'<xref ref-type="bibr">{text}</xref>' for text in ("1", "[2]", "2010", "Ash, 2010", "(Oak 1999)", "")]
    pieces = [*links, f"<sup>{links[0]}</sup>", *"()[];,.– ", " ", " in ", " Ash ", " moss "]
    for _ in range(1500):
        chosen = generator.choices(pieces, k=12)
        texts = [s.text for s in read(article(f"<p>{''.join(chosen)}</p>")).sentences]
        assert all(text.isprintable() and text == " ".join(text.split()) for text in texts)
        assert " ".join(texts).count("moss") == chosen.count(" moss ")
