"""Generated papers in which the sentences that belong in the summary can be learned."""

import random
from xml.sax.saxutils import escape

from raysum.paper import Paper, Section, Sentence

WORDS = [
    first + second for first in ("ba", "ko", "mi", "ru", "te", "zo") for second in ("lan", "mek", "pod", "rig", "tuv")
]
MARKER = "crucially"
PARTS = {"Introduction": "introduction", "Methods": "methods", "Results": "results", "Conclusion": "conclusion"}


def sentence(rng, marked=False):
    words = [MARKER] * marked + rng.choices(WORDS, k=rng.randint(6, 12))
    return " ".join(words).capitalize() + "."


def make_paper(number, per_section=None):
    """The abstract repeats one sentence of each section, and those start with MARKER."""
    rng = random.Random(number)
    abstract, body = [], []
    for heading, kind in PARTS.items():
        texts = [sentence(rng) for _ in range(per_section or rng.randint(1, 7))]
        key = sentence(rng, marked=True)
        texts.insert(rng.randint(0, len(texts)), key)
        abstract.append(Section(heading, kind, (Sentence(key),)))
        body.append(Section(heading, kind, tuple(map(Sentence, texts))))
    return Paper(f"PMC{number}", f"Study {number}", tuple(abstract), tuple(body))


def paper_of(*texts, abstract=""):
    summary = (Section("", "other", (Sentence(abstract),)),) if abstract else ()
    return Paper("p", "Title", summary, (Section("Text", "other", tuple(map(Sentence, texts))),))


def to_jats(paper):
    def sections(parts):
        return "".join(
            f"<sec><title>{escape(part.heading)}</title><p>{escape(' '.join(s.text for s in part.sentences))}</p></sec>"
            for part in parts
        )

    abstract = f"<abstract>{sections(paper.abstract)}</abstract>" if paper.abstract else ""
    return (
        f'<article><front><article-meta><article-id pub-id-type="pmc">{paper.id}</article-id><title-group>'
        f"<article-title>{escape(paper.title)}</article-title></title-group>{abstract}</article-meta></front>"
        f"<body>{sections(paper.body)}</body></article>"
    )


def write_articles(folder, numbers):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        (folder / f"PMC{number}.xml").write_text(to_jats(make_paper(number)))
    return folder


def write_splits(folder, train=24, val=6, test=6):
    """Folders named train, val and test under `folder`."""
    for split, first, count in (("train", 1000, train), ("val", 2000, val), ("test", 3000, test)):
        write_articles(folder / split, range(first, first + count))
    return folder
