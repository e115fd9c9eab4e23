"""Count the paragraphs of JATS bodies that raysum doesn't give back.

    python benchmarks/jats_paragraphs.py INPUT...

An INPUT is an XML file, a folder of them or a tar archive, with one article a file. The count shares nothing with the
reader: another parser finds each <p> below <body>, and its letters are looked for, in order, in the sentences that
raysum returns. Exits 1 if a paragraph is missing that is neither in a float nor under a heading of back matter.
"""

import argparse
import re
import sys
import tarfile
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from raysum.paper import Paper
from raysum.readers.document import Document
from raysum.readers.registry import parse

FLOATS = {
    "table-wrap": "table",
    "table": "table",
    "array": "table",
    "fig": "figure",
    "fig-group": "figure",
    "graphic": "figure",
    "media": "supplementary file",
    "supplementary-material": "supplementary file",
    "fn": "footnote",
    "ack": "acknowledgements",
    "glossary": "abbreviations",
    "ref-list": "references",
    "mixed-citation": "references",
}
BACK_MATTER = {
    "supplementary material": r"supplementa|supporting information|multilingual abstract"
    r"|additional (file|material|data|information)",
    "acknowledgements": r"acknowledg",
    "contributions": r"contribut|authors?\W*s? (information|details)",
    "competing interests": r"interests?\b|disclos|disclaim|^declarations?$",
    "pre-publication history": r"pre-publication",
    "abbreviations": r"abbreviation",
    "funding": r"funding|financial support|^grants",
    "consent to publish": r"consent (to|for) publi",
    "data availability": r"availability of|data (availability|sharing)",
    "notes, keywords and licence": r"^(end|foot)notes?$|publisher.s note|open access|key ?words",
    "references": r"^references$|^bibliography$",
}
# What the reader may rewrite or leave out within a paragraph. The text on either side has to be there.
INLINE = {"xref", "sup", "inline-formula", "disp-formula", "math", "label", "inline-graphic", "alternatives"}
# Words that go with a citation: "(see also Ash et al., 2010)", "[1] and [2]".
ASIDE = re.compile(r"[(\[][^()\[\]]*\0[^()\[\]]*[)\]]|\0 and \0")
READ, LOST = "read", "LOST"


def files(inputs: list[Path]) -> Iterator[tuple[str, bytes]]:
    for given in inputs:
        for path in sorted(given.rglob("*")) if given.is_dir() else [given]:
            if path.is_file() and tarfile.is_tarfile(path):
                with tarfile.open(path) as archive:
                    yield from ((m.name, file.read()) for m in archive if (file := archive.extractfile(m)))
            elif path.is_file():
                yield str(path), path.read_bytes()


def letters(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", unicodedata.normalize("NFC", text))


def tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def own_text(element: Element) -> str:
    """A paragraph's text, with a NUL for whatever is inline markup of that kind, a float, a title or a paragraph."""
    text = element.text or ""
    for child in element:
        apart = tag(child) in {*INLINE, *FLOATS, "p", "list", "def-list", "boxed-text", "title"}
        # A link with no text is read as its address.
        apart |= tag(child) in ("ext-link", "uri") and not child.text
        text += ("\0" if apart else own_text(child)) + (child.tail or "")
    return text


def paragraphs(
    element: Element, within: str | None = None, headings: tuple[str, ...] = ()
) -> Iterator[tuple[str, str | None, tuple[str, ...]]]:
    """Each paragraph's text, the float that holds it if one does, and the headings above it."""
    for child in element:
        title = child.find("{*}title") if tag(child) == "sec" else None
        below = headings if title is None else (*headings, "".join(title.itertext()).strip())
        if tag(child) == "p":
            yield own_text(child), within, headings
        yield from paragraphs(child, within or FLOATS.get(tag(child)), below)


def is_in(text: str, body: str) -> bool:
    position = 0
    for piece in map(letters, ASIDE.sub("\0", ASIDE.sub("\0", text)).split("\0")):
        position = body.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


def fate(text: str, within: str | None, headings: tuple[str, ...], body: str) -> str:
    if within:
        return f"left out: {within}"
    if not letters(text):
        return "no words outside its floats, lists, formulas or links"
    if is_in(text, body):
        return READ
    if re.fullmatch(r"\s*doi:\s*10\.\S+\s*", text, re.IGNORECASE):
        return "left out: a DOI alone"
    for heading in headings:
        for kind, pattern in BACK_MATTER.items():
            if re.search(pattern, heading, re.IGNORECASE):
                return f"left out: {kind}"
    return LOST


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--headings", action="store_true", help="list the headings of the back matter left out")
    options = parser.parse_args()
    fates: Counter[str] = Counter()
    left_out: Counter[str] = Counter()
    articles = 0
    for name, data in files(options.inputs):
        articles += 1
        read = [paper for paper in parse(Document(name, data)) if isinstance(paper, Paper)]
        body = letters("".join(sentence.text for paper in read for sentence in paper.sentences))
        root = ElementTree.fromstring(data)
        article = root if tag(root) == "article" else root.find(".//{*}article")
        for part in [] if article is None else article.findall("{*}body"):
            for text, within, headings in paragraphs(part):
                fates[outcome := fate(text, within, headings, body)] += 1
                if outcome == LOST:
                    print(f"{name}: {' > '.join(headings)}: {' '.join(text.replace(chr(0), '…').split())[:200]}")
                elif outcome.startswith("left out") and not within:
                    left_out[" > ".join(headings).lower()] += 1
    for heading, count in left_out.most_common() if options.headings else ():
        print(f"{count:8,}  under {heading}")
    print(f"{fates.total():8,}  paragraphs in {articles:,} articles")
    for outcome, count in sorted({LOST: 0, **fates}.items(), key=lambda row: -row[1]):
        print(f"{count:8,}  {outcome}")
    return 1 if fates[LOST] else 0


if __name__ == "__main__":
    sys.exit(main())
