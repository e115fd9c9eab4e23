"""The whole path, on the open articles that PLOS's `allofplos` package carries."""

import os
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from raysum.api.arguments import Name
from raysum.api.evaluate import evaluate
from raysum.api.prepare import prepare
from raysum.api.summarize import Summarizer
from raysum.api.train import train
from raysum.config.loading import Overrides, parse_overrides
from raysum.corpus.store import Corpus
from raysum.distributed.capacity import total
from raysum.distributed.session import ray_session
from raysum.errors import RaysumError
from raysum.evaluation.scores import Evaluation
from raysum.inference.summarizer import BUILT_IN
from raysum.paper import Summary
from raysum.progress import say
from raysum.storage.location import Location

_WORDS = 200


@dataclass(frozen=True)
class DemoResult:
    articles: str
    corpus: str
    model: str
    evaluation: Evaluation
    summary: Summary


def sample_articles() -> Path:
    # The folder is found without importing the package, since we don't need its code.
    try:
        folder = Path(str(metadata.distribution("allofplos").locate_file("allofplos/starter_corpus")))
        if any(folder.glob("*.xml")):
            return folder
    except metadata.PackageNotFoundError:
        pass
    raise RaysumError("the sample articles are missing: pip install allofplos==0.12.0")


def demo(out: Name = "raysum-demo", overrides: Overrides = ()) -> DemoResult:
    """Prepare the sample articles, train an extractor on them, score it beside the baselines and summarize one."""
    articles = sample_articles()
    folder = Location.of(out)

    say("Starting Ray on this machine." if not os.environ.get("RAY_ADDRESS") else "Joining the Ray cluster.")
    with ray_session():
        corpus = prepare(sorted(articles.glob("*.xml")), (folder / "corpus").uri, val_share=0.15, test_share=0.2)
        counts = corpus.counts
        say(
            f"PLOS articles: {counts['train']} to train on, {counts['val']} to validate, {counts['test']} to test; "
            f"{counts['rejected']} set aside ({', '.join(corpus.reject_causes)})."
        )
        places = {"corpus": corpus.corpus, "output": (folder / "run").uri, "workers": min(2, total("CPU"))}
        model = train(Path(__file__).with_suffix(".yaml"), places | parse_overrides(overrides)).model
        model = os.path.relpath(model) if folder.is_local else model
        evaluation = evaluate(corpus.corpus, ["lead", "lexrank", model, "oracle", BUILT_IN], words=_WORDS)
    paper = max(Corpus.open(corpus.corpus).papers("test"), key=lambda paper: len({s.kind for s in paper.body}))
    summary = Summarizer.load(model).summarize(paper, words=_WORDS)
    return DemoResult(str(articles), corpus.corpus, model, evaluation, summary)
