import json
import statistics
import tarfile
from collections import Counter
from dataclasses import replace

import pytest

from raysum import UsageError
from raysum.config.prepare import Columns, PrepareSettings
from raysum.corpus.recipes import count_tokens
from raysum.corpus.splitting import split_by_hash
from raysum.corpus.staging import inputs_key
from raysum.corpus.store import SPLITS
from raysum.inference.render import statistics_table
from raysum.paper import Section, Sentence
from raysum.text.oracle import with_oracle_labels
from tests.support.papers import make_paper, to_jats, write_articles
from tests.support.pipeline import build_corpus


def section(heading, *texts):
    return Section(heading, "other", tuple(map(Sentence, texts)))


def own_words(number, **changes):
    """A paper whose abstract isn't in its body."""
    return replace(make_paper(number, 12), **{"abstract": make_paper(number + 500).abstract, **changes})


def write(folder, *papers):
    folder.mkdir(parents=True, exist_ok=True)
    for paper in papers:
        (folder / f"{paper.id}.xml").write_text(to_jats(paper))
    return folder


def splits(corpus):
    return {paper.id: split for split in SPLITS for paper in corpus.papers(split)}


def causes(notes):
    return {note["id"]: note["cause"] for note in notes}


def test_no_recipe_gives_what_the_first_release_gave(tmp_path):
    corpus = build_corpus([write_articles(tmp_path / "in", range(1, 31))], tmp_path / "out")
    assert corpus.fingerprint == "8d5fa254df2f87ef"
    assert inputs_key([], corpus_settings := PrepareSettings(), {}) == "224e1a60b2e08030"
    assert inputs_key([], corpus_settings, {"PMC1": "val"}) != inputs_key([], corpus_settings, {"PMC1": "test"})


def test_tokens_are_counted_alike_in_prose_and_in_tokenized_text():
    assert count_tokens("It rose (p<0.05), @xmath1.") == count_tokens("it rose ( p < 0.05 ) , @xmath1 .") == 10


@pytest.mark.parametrize(("recipe", "cap"), [("arxiv-long", 15), ("pubmed-long", 25)])
def test_the_long_sets_keep_abstracts_of_350_tokens(recipe, cap, tmp_path):
    long = make_paper(1, 12)
    long = replace(long, abstract=(section("", *(s.text for s in long.sentences)),))
    edge, short = (own_words(n, abstract=(section("", "Word " * n + "ends."),)) for n in (348, 347))
    corpus = build_corpus([write(tmp_path / "train", long, edge, short)], tmp_path / "out", recipe=recipe)
    assert causes(corpus.rejects()) == {"PMC347": "the abstract is under 350 tokens: it has 349"}
    first, _ = papers = list(corpus.papers("train"))
    assert first.body == with_oracle_labels(long, cap, "spread").body
    assert sum(sentence.oracle for sentence in first.sentences) == cap
    tokens = [count_tokens(paper.reference) for paper in papers]
    expected = {"count": 2, "mean": statistics.mean(tokens), "std": statistics.pstdev(tokens)}
    assert corpus.manifest["statistics"]["summary tokens"] == {"train": expected, "all": expected}


def test_an_option_overrides_the_recipes_default():
    settings = PrepareSettings(recipe="longsumm", oracle="rouge")
    assert (settings.oracle, settings.oracle_sentences, settings.val_share) == ("rouge", 30, 0.2)


def test_pmc_sa_keeps_structured_abstracts_and_counts_their_pairs(tmp_path):
    body = (section("Introduction", "One two three four."), section("Methods", "One two three four five six."))
    one = own_words(1, body=body, abstract=(section("Introduction", "One two."), section("Methods", "One.")))
    two = own_words(2, body=body, abstract=(section("Background", "One two."), section("Methods", "One two three.")))
    flat = own_words(
        3, abstract=(section("", "One."), section("Trial registration", "Two."), section("Funding", "No."))
    )
    corpus = build_corpus([write(tmp_path / "train", one, two, flat)], tmp_path / "out", recipe="pmc-sa")
    assert causes(corpus.rejects()) == {"PMC3": "the abstract isn't structured"}
    table = statistics_table(corpus.counts, corpus.manifest["statistics"])
    rows = {cells[1].strip(): cells[-2].strip() for cells in (line.split("|") for line in table.splitlines())}
    assert rows["papers"] == "2"
    assert rows["introduction source words"] == "4.0 ± 0.0 (1)"
    assert rows["methods summary words"] == "2.0 ± 1.0"
    assert rows["flat example source words"] == "8.0 ± 2.0"
    assert rows["SUSIE example summary words"] == "2.0 ± 0.8 (3)"


def test_id_lists_decide_the_split(tmp_path):
    write(tmp_path / "in", own_words(1), own_words(2))
    write(tmp_path / "in/train", own_words(3))
    listed = {"PMC2": "val", "PMC3": "test", "PMC4": "test"}
    corpus = build_corpus([tmp_path / "in"], tmp_path / "out", listed, val_share=0, test_share=0)
    assert splits(corpus) == {"PMC1": "train", "PMC2": "val", "PMC3": "test"}
    assert causes(corpus.warnings()) == {"PMC4": "a listed id is not in the corpus"}


