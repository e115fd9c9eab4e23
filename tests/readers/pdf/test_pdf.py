import random
from pathlib import Path

import pytest

from raysum.readers.pdf import pages as loading
from tests.readers.test_mutations import check, mutated
from tests.support.files import read_file
from tests.support.printed import LOCK, PICTURE, Column, line, pdf

TITLE = "How quickly moss grows on northern walls"
ABSTRACT = (
    "We followed moss on forty walls for three years, and found that it spreads twice as quickly in the shade as it "
    "does in the sun. Damp mortar explains most of the difference between the walls."
)
FILLER = "Each wall was drawn on squared paper by two of us, who then compared the drawings and agreed on the outline."
OPENING = "Moss covers many of the older walls in the north of the country"
BEFORE_BREAK = "The patches that lay in the shade of a tree or a house for most of the day grew outwards by about"
AFTER_BREAK = "four millimetres in each year of the study."
METHODS = (
    "Our first visit to every wall was in the spring, and each later measure-\nment was made in the same week of the "
    "year. The slow-growing kinds\nwere given a second measurement in autumn, since such slow-\ngrowing patches are "
    "easily missed by anyone who is walking past them."
)


def paper_pages(columns):
    letters = 118 if columns == 1 else 56
    front = Column(60, 90, 118).text(TITLE, 18, "bold").text("Alder Ash and Rowan Oak", 11)
    front.heading("Abstract").text(ABSTRACT, 9)
    if columns == 1:
        parts = [Column(60, y, letters) for y in (240, 440, 90, 330)]
    else:
        parts = [Column(x, y, letters) for y in (240, 90) for x in (60, 320)]
    parts[0].heading("1 Introduction").text(f"{OPENING} [1]. {FILLER} {FILLER}").text(f"{FILLER} {FILLER}")
    parts[1].heading("2 Methods").text(FILLER).heading("2.1 Visits", 10)
    parts[1].text((METHODS if columns == 1 else METHODS.replace("kinds\n", "kinds ")).replace("fi", "ﬁ"))
    parts[1].heading("3 Results").text(f"{FILLER} {BEFORE_BREAK}")
    parts[2].text("Figure 1: A wall that was photographed in each of the three years of the study.", 8)
    parts[2].text(f"{AFTER_BREAK} {FILLER} {FILLER}")
    parts[3].heading("4 Conclusion").text(f"Shade matters more than stone does [2, 3]. {FILLER}")
    parts[3].heading("Acknowledgements").text("We thank the owners of the walls for letting us into their gardens.")
    parts[3].heading("References").text("[1] A. Ash. A survey of the walls of the north. Wall Letters, 2010.", 9)
    drawn = [front.drawn + parts[0].drawn + parts[1].drawn, parts[2].drawn + parts[3].drawn]
    return [
        [line("Wall Letters 12 (2020), doi:10.1234/moss.5", 60, 40, 8), *page, line(str(number), 300, 760, 9)]
        for number, page in enumerate(drawn, 1)
    ]


def text_of(sections):
    return " ".join(sentence.text for section in sections for sentence in section.sentences)


@pytest.mark.parametrize(("columns", "shuffled"), [(1, False), (2, False), (2, True)])
def test_a_printed_paper_gives_its_prose_in_order_and_nothing_else(tmp_path, columns, shuffled):
    pages = paper_pages(columns)
    for page in pages if shuffled else ():
        random.Random(0).shuffle(page)
    (paper,) = read_file(tmp_path, pdf(pages))
    assert (paper.id, paper.title, text_of(paper.abstract)) == ("10.1234/moss.5", TITLE, ABSTRACT)
    methods = METHODS.replace("measure-\n", "measure").replace("-\n", "-").replace("\n", " ")
    assert [(section.heading, section.kind, text_of([section])) for section in paper.body] == [
        ("1 Introduction", "introduction", " ".join([f"{OPENING}.", *[FILLER] * 4])),
        ("2 Methods", "methods", FILLER),
        ("2.1 Visits", "methods", methods),
        ("3 Results", "results", f"{FILLER} {BEFORE_BREAK} {AFTER_BREAK} {FILLER} {FILLER}"),
        ("4 Conclusion", "conclusion", f"Shade matters more than stone does. {FILLER}"),
    ]


def test_a_subheading_right_below_its_heading(tmp_path):
    page = Column(60, 90, 118).text(TITLE, 18, "bold").heading("Methods", font="roman").text(f"{FILLER} {FILLER}")
    page.drawn += [line("Results", 60, page.y + 10, 12), line("Growth in the shade", 60, page.y + 26, 12, "italic")]
    (paper,) = read_file(tmp_path, pdf([page.drawn + Column(60, page.y + 46, 118).text(f"{FILLER} {FILLER}").drawn]))
    assert [(section.heading, section.kind) for section in paper.body][1:] == [("Growth in the shade", "results")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pdf([[PICTURE], [PICTURE, line("Downloaded from the library", 60, 40)]]), "a scanned PDF"),
        (pdf(paper_pages(1), LOCK), "a locked PDF"),
        (pdf(paper_pages(1))[:900], "damaged or truncated"),
        (pdf([[]]), "no text"),
        (pdf([Column(60, 90, 100).text("Wkh prvv jurzv rq wkh zdoov. " * 40).drawn]), "garbled"),
        (pdf([[]] * (loading.MOST_PAGES + 1)), "limit of 1,000 pages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(tmp_path, data, cause):
    (error,) = read_file(tmp_path, data)
    assert cause in error


def test_a_scanned_page_is_named_and_the_rest_is_read(tmp_path):
    first, second = paper_pages(1)
    paper, error = read_file(tmp_path, pdf([first, [PICTURE], second]))
    assert (paper.body[-1].kind, "page 2 is scanned" in error) == ("conclusion", True)


@pytest.mark.slow
def test_mutated_and_truncated_files(tmp_path):
    generator, data = random.Random(0), pdf(paper_pages(2))
    for _ in range(8):
        check(read_file(tmp_path, mutated(mutated(data, generator), generator)))
        check(read_file(tmp_path, data[: generator.randrange(len(data))]))


@pytest.mark.slow
def test_words_anywhere_in_any_type_never_trip_the_reader(tmp_path):
    generator = random.Random(0)
    texts = ["Abstract", "1 Introduction", "References", "Figure 1:", "Methods.", "x = y", "•", "[1]", "-", "2.1"]

    def anything():
        text = generator.choice([*texts, FILLER[: generator.randint(1, 110)], FILLER, FILLER])
        place = generator.choice([60, 320, generator.uniform(0, 600)]), generator.randrange(0, 792, 12)
        return line(text, *place, generator.choice([10, 10, 10, 6, 12, 30]), generator.choice(["roman", "bold"]))

    for _ in range(12):
        check(read_file(tmp_path, pdf([[anything() for _ in range(generator.randint(1, 80))] for _ in range(3)])))


def test_the_manual_states_the_limits():
    manual = (Path(__file__).parents[3] / "docs/pdf.md").read_text().partition("## Limits")[2]
    for value in (loading.MOST_PAGES, loading.MOST_CHARACTERS, loading.MOST_SECONDS, loading.MOST_MEMORY >> 20):
        assert f"| {value:,}" in manual
