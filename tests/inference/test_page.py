import io
from dataclasses import replace

from lxml import html

from raysum import Paper, Section, Sentence, Summarizer, Summary, SummarySentence
from raysum.inference.page import write_page
from tests.support.papers import make_paper

MARKUP = '</title></p><script>alert("&amp;")</script><img src=x> {{ 7 * 7 }}'


def page(pairs):
    file = io.BytesIO()
    assert write_page(pairs, file) == len(pairs)
    return html.fromstring(file.getvalue())


def summarized(paper):
    return paper, Summarizer.load("lexrank").summarize(paper, sentences=3)


def test_each_link_leads_to_its_paper_or_its_highlighted_sentence():
    pairs = [summarized(replace(make_paper(number), id="one id")) for number in (1, 2)]
    root = page(pairs)
    for link, (paper, summary) in zip(root.xpath("//nav//a"), pairs, strict=True):
        (article,) = root.xpath("//*[@id=$id]", id=link.get("href")[1:])
        assert link.text == article.findtext("h1") == paper.title
        picks = article.xpath(".//section[@class='summary']//a")
        marks = [mark for pick in picks for mark in root.xpath("//*[@id=$id]", id=pick.get("href")[1:])]
        assert marks == article.xpath(".//mark")
        assert [mark.text for mark in marks] == [pick.text for pick in picks] == summary.text.splitlines()
        shown = " ".join(article.xpath("string(.//section[@class='paper'])").split())
        assert all(" ".join(s.text for s in section.sentences) in shown for section in paper.body)


def test_markup_stays_text_and_the_page_loads_nothing():
    section = Section(MARKUP, "other", (Sentence(MARKUP),), parents=(MARKUP,))
    paper, summary = summarized(Paper(MARKUP, MARKUP, (section,), (section,)))
    for copies in (1, 2):
        root = page([(paper, replace(summary, notes=(MARKUP,)))] * copies)
        assert not root.xpath("//script | //img | //link | //*[@src] | //a[not(starts-with(@href, '#'))]")
        assert root.xpath("string(//article[1])").count(MARKUP) == 10


def test_a_generated_summary_has_its_warnings_and_no_highlights():
    sentence = SummarySentence("We saw 99 \x1b\udc80 walls.", "Results", "results")
    root = page([(make_paper(1), Summary("a", "", (sentence,), unsupported_numbers=("99",)))])
    assert not root.xpath("//mark | //nav")
    assert root.xpath("//section[@class='summary']/p/text()") == [
        "We saw 99 \ufffd\ufffd walls.",
        "These numbers are not in the paper: 99",
    ]


def test_a_heading_is_shown_once_above_its_subsections():
    body = tuple(Section(name, "methods", (Sentence("It grew."),), ("Methods",)) for name in ("Sites", "Visits"))
    root = page([summarized(Paper("a", "", (), body))])
    assert root.xpath("//section[@class='paper']/*[self::h3 or self::h4]/text()") == ["Methods", "Sites", "Visits"]
