"""raysum leaves the user's program as it was. test_plugins.py checks the same for the calls on Ray."""

import pytest

import raysum
from tests.support.files import table
from tests.support.host import run_program
from tests.support.papers import write_articles

IMPORTING = """
import json, sys
from tests.support.host import watching

changes = {}
with watching(changes, "import"):
    import raysum
with watching(changes, "read"):
    papers = raysum.read(["papers", "long.csv"])
with watching(changes, "baseline"):
    list(raysum.summarize("papers", model="lead"))
heavy = sorted(sys.modules.keys() & {"torch", "transformers", "ray", "mlflow", "deepspeed"})
print(json.dumps([changes, heavy, len(papers[-1].sentences)]))
"""

SUMMARIZING = """
import json, logging, signal
import torch
import raysum
from tests.support.host import watching

logging.basicConfig(level=logging.WARNING)
signal.signal(signal.SIGTERM, print)
torch.set_default_dtype(torch.float64)
changes, summaries = {}, []
with watching(changes, "the whole interface"):
    from raysum import *
for model in MODELS:
    with watching(changes, f"load {model}"):
        loaded = Summarizer.load(model)
    with watching(changes, f"summarize {model}"):
        summaries.append([summary.text for summary in loaded.summarize_all(read("papers"), sentences=3)])
with watching(changes, "between two summaries"):
    unfinished = summarize("papers")
    next(unfinished)
print(json.dumps([changes, summaries]))
"""


def test_importing_and_reading_change_nothing(tmp_path):
    write_articles(tmp_path / "papers", [1])
    # This cell is longer than the csv module accepts by default.
    text = " ".join(f"Moss number {number} grows on the wet rocks of the northern slope." for number in range(2500))
    (tmp_path / "long.csv").write_text(table([{"id": "a", "text": text}]))
    (changes, heavy, sentences), messages = run_program(IMPORTING, tmp_path)
    assert changes == {"import": {}, "read": {}, "baseline": {}}
    assert (heavy, sentences, messages) == ([], 2500, "")


@pytest.mark.slow
def test_models_change_nothing_and_ignore_the_default_dtype(model, tmp_path):
    papers, models = write_articles(tmp_path / "papers", range(3)), ["builtin", model]
    (changes, summaries), messages = run_program(f"MODELS = {models!r}{SUMMARIZING}", tmp_path)
    assert changes == {step: {} for step in changes}
    assert summaries == [[s.text for s in raysum.summarize(papers, model=name, sentences=3)] for name in models]
    assert messages == ""