def test_one_paper_in_two_splits_is_noticed_under_any_id(tmp_path):
    title = "Aspirin after stroke: a randomised trial"
    originals = [
        own_words(1),
        own_words(2),
        own_words(3, abstract=make_paper(9).body),
        own_words(4, title=title),
        own_words(5, title="Editorial"),
    ]
    write(tmp_path / "test", *originals, own_words(16, body=originals[4].body))
    write(
        tmp_path / "train",
        originals[0],
        own_words(12, body=(*originals[1].body, section("Appendix 1", "One more sentence was added to this copy."))),
        own_words(13, abstract=originals[2].abstract),
        own_words(14, title=title.upper() + "."),
        own_words(15, title="Editorial"),
    )
    corpus = build_corpus([tmp_path / "test", tmp_path / "train"], tmp_path / "out")
    twice = "one paper in two splits, under different ids: this one in train, PMC{} in test"
    assert causes(corpus.warnings()) == {
        "PMC1": "one id in two splits, and kept in one: in test",
        **{f"PMC1{number}": twice.format(number) for number in (2, 3, 4)},
    }


def test_a_repeated_abstract_and_another_language_are_warned_about(tmp_path):
    def english(*texts):
        return section("Text", *(f"The {text.lower()}" for text in texts))

    texts = [sentence.text for sentence in make_paper(1, 4).sentences]
    repeated = own_words(1, abstract=(english(*texts[:3]),), body=(english(*texts),))
    partly = own_words(2, abstract=(english(*texts[:4]),), body=(english(*texts[2:]),))
    russian = own_words(3, body=(section("", "Пациенты получали препарат два раза в день в течение месяца."),))
    corpus = build_corpus([write(tmp_path / "train", repeated, partly, russian)], tmp_path / "out")
    assert corpus.counts["train"] == 3
    assert {id: cause.partition(":")[0] for id, cause in causes(corpus.warnings()).items()} == {
        "PMC1": "the abstract is repeated in the body",
        "PMC3": "the text may not be English",
    }


def test_columns_reach_the_reader(tmp_path):
    records = [{"key": f"k{n}", "full": f"Cells grew for {n} days.", "gist": "Cells grew."} for n in (1, 2)]
    (tmp_path / "val.jsonl").write_text("\n".join(map(json.dumps, records)))
    columns = Columns(text="full", summary="gist", id="key")
    corpus = build_corpus([tmp_path / "val.jsonl"], tmp_path / "out", columns=columns)
    assert [(paper.id, paper.reference) for paper in corpus.papers("val")] == [(f"k{n}", "Cells grew.") for n in (1, 2)]


class LongSumm:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def paper(self, name, number):
        parts = [{"heading": s.heading, "text": " ".join(t.text for t in s.sentences)} for s in own_words(number).body]
        record = {"id": "SP:unrelated", "title": "T", "abstractText": "Not the reference.", "sections": parts}
        (self.folder / f"{name}.json").write_text(json.dumps(record))

    def summary(self, name, id, sentences, encoding="utf-8"):
        record = {"id": id, "blog_id": name, "summary": sentences}
        (self.folder / f"{name}.json").write_text(json.dumps(record), encoding)


def test_longsumm_joins_both_kinds_of_summary_by_file_name(tmp_path):
    data = LongSumm(tmp_path / "in")
    data.paper("71", 1)
    data.summary("blog", 71, ["A  good paper.", " ", "It works."], "utf-16")
    data.summary("blog-again", "71", ["Another view."])
    data.paper("72", 2)
    data.summary("lost", 73, ["No paper."])
    data.summary("odd", 74, None)
    for number, title in enumerate(["Go vs. Chess: A Survey", "Parsing: A Survey"], 5):
        data.paper(f"{title}.pdf", number)
        lines = [f"{i}\t{i * 1.5}\t{own_words(number).sentences[i].text}" for i in (3, 20)]
        (data.folder / f"{title}.txt").write_text("\r\n".join(lines), "utf-8-sig")
    with tarfile.open(tmp_path / "all.tar.gz", "w:gz") as archive:
        for file in sorted(data.folder.iterdir()):
            archive.add(file, file.name)

    corpus = build_corpus([tmp_path / "all.tar.gz"], tmp_path / "out", recipe="longsumm", val_share=0, test_share=1)
    assert splits(corpus) == {"Go vs. Chess: A Survey": "train", "Parsing: A Survey": "train", "71": "test"}
    assert next(corpus.papers("test")).reference == "Another view."
    assert [i for i, sentence in enumerate(next(corpus.papers("train")).sentences) if sentence.oracle] == [3, 20]
    assert {id: cause.partition(":")[0] for id, cause in causes(corpus.rejects()).items()} == {
        "71": "a second summary",
        "72": "a paper without its summary",
        "73": "a summary without its paper",
        None: "not a LongSumm summary",
    }
    assert not any("repeated" in note["cause"] for note in corpus.warnings())


def test_longsumm_splits_50_20_30_and_keeps_a_papers_copies_together(tmp_path):
    data = LongSumm(tmp_path / "in")
    for id in range(30):
        data.paper(id, id % 20)
        data.summary(f"blog{id}", id, [f"Summary {id}."])
    found = splits(build_corpus([data.folder], tmp_path / "out", recipe="longsumm"))
    assert all(found[str(id)] == found[str(id + 20)] for id in range(10))
    settings = PrepareSettings(recipe="longsumm")
    assert all(found[str(id)] == split_by_hash(str(id), settings) for id in range(10, 20))
    drawn = Counter(split_by_hash(str(id), settings) for id in range(10_000))
    assert [drawn[split] for split in SPLITS] == pytest.approx([5000, 2000, 3000], abs=150)


def test_longsumm_without_its_papers_is_refused(tmp_path):
    data = LongSumm(tmp_path / "in")
    data.summary("blog", 1, ["A summary."])
    with pytest.raises(UsageError, match="found 1 summaries and 0 other files, and no pair"):
        build_corpus([data.folder], tmp_path / "out", recipe="longsumm")
