"""TEI, science-parse, Markdown and plain text."""

import json
import textwrap

import pytest

from tests.support.files import read_file

TITLE = "How quickly moss grows on café walls"
ABSTRACT = "We followed moss on forty walls for three years. It spreads twice as quickly in the shade."
INTRODUCTION = "Moss covers many of the older walls in the north{}. Nobody has said how quickly it spreads over them."
SITES = "We chose forty walls of brick or stone, and drew the outline of every patch on squared paper each spring."
RESULTS = "Patches in the shade grew by 4.2 mm a year{}. Those in the “full” sun grew by half as much."
CAPTION = "Figure 1: A wall in each of the three years."
THANKS = "We thank the owners of the walls for their patience with us."
REFERENCE = "[1] A. Ash. A survey of walls. Wall Letters, 2010."
PARTS = [
    ("1 Introduction", [INTRODUCTION.format(" [1]")]),
    ("2 Methods", []),
    ("2.1 Sites", [SITES]),
    ("3 Results", [RESULTS.format(" (Oak et al., 2012)"), CAPTION]),
    ("Acknowledgements", [THANKS]),
    ("References", [REFERENCE]),
]


def written(heading=str, paragraph=str, parts=(("Abstract", [ABSTRACT]), *PARTS)):
    return "\n\n".join(block for name, texts in parts for block in (heading(name), *map(paragraph, texts))) + "\n"


def tei(body, back=""):
    return (
        f'<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt><title>{TITLE}</title></titleStmt>'
        f"</fileDesc><profileDesc><abstract><div><p>{ABSTRACT}</p></div></abstract></profileDesc></teiHeader>\n"
        f"<text><body>{body}</body>\n<back>{back}</back></text></TEI>"
    )


