import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from raysum.text import word_ids
from raysum.text.rouge import stems
from raysum.text.word_ids import END, stem_ids

# Around the lengths at which a word spills into the second half of its key, and out of it.
WORDS = ["Cells", "cell", "dying", "die", "İs", "\u212am", "ÿ", "\0", "\ud800", "x-ray", "0.05", " ", "\n"]
WORDS += ["abcdefghijklmnopqr"[:length] + end for length in (7, 8, 15, 16, 17) for end in ("", "s", "x")]
TEXTS = st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=8).map(" ".join)


def assert_numbers_the_stems(texts):
    tokens = [token for text in texts for token in (*stems(text), "")]
    pairs = set(zip(tokens, stem_ids(texts).tolist(), strict=True))
    assert ("", END) in pairs
    assert len(pairs) == len(set(tokens)) == len({id for _, id in pairs})


@settings(max_examples=300)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_ids_are_equal_where_stems_are(texts):
    assert_numbers_the_stems(texts)


def test_every_character_is_read_as_rouge_reads_it():
    assert_numbers_the_stems([" ".join(f"a{chr(code)}b" for code in range(128, min(sys.maxunicode, 0x3000)))])


def test_words_that_share_a_slot_and_a_full_cache_change_nothing(monkeypatch):
    monkeypatch.setattr(word_ids, "_SLOT_BITS", 2)
    monkeypatch.setattr(word_ids, "_MOST_STEMS", 70)
    monkeypatch.setattr(word_ids, "_CACHE", word_ids._StemCache())
    for start in range(0, 200, 10):
        assert_numbers_the_stems([" ".join(f"w{n}ord w{n}ords" for n in range(start, start + 30))] * 2)
