"""What each idea in the built-in model adds on the validation split. Each row keeps the ideas above it.

python benchmarks/ablation.py CORPUS OUTPUT [--score CORPUS] [--model MODEL] [key=value ...]

The same command again resumes.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import raysum
from raysum.config.loading import parse_overrides
from raysum.corpus.store import Corpus
from raysum.distributed.session import ray_session
from raysum.evaluation.scores import estimate
from raysum.evaluation.tables import with_interval
from raysum.inference.render import table
from raysum.text.rouge import rouge

CONFIG = Path(__file__).parents[1] / "configs/extractor/builtin.yaml"
WORDS = 280
START = {
    "model.word_width": 0,
    "model.targets": "oracle",
    "model.count_weight": 0,
    "model.selection": "top",
    "model.readable": False,
    "tracking.log_model": False,
}
# Each is a change to the training, or to how the last trained model selects.
IDEAS: list[tuple[str, dict[str, Any], dict[str, Any]]] = [
    ("Features", {}, {}),
    ("Soft targets", {"model.targets": "overlap"}, {}),
    ("Redundancy discount", {}, {"selection": "discount"}),
    ("Word reader", {"model.word_width": 64}, {}),
    ("Predicting the abstract's counts", {"model.count_weight": 4}, {}),
    ("Picking by expected matches", {}, {"selection": "expected"}),
    ("No fragments, boilerplate or rewordings", {}, {"readable": True}),
]


def scores(model: str, settings: dict[str, Any], papers: list[raysum.Paper]) -> np.ndarray:
    summaries = raysum.Summarizer.load(model, settings=settings).summarize_all(papers, words=WORDS)
    return np.array([[*rouge(p.reference, s.text).values()] for p, s in zip(papers, summaries, strict=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("output", type=Path)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--score", metavar="CORPUS", help="score on this corpus's validation split instead")
    parser.add_argument("--model", help="a model of the whole config, such as builtin, to save its training")
    args = parser.parse_intermixed_args()
    papers = list(Corpus.open(args.score or args.corpus).papers("val"))

    training = START | {"corpus": args.corpus, "cache": args.output / "cache"} | parse_overrides(args.overrides)
    selecting: dict[str, Any] = {"selection": "top", "readable": False}
    results, model = {}, ""
    with ray_session():
        for number, (name, trained, selected) in enumerate(IDEAS):
            training, selecting = training | trained, selecting | selected
            if "model.count_weight" in trained and args.model:
                model = args.model
            elif trained or not model:
                model = raysum.train(CONFIG, training | {"output": args.output / str(number)}).model
            results[name] = scores(model, selecting, papers)

    rows = [["Idea", "ROUGE-1", "ROUGE-2", "Gain in ROUGE-1", "Gain in ROUGE-2"]]
    before: np.ndarray | None = None
    for name, values in results.items():
        gains = [] if before is None else [with_interval(gain, "+") for gain in estimate(values - before, 0).values()]
        rows.append([name, *(f"{mean:.2f}" for mean in values.mean(axis=0)[:2]), *(gains[:2] or ["", ""])])
        before = values
    print(table(rows))


if __name__ == "__main__":
    main()
