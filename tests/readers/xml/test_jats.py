import re

import pytest

from tests.support.articles import article, read, results, sec, sentences


def cited(text):
    """A paragraph in which {3} is a link to a reference."""
    return "<p>" + re.sub(r"\{(.*?)\}", r'<xref ref-type="bibr" rid="r">\1</xref>', text) + "</p>"


def parts(abstract):
    return [(s.heading, s.kind, [x.text for x in s.sentences]) for s in read(article(meta=abstract)).abstract]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ({"doi": "10.1/m", "pmc": "12"}, "PMC12"),
        ({"pmcid": "PMC12"}, "PMC12"),
        ({"pmcid-ver": "PMC12.2"}, "PMC12"),
        ({"publisher-id": "4", "doi": "10.1/m"}, "10.1/m"),
        ({}, "moss.v2"),
    ],
)
def test_id(ids, expected):
    meta = "".join(f'<article-id pub-id-type="{kind}">{value}</article-id>' for kind, value in ids.items())
    paper = read(article(meta=meta, pmcid=None))
    assert (paper.id, paper.title) == (expected, "On moss")


def test_sections_keep_their_order_parents_and_kind():
    body = "<p>Why moss.</p>" + sec("2. Methods", sec("Results of the pilot", "We tried."), "We went on.")
    body += sec("Results", sec("Growth", sec("In shade", "It grew."))) + sec("Discussion")
    assert [(s.parents, s.heading, s.kind) for s in read(article(body)).body] == [
        ((), "", "introduction"),
        (("2. Methods",), "Results of the pilot", "methods"),
        ((), "2. Methods", "methods"),
        (("Results", "Growth"), "In shade", "results"),
    ]


def test_a_wrapper_or_the_section_type_can_give_the_kind():
    body = sec("Main text", sec("Results", "It grew."))
    body += '<sec sec-type="materials|methods"><title>What we did</title><p>We dug.</p></sec>'
    assert [s.kind for s in read(article(body)).body] == ["results", "methods"]


def test_only_prose_is_read():
    figure = "<fig><label>1</label><caption><p>No.</p></caption></fig>"
    table = "<table-wrap><table><tr><td><p>No.</p></td></tr></table></table-wrap>"
    body = sec("Results", f"It grew.{figure}It spread<fn><p>No.</p></fn>.", table, "<disp-formula>No</disp-formula>")
    body += sec("Competing interests", "No.") + sec("Supporting Information", "No.") + sec("Funding", "No.")
    after = "<back><ref-list><p>No.</p></ref-list></back><sub-article><body><p>No.</p></body></sub-article>"
    assert [s.text for s in read(article(body, after=after)).sentences] == ["It grew.", "It spread."]


