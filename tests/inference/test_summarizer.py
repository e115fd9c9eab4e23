import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt

import raysum
from raysum import RaysumError, Summarizer, Summary, SummarySentence, UsageError
from raysum.evaluation.scores import compare
from raysum.inference.render import FORMATS
from tests.support.papers import make_paper


def test_lengths_are_honoured(model):
    summarizer, paper = Summarizer.load(model), make_paper(1, per_section=9)
    assert len(summarizer.summarize(paper, sentences=3).sentences) == 3
    assert 53 <= len(summarizer.summarize(paper, words=60).text.split()) <= 60
    with pytest.raises(UsageError, match="not both"):
        summarizer.summarize(paper, words=60, sentences=3)


def test_no_summarizer_is_shown_the_abstract_or_the_labels(corpus):
    seen = []
    paper = next(corpus.papers("test"))
    Summarizer(lambda papers, budget: seen.extend(papers) or [(None, None)]).summarize(paper)
    assert (seen[0].abstract, any(sentence.oracle for sentence in seen[0].sentences)) == ((), False)
    assert [s.text for s in seen[0].sentences] == [s.text for s in paper.sentences]
    with pytest.raises(UsageError, match="the oracle reads the abstract"):
        Summarizer.load("oracle")


def test_only_settings_of_use_can_change(model):
    assert (
        Summarizer.load(model, settings={"max_sentence_words": 7}).summarize(make_paper(1), sentences=1).text.count(" ")
        < 7
    )
    with pytest.raises(UsageError, match="window can't be set"):
        Summarizer.load(model, settings={"window": 8})


def test_a_damaged_model_is_named(model, tmp_path):
    weights = shutil.copytree(model, tmp_path / "copy") / "weights.safetensors"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(RaysumError, match="copy: the model can't be loaded"):
        Summarizer.load(tmp_path / "copy")


@pytest.mark.slow
def test_summarizing_imports_no_training_library(model, articles):
    code = (
        f"import sys, raysum; assert len(list(raysum.summarize({str(articles / 'val')!r}, model={model!r}))) == 6;"
        "print([name for name in ('ray', 'deepspeed', 'mlflow') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_every_public_name_exists():
    assert all(callable(getattr(raysum, name)) for name in raysum.__all__)


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script> &amp;",
        "*a* _b_ `c` [d](e) ![f](g)",
        "# h",
        "1. one",
        "- two",
        "> q",
        "===",
        "a \\* b | ~~c~~",
    ],
)
def test_a_papers_text_stays_text_in_markdown(text):
    summary = Summary("id", text, (SummarySentence("First.", text, "other"), SummarySentence(text, text, "other")))
    blocks = MarkdownIt().enable("strikethrough").parse(FORMATS["markdown"](summary))
    inline = [token.children for token in blocks if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text", "softbreak"}
    assert [children[-1].content for children in inline] == [text, "id", text, text]


def test_control_characters_reach_neither_terminal_nor_line_readers():
    summary = Summary("id", "a\x1b[2Jb", (SummarySentence("c\u2028d\x9b", "", "other"),))
    assert "\x1b" not in FORMATS["text"](summary)
    (line,) = FORMATS["jsonl"](summary).splitlines()
    assert json.loads(line)["summary"] == summary.text
    assert "not in the paper: 42" in FORMATS["text"](replace(summary, unsupported_numbers=("42",)))


def test_intervals_are_seeded_and_paired():
    names = ("rouge1", "rouge2", "rougeL", "rougeLsum", "words", "numbers", "unsupported_numbers")
    first = np.random.default_rng(0).normal(50, 10, (200, len(names)))
    results = [(name, dict(zip(names, table.T, strict=True))) for name, table in (("a", first), ("b", first + 0.1))]
    a, b = compare(results, {"seed": 1}).models
    interval = a.rouge["rouge2"]
    assert interval.high - interval.low == pytest.approx(2 * 1.96 * first[:, 1].std() / 200**0.5, rel=0.1)
    assert (b.difference["rouge2"].low, b.difference["rouge2"].high) == pytest.approx((0.1, 0.1))
    assert compare(results, {"seed": 1}).models[0] == a != compare(results, {"seed": 2}).models[0]
