"""The model that comes with the package, on the demo's real articles, which it wasn't trained on."""

import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path
from statistics import fmean

import pytest

import raysum
from raysum import Summarizer
from raysum.api.configs import load_training_config
from raysum.api.demo import sample_articles
from raysum.inference.summarizer import BUILT_IN_FOLDER
from raysum.models.bundle import Bundle
from raysum.text.readability import is_readable
from raysum.text.rouge import rouge
from tests.support.papers import make_paper


@pytest.fixture(scope="module")
def papers():
    found = (paper for file in sorted(sample_articles().glob("*.xml")) for paper in raysum.read(file, on_error=id))
    return list(islice((paper for paper in found if len(paper.sentences) > 120 and len(paper.reference) > 900), 12))


def test_it_is_the_default_and_beats_the_baselines(papers):
    def score(summarizer):
        summaries = summarizer.summarize_all(papers, words=250)
        return fmean(rouge(paper.reference, s.text)["rouge1"] for paper, s in zip(papers, summaries, strict=True))

    assert score(Summarizer.load()) > max(score(Summarizer.load(name)) for name in ("lead", "lexrank")) + 2


@pytest.mark.parametrize("words", [100, 300, 1000])
def test_a_summary_fills_its_length_with_whole_sentences_in_order(papers, words):
    for paper, summary in zip(papers, Summarizer.load("builtin").summarize_all(papers[:4], words=words), strict=False):
        places = [(sentence.section, sentence.sentence) for sentence in summary.sentences]
        texts = [paper.body[i].sentences[j].text for i, j in places]
        assert (places, "\n".join(texts), len(set(texts))) == (sorted(places), summary.text, len(texts))
        assert 0.85 * words <= len(summary.text.split()) <= words
        assert all(is_readable(text, cased=True) for text in texts)


def test_it_is_small_and_is_what_its_config_trains():
    assert sum(file.info().size for file in BUILT_IN_FOLDER.files()) <= 12_000_000
    config = load_training_config(Path(__file__).parents[3] / "configs/extractor/builtin.yaml")
    assert Bundle.open(BUILT_IN_FOLDER).config == config.model


def test_a_users_model_of_that_name_comes_first(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paper = make_paper(1, per_section=9)
    (tmp_path / "builtin").mkdir()
    ours = Summarizer.load("builtin").summarize(paper, words=40)
    shutil.copytree(model, tmp_path / "builtin/model")
    assert Summarizer.load("builtin").summarize(paper, words=40) == Summarizer.load(model).summarize(paper, words=40)
    assert Summarizer.load("builtin").summarize(paper, words=40) != ours


@pytest.mark.slow
def test_it_opens_no_socket_and_imports_no_heavy_library_but_torch(articles):
    code = (
        "import sys; events = []; sys.addaudithook(lambda name, _: name.startswith('socket.') and events.append(name));"
        f"import raysum; assert len(list(raysum.summarize({str(articles / 'val')!r}))) == 6;"
        "print([name for name in ('ray', 'deepspeed', 'mlflow', 'transformers') if name in sys.modules], events)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[] []\n"
