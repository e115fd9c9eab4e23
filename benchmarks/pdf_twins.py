"""How much of a paper's body the PDF reader recovers, against the same paper as JATS or TEI.

    python benchmarks/pdf_twins.py paper.pdf paper.xml [other.pdf other.xml ...] [--show]

Words are runs of letters and digits in the body's sentences, in lower case; headings don't count. The words recovered
in order are the longest common subsequence of the two bodies. The PDF's other words are extra. Both are given as shares
of the twin's words. Exits 1 if a pair has less than 95% recovered or more than 5% extra.
"""

import argparse
import re
import sys
import unicodedata
from difflib import SequenceMatcher
from pathlib import Path

from raysum.paper import Paper
from raysum.readers.document import Document
from raysum.readers.registry import parse

LEAST_RECOVERED, MOST_EXTRA = 0.95, 0.05


def body_words(path: Path) -> list[str]:
    results = list(parse(Document(str(path), path.read_bytes())))
    if not isinstance(results[0], Paper):
        sys.exit(str(results[0]))
    text = " ".join(sentence.text for sentence in results[0].sentences)
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())


def common_length(one: list[str], other: list[str]) -> int:
    """Of the longest common subsequence, with a row of the usual table held in the bits of one integer."""
    places: dict[str, int] = {}
    for index, word in enumerate(one):
        places[word] = places.get(word, 0) | 1 << index
    row = full = (1 << len(one)) - 1
    for word in other:
        matched = row & places.get(word, 0)
        row = ((row + matched) | (row - matched)) & full
    return len(one) - row.bit_count()


def show_differences(twin: list[str], found: list[str]) -> None:
    for change, a, b, c, d in SequenceMatcher(None, twin, found, autojunk=False).get_opcodes():
        if change != "equal":
            print(f"  after {' '.join(twin[max(a - 3, 0) : a])!r}: -{' '.join(twin[a:b])!r} +{' '.join(found[c:d])!r}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PDF TWIN")
    parser.add_argument("--show", action="store_true", help="print the words that differ")
    arguments = parser.parse_args()
    if len(arguments.paths) % 2:
        parser.error("give each PDF with its twin")
    passed = True
    print("| PDF | Twin's words | Recovered in order | Extra |\n|---|---|---|---|")
    for pdf, xml in zip(arguments.paths[::2], arguments.paths[1::2], strict=True):
        found, twin = body_words(pdf), body_words(xml)
        if not twin:
            sys.exit(f"{xml}: no body to compare with")
        common = common_length(twin, found)
        recovered, extra = common / len(twin), (len(found) - common) / len(twin)
        passed &= recovered >= LEAST_RECOVERED and extra <= MOST_EXTRA
        print(f"| {pdf.name} | {len(twin):,} | {recovered:.1%} | {extra:.1%} |")
        if arguments.show:
            show_differences(twin, found)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
