"""The SUSIE paper's Table 3 at CPU size: three models, flat against SUSIE, with equal training budgets.

python benchmarks/susie_table.py CORPUS OUTPUT [key=value ...]

The same command again resumes.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

import raysum
from raysum.config.loading import parse_overrides
from raysum.distributed.session import ray_session
from raysum.use.evaluation import estimate
from raysum.use.render import table, with_interval

CONFIG = Path(__file__).parents[1] / "configs/susie/pointer-cpu.yaml"
MEASURES = ("rouge1", "rouge2", "rougeL", "rougeLsum", "words")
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


def score(corpus: str, model: str, file: Path, **options: Any) -> np.ndarray:
    """(papers, MEASURES) on the test split."""
    if not file.exists():
        raysum.evaluate(corpus, model, predictions=file, **options)
    with file.open(encoding="utf-8") as lines:
        return np.array([[json.loads(line)["scores"][name] for name in MEASURES] for line in lines])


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
    with ray_session():
        models = train_models(output, settings)
        for name in ("attention", "pointer", "coverage"):
            susie = score(args.corpus, models[name, False], output / f"{name}-susie.jsonl")
            # Raising max_length lets the budget of words steer the flat model past its usual length.
            as_long = {"words": round(susie[:, -1].mean()), "settings": {"decoding.max_length": 500}}
            rows = {
                "flat": score(args.corpus, models[name, True], output / f"{name}-flat.jsonl"),
                "flat, as long": score(args.corpus, models[name, True], output / f"{name}-long.jsonl", **as_long),
            }
            for method, values in (rows | {"SUSIE": susie}).items():
                *rouge, words = values.mean(axis=0)
                scores.append([name, method, *(f"{value:.2f}" for value in rouge), f"{words:.0f}"])
            for method, values in rows.items():
                differences = estimate((susie - values)[:, :-1], seed=0).values()
                gains.append([name, method, *(with_interval(difference, "+") for difference in differences)])
    print(f"{table(scores)}\n\n{table(gains)}")


if __name__ == "__main__":
    main()
