"""How much is read at most. Each limit lies far above real papers and dumps, and the manual lists them."""

from raysum.errors import Unreadable
from raysum.paper import Paper

MAX_DOCUMENT_BYTES = 256 << 20
"""One file or member that has to be held whole. Record files are streamed, so they may be of any size."""
MAX_RECORD_BYTES = 32 << 20
MAX_TEXT_CHARACTERS = 5_000_000
MAX_XML_TAGS = 5_000_000

MAX_NESTING = 6
# A file may unpack to the first, plus the second times its own size. Collections of papers shrink 3 to 30 times.
FREE_UNPACKED_BYTES = 512 << 20
MAX_UNPACKED_RATIO = 200

MAX_SENTENCES = 20_000
MAX_SENTENCE_CHARACTERS = 100_000


def too_large(limit: int, what: str) -> Unreadable:
    return Unreadable(f"larger than the limit of {limit >> 20} MB for {what}")


def check_text(length: int) -> None:
    if length > MAX_TEXT_CHARACTERS:
        raise Unreadable(f"longer than the limit of {MAX_TEXT_CHARACTERS:,} characters for the text of one paper")


def check_paper(paper: Paper) -> None:
    lengths = [len(sentence.text) for section in (*paper.abstract, *paper.body) for sentence in section.sentences]
    if len(lengths) > MAX_SENTENCES:
        raise Unreadable(f"{paper.id} has {len(lengths):,} sentences, more than the limit of {MAX_SENTENCES:,}")
    if (longest := max(lengths, default=0)) > MAX_SENTENCE_CHARACTERS:
        raise Unreadable(
            f"{paper.id} has a sentence of {longest:,} characters, more than the limit of {MAX_SENTENCE_CHARACTERS:,}"
        )