LINK = ' <ref type="bibr">{}</ref>'
SCIENCE_PARSE = {
    "title": TITLE,
    "abstractText": ABSTRACT,
    "sections": [{"heading": heading, "text": "\n".join(texts)} for heading, texts in PARTS],
}
FORMATS = {
    "tei": tei(
        f'<div><head n="1">Introduction</head><p>{INTRODUCTION.format(LINK.format("[1]"))}</p></div>'
        f'<div><head n="2">Methods</head></div><div><head n="2.1">Sites</head><p><s>{SITES}</s></p></div>'
        f'<div><head n="3">Results</head><p>{RESULTS.format(LINK.format("(Oak et al., 2012)"))}</p></div>'
        f'<figure><figDesc>{CAPTION}</figDesc></figure><note place="foot">The walls were measured by hand.</note>',
        f'<div type="acknowledgement"><p>{THANKS}</p></div>',
    ),
    "science-parse": json.dumps(SCIENCE_PARSE, indent=1, ensure_ascii=False),
    "wrapped science-parse": json.dumps({"name": "a.pdf", "metadata": SCIENCE_PARSE}, ensure_ascii=False),
    "markdown at one level": f"## {TITLE}\n\nAlder Ash, Rowan Oak\n\n" + written("## {}".format),
    "pandoc": f"---\ntitle: '{TITLE}'\nabstract: |\n  {ABSTRACT}\n---\n\n"
    + written(lambda name: f"{'#' * (1 + name.count('.'))} {name} {{#s}}", parts=PARTS)
    .replace("north [1]", "*north* [@ash2010]")
    .replace("forty walls", "[forty walls](walls.csv)[^n]")
    .replace(CAPTION, "![A wall in each year.](wall.png)\n\n| Wall | Growth |\n|---|---|\n| A | 4 |\n\n[^n]: By hand."),
    "text": f"{TITLE}\n\nAlder Ash, Rowan Oak\n\n" + written(),
    "text without blank lines": f"{TITLE}\n" + written().replace("\n\n", "\n"),
    "wrapped text": f"{TITLE}\n\n" + written(paragraph=lambda text: textwrap.fill(text, 60)),
}
SAVED = {
    "clean": str.encode,
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


def outline(sections):
    return [(s.heading, s.kind, " ".join(sentence.text for sentence in s.sentences)) for s in sections]


def body_of(folder, text):
    (paper,) = read_file(folder, text)
    return outline(paper.body)


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", FORMATS)
def test_one_paper_reads_the_same_in_every_format(tmp_path, name, saved):
    (paper,) = read_file(tmp_path, SAVED[saved](FORMATS[name]), "Moss é.DAT")
    assert (paper.id, paper.title, paper.reference.replace("\n", " ")) == ("Moss é", TITLE, ABSTRACT)
    assert outline(paper.body) == [
        ("1 Introduction", "introduction", INTRODUCTION.format("")),
        ("2.1 Sites", "methods", SITES),
        ("3 Results", "results", RESULTS.format("")),
    ]


def test_methods_that_grobid_files_as_an_annex_are_read_and_appendices_are_not(tmp_path):
    body = f"<div><head>Results</head><p>{RESULTS.format('')}</p></div>"
    for heading, kinds in (("Methods", ["results", "methods"]), ("Proofs", ["results"])):
        annex = f'<div type="annex"><div><head>{heading}</head><p>{SITES}</p></div></div>'
        assert [kind for _, kind, _ in body_of(tmp_path, tei(body, annex))] == kinds


def test_headings_that_a_converter_fused_or_missed(tmp_path):
    introduction = f'<div><head n="1">Introduction</head><p>{ABSTRACT}</p></div>'
    fused = f'<div><head n="2">Model 2.1 Sites</head><p>{SITES}</p><p>A Appendix {THANKS}</p></div>'
    assert body_of(tmp_path, tei(introduction + fused))[1:] == [("2.1 Sites", "methods", SITES)]


def test_a_structured_abstract_is_told_from_the_sections_of_the_same_names(tmp_path):
    parts = [("Background", [INTRODUCTION.format("")]), ("Methods", [SITES]), ("Results", [RESULTS.format("")])]
    (paper,) = read_file(tmp_path, f"{TITLE}\n\n" + written(parts=[("Abstract", []), *parts, *parts]))
    assert outline(paper.abstract) == outline(paper.body)
    assert [kind for _, kind, _ in outline(paper.body)] == ["introduction", "methods", "results"]


def test_a_paragraph_that_a_caption_cut_in_two_is_whole_again(tmp_path):
    cut = SITES.replace("outline of", f"outline\n\n{CAPTION}\n\nof")
    assert body_of(tmp_path, f"# {TITLE}\n\n## Methods\n\n{cut}\n") == [("Methods", "methods", SITES)]


def test_a_hyphen_at_a_line_end_follows_the_papers_own_spelling(tmp_path):
    text = (
        "The slow-growing kinds were given a measurement in autumn,\nand all of the others had to wait for a measure-\n"
        "ment in the spring, by which time the slow-\ngrowing ones had hardly changed."
    )
    ((_, _, read),) = body_of(tmp_path, f"{TITLE}\n\nMethods\n\n{text}\n")
    assert read == text.replace("measure-\n", "measure").replace("-\n", "-").replace("\n", " ")


@pytest.mark.parametrize(
    "sentence",
    [
        "The patches grew by four millimetres (95% CI [2, 5]).",
        "We did two things: (1) we drew the patch, and (2) we weighed it.",
        "The walls were first visited late in the winter (March 2010).",
        "We took walls of ages [18, 65] and used layers of size [64, 128, 256] for them.",
        "The walls were in two sets (Cohort A, 2001) and in one city (Beijing, China, 2015).",
        "Values<LOD were set to zero and those>ULOQ were capped, at US$5 each (in 2010 US$).",
        "The same method was described in [4].",
        "Table 2 shows that the patches in the shade grew most.",
    ],
)
def test_what_only_looks_like_a_citation_or_a_caption_stays(tmp_path, sentence):
    assert body_of(tmp_path, f"# {TITLE}\n\n## Results\n\n{sentence}\n") == [("Results", "results", sentence)]


def test_text_with_no_title_or_headings_is_all_body(tmp_path):
    (paper,) = read_file(tmp_path, f"{SITES}\n\n{RESULTS.format('')}\n")
    assert (paper.title, paper.abstract) == ("", ())
    assert " ".join(sentence.text for sentence in paper.sentences) == f"{SITES} {RESULTS.format('')}"


def test_a_parse_that_found_nothing_says_so(tmp_path):
    assert read_file(tmp_path, '{"id": "empty"}') == [
        "set: science-parse found no title, abstract or body in this paper"
    ]


KEPT = "The patches on the northern side were the first to be drawn in every year, and we always began at the foot."
LEAD = f"# {TITLE}\n\n## Introduction\n\n{SITES} {SITES}\n\n## Methods\n\n{SITES}\n\n"
PLAIN_LEAD = LEAD.replace("## ", "").replace("# ", "")
WRAPPED = textwrap.fill(f"{SITES} {SITES} {SITES}", 60)
AT_RISK = {
    "after a labelled table": f"{LEAD}**Table 2**\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n{KEPT}",
    "after a labelled image": f"{LEAD}Figure 1:\n\n![](wall.png)\n\n{KEPT}",
    "after a table in text": f"{PLAIN_LEAD}Table 1\n\nWall\tN\tAge\nA\t10\t44\n\n{KEPT}",
    "after a stray label": tei(
        f"<div><head>Results</head><p>{SITES}</p></div><div><head>Figure 2</head><p>{KEPT}</p></div>"
    ),
    "after a wrapped caption": f"{TITLE}\nMethods\n{WRAPPED}\n{CAPTION[:-1]} of the study\n{textwrap.fill(KEPT, 60)}",
    "in what is no appendix": f"{LEAD}### Annex I countries\n\n{KEPT}",
    "after a supplement": f"{LEAD}### Supplementary methods\n\n{SITES}\n\n## Growth\n\n{KEPT}",
    "after a chapter's references": f"{LEAD}### References\n\n{REFERENCE}\n\n## Second chapter\n\n{KEPT}",
    "after a statement": f"{PLAIN_LEAD}Competing interests\n\n{THANKS}\n\nAnalysis\n\n{KEPT}\n\nDiscussion\n\n{SITES}",
    "before the word Abstract": f"# {TITLE}\n\n## Walls\n\n{KEPT}\n\nAbstract Expressionism is no help here.",
    "under a second abstract": tei(
        f"<div><head>Results</head><p>{SITES}</p></div><div><head>Abstract</head><p>{KEPT}</p></div>"
    ),
    "with years": LEAD + "".join(f"Group {name}, enrolled in 2019, was small. {KEPT}\n\n" for name in "ABC"),
    "after a pointer": f"{LEAD}Table 3 ANOVA results show the same. {KEPT}",
    "about proceedings": f"{LEAD}Proceedings of the Wall Society were searched. {KEPT}",
    "after emphasis": f"{PLAIN_LEAD}*Procedure.* {KEPT}",
    "opening a record": json.dumps({"abstract": ABSTRACT, "text": f"{KEPT} {SITES}\n\nBackground\n\n{SITES}"}),
}


@pytest.mark.parametrize("name", AT_RISK)
def test_prose_near_what_is_left_out_stays(tmp_path, name):
    assert KEPT in " ".join(text for _, _, text in body_of(tmp_path, AT_RISK[name]))


def test_short_numbered_items_stay(tmp_path):
    body = body_of(tmp_path, f"{PLAIN_LEAD}We took walls that had:\n1. Old mortar\n2. Some moss\n3. No ivy\n")
    assert all(item in body[-1][2] for item in ("Old mortar", "Some moss", "No ivy"))
