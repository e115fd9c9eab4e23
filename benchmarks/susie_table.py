"""The SUSIE paper's Table 3 at CPU size: three models, flat against SUSIE, with equal training budgets.

python benchmarks/susie_table.py CORPUS OUTPUT [key=value ...]

The same command again resumes.
"""

import argparse
import json
import re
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

CONFIG = Path(__file__).parents[1] / "configs/susie/pointer-cpu.yaml"
# Far more than is needed: a model that is kept from ending repeats itself, and repeats are dropped.
LONGEST: dict[str, Any] = {"words": 300, "settings": {"decoding.max_length": 500}}
PAPER_SECTIONS = ["introduction", "methods", "conclusion"]
COVERAGE = {"model.architecture": "coverage", "truncation": {}, "max_steps": 100, "optimizer.lr": 3e-3}


def train_models(output: Path, settings: dict[str, Any]) -> dict[tuple[str, bool], str]:
    """Folders by architecture and flatness. The first four are a sweep, so that they run side by side."""
    space = {"model.architecture": ["attention", "pointer"], "model.flat": [False, True]}
    raysum.tune(CONFIG, settings | {"output": output / "first", "sweep": {"space": space}})
    first = [str(output / f"first/trials/{number:03d}/model") for number in range(4)]
    models = dict(
        zip([(name, flat) for name in ("attention", "pointer") for flat in (False, True)], first, strict=True)
    )
    for flat in (False, True):
        continued = {"output": output / f"coverage-{'flat' if flat else 'susie'}", "model.flat": flat}
        start = {"model.init_from": models["pointer", flat], "cache": output / "cache"}
        models["coverage", flat] = raysum.train(CONFIG, settings | COVERAGE | continued | start).model
    return models


def summaries(corpus: str, model: str, file: Path, **options: Any) -> list[str]:
    """Of the test split."""
    if not file.exists():
        raysum.evaluate(corpus, model, predictions=file, **options)
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line)["summary"] for line in lines]


def cut_to_length(text: str, other: str) -> str:
    return "".join(re.findall(r"\S+\s*", text)[: len(other.split())])


def score(references: list[str], texts: list[str]) -> np.ndarray:
    """For each paper, the four ROUGE scores and the words."""
    pairs = zip(references, texts, strict=True)
    return np.array([[*rouge(reference, text).values(), len(text.split())] for reference, text in pairs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("output", type=Path)
    parser.add_argument("overrides", nargs="*")
    args = parser.parse_args()
    output = args.output.absolute()
    settings = {"corpus": args.corpus, "model.pairing.sections": PAPER_SECTIONS} | parse_overrides(args.overrides)

    names = ["ROUGE-1", "ROUGE-2", "ROUGE-L", "ROUGE-Lsum"]
    scores, gains = [["Model", "Method", *names, "Words"]], [["Model", "SUSIE less", *names]]
    references = [paper.reference for paper in Corpus.open(args.corpus).papers("test")]
    with ray_session():
        models = train_models(output, settings)
        for name in ("attention", "pointer", "coverage"):
            written = summaries(args.corpus, models[name, False], output / f"{name}-susie.jsonl")
            flat = summaries(args.corpus, models[name, True], output / f"{name}-flat.jsonl")
            longest = summaries(args.corpus, models[name, True], output / f"{name}-longest.jsonl", **LONGEST)
            susie = score(references, written)
            rows = {
                "flat": score(references, flat),
                "flat, as long": score(references, list(map(cut_to_length, longest, written))),
            }
            for method, values in (rows | {"SUSIE": susie}).items():
                *means, words = values.mean(axis=0)
                scores.append([name, method, *(f"{value:.2f}" for value in means), f"{words:.0f}"])
            # For some papers the flat model can't write as much as SUSIE.
            both_cut = score(references, list(map(cut_to_length, written, longest))) - rows["flat, as long"]
            for method, values in (("flat", susie - rows["flat"]), ("flat, both cut to the shorter", both_cut)):
                differences = estimate(values[:, :-1], seed=0).values()
                gains.append([name, method, *(with_interval(difference, "+") for difference in differences)])
    print(f"{table(scores)}\n\n{table(gains)}")


if __name__ == "__main__":
    main()