def test_lists_quotations_and_boxes_are_kept():
    items = "<list><list-item><label>a</label><p>• damp soil</p></list-item><list-item><p>shade</p></list-item></list>"
    box = "<boxed-text><caption><title>Box</title></caption><p>An aside.</p></boxed-text>"
    terms = "<def-list><def-item><term>Mat</term><def><p>a dense patch</p></def></def-item></def-list>"
    body = f"<p>It needs:{items}Nothing {box}else.</p><disp-quote><p>So green.</p></disp-quote>{terms}"
    expected = ["It needs:", "damp soil", "shade", "Nothing else.", "An aside.", "So green.", "Mat: a dense patch"]
    assert sentences(body) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It grows [{1}].", "It grows."),
        ("It grows [{1},{2}–{5}], slowly [{3}-6] too.", "It grows, slowly too."),
        ("It grows {[1]}, {[2]}–{[4]}.", "It grows."),
        ("It grows ({1}; {2}) fast.", "It grows fast."),
        ("It grows.<sup>{1},{2}</sup> It dies.", "It grows.|It dies."),
        ("It grows.{1}<sup>,</sup>{2}It dies.", "It grows.|It dies."),
        ("It grows.{<sup>1</sup>}<sup>–</sup>{<sup>3</sup>} It dies.", "It grows.|It dies."),
        ("It grows.<sup>3,4</sup> It dies.", "It grows.|It dies."),
        ("It grows,[{1}] then dies.[{2}]", "It grows, then dies."),
        ("We followed Ash et al. [{1}]. Rain fell.", "We followed Ash et al.|Rain fell."),
        ("Ash et al.<sup>{1}</sup> found moss.", "Ash et al. found moss."),
        ("It grows ({Ash et al., 2010}; {Oak &amp; Elm, 2011a}).", "It grows."),
        ("It grows (e.g., Ash et al., {2010}, {2012}; van Oak {2011}).", "It grows."),
        ("It grows (Figure 1; {Ash, 2010}).", "It grows (Figure 1)."),
        ("It grows (by 4%, {Ash, 2010}).", "It grows (by 4%)."),
        ("It grows (see [{3}]).", "It grows."),
        ("It grows ([{2}]; see also [{3}]).", "It grows."),
        ("It grows (in shade [{3}]).", "It grows (in shade)."),
        ("Ash et al. ({2010}) showed it.", "Ash et al. (2010) showed it."),
        ("{Ash et al. (2010)} showed it.", "Ash et al. (2010) showed it."),
        ("As {Ash, 2010} showed, it grows.", "As Ash, 2010 showed, it grows."),
        ("We dug as described in [{4}].", "We dug as described in [4]."),
        ("The median was 3 [2-5] (n = 4) [{1}].", "The median was 3 [2-5] (n = 4)."),
    ],
)
def test_citations(source, expected):
    assert sentences(cited(source)) == expected.split("|")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("CO<sub>2</sub> per m<sup>2</sup> of <italic>B. argenteum</italic>", "CO2 per m2 of B. argenteum"),
        ("About 10<sup>5</sup> spores", "About 10^5 spores"),
        ('See <xref ref-type="fig" rid="f">Fig. 2</xref>\n .', "See Fig. 2."),
        ("So<disp-formula><tex-math>\\frac ab</tex-math></disp-formula>holds.", "So [formula] holds."),
        (
            "Let <inline-formula><alternatives><tex-math>\\usepackage{x}</tex-math>"
            "<mml:math><mml:msup><mml:mi>r</mml:mi><mml:mn>2</mml:mn></mml:msup></mml:math>"
            "</alternatives></inline-formula> vary.",
            "Let r^2 vary.",
        ),
        ("<inline-formula><tex-math>\\x\\begin{document}$$k$$\\end{document}</tex-math></inline-formula>", "k"),
        ("mo<!-- note -->ss<?page 2?> in Bo\u0308\u00adle", "moss in Böle"),
    ],
)
def test_inline_markup(source, expected):
    assert sentences(f"<p>{source}</p>") == [expected]


def test_the_main_abstract_need_not_come_first():
    meta = '<abstract abstract-type="teaser"><p>No.</p></abstract>'
    meta += "<abstract><title>Author summary</title><p>No.</p></abstract>"
    meta += f"<abstract>{sec('Aim:', 'Why.')}{sec('Electronic supplementary material', 'No.')}</abstract>"
    assert parts(meta) == [("Aim", "introduction", ["Why."])]


@pytest.mark.parametrize(
    "abstract",
    [
        sec("Background", "Moss is small.") + sec("Methods", "We dug.") + sec("Results", "It grew."),
        "<p>Background: Moss is small. Methods: We dug. Results: It grew.</p>",
        "<p><bold>Background</bold> Moss is small.</p><p><bold>Methods:</bold> We dug.</p><p>Results. It grew.</p>",
        "<p><italic>Background</italic>. Moss is small. <italic>Methods</italic>. We dug.<bold>Results</bold>"
        "It grew.</p>",
        "<title>Background</title><p>Moss is small.</p><p>Methods: We dug.</p><p>Results: It grew.</p>",
        sec("Abstract", sec("Background", "Moss is small.", sec("Methods", "We dug. Results: It grew."))),
    ],
)
def test_labels_become_headings(abstract):
    assert parts(f"<abstract>{abstract}</abstract>") == [
        ("Background", "introduction", ["Moss is small."]),
        ("Methods", "methods", ["We dug."]),
        ("Results", "results", ["It grew."]),
    ]


def test_prose_is_not_taken_for_a_label():
    text = "<bold>Results</bold> were mixed. Two methods were used: digging and <italic>design</italic>."
    expected = ["Results were mixed.", "Two methods were used: digging and design."]
    assert parts(f"<abstract><p>{text}</p></abstract>") == [("", "other", expected)]


def test_missing_parts_are_empty():
    paper = read(article(body=""))
    assert (paper.abstract, paper.body) == ((), ())


def test_every_record_of_a_set_is_accounted_for():
    found = results(f"<set>{article(pmcid=None)}<article/>{article()}<error>Not served</error></set>")
    assert [getattr(item, "id", None) for item in found] == ["moss.v2-1", None, "PMC7", None]
    assert "article 2" in found[1].cause
    assert "Not served" in found[3].cause
