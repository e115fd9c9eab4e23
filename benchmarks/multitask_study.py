"""The study of Sotudeh et al. (2021): BERTSUMEXT against BERTSUMEXTMULTI, with equal training budgets.

python benchmarks/multitask_study.py CORPUS OUTPUT [--config FILE] [key=value ...]

The second task is roles if the corpus has them, else headings. The same command again resumes.
"""

import argparse
from pathlib import Path

import raysum
from raysum.api.configs import load_training_config
from raysum.config.loading import parse_overrides
from raysum.corpus.store import Corpus
from raysum.distributed.session import ray_session
from raysum.evaluation.tables import evaluation_table

CONFIG = Path(__file__).parents[1] / "configs/extractor/cpu.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("output", type=Path)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--config", default=CONFIG)
    args = parser.parse_intermixed_args()
    second_task = "roles" if Corpus.open(args.corpus).has_roles else "headings"
    settings = {"corpus": args.corpus, "model.second_task": second_task} | parse_overrides(args.overrides)
    validation = load_training_config(args.config, settings).validation
    report = args.output / "report.html"

    with ray_session():
        models = [
            raysum.train(args.config, settings | changes | {"output": args.output / name}).model
            for name, changes in (("bertsumext", {"model.alpha": 1}), ("bertsumextmulti", {}))
        ]
        result = raysum.evaluate(
            args.corpus, models, words=validation.words, sentences=validation.sentences, report=report
        )
    print(f"{evaluation_table(result)}\nReport: {report}")


if __name__ == "__main__":
    main()
