"""A role labeller's accuracy on CSAbstruct's test split, beside two baselines that read no text.

python benchmarks/roles.py MODEL CSABSTRUCT_FOLDER
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import cast

import numpy as np

from raysum.inference.render import table
from raysum.models.bundle import Bundle
from raysum.models.roles.task import RolesTask
from raysum.storage.location import Location

PLACES = 10


def records(file: Path) -> list[dict[str, list[str]]]:
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def places(abstracts: list[dict[str, list[str]]]) -> list[int]:
    """For each sentence, the tenth of its abstract that its middle lies in."""
    return [int(PLACES * (i + 0.5) / len(one["labels"])) for one in abstracts for i in range(len(one["labels"]))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    train, test = records(args.folder / "train.jsonl"), records(args.folder / "test.jsonl")
    known, truth = ([label for one in split for label in one["labels"]] for split in (train, test))
    by_place: dict[int, Counter[str]] = defaultdict(Counter)
    for place, label in zip(places(train), known, strict=True):
        by_place[place][label] += 1
    bundle = Bundle.open(Location.of(args.model))
    task = cast(RolesTask, bundle.task())

    predictions = {
        "The commonest role": [Counter(known).most_common(1)[0][0]] * len(truth),
        "The commonest role at each place": [by_place[place].most_common(1)[0][0] for place in places(test)],
        "The labeller": task.label(bundle.load()[1], [one["sentences"] for one in test]),
    }
    rows = [[name, f"{np.mean(np.array(found) == truth):.1%}"] for name, found in predictions.items()]
    print(table([[f"{len(truth):,} sentences of {len(test)} abstracts", "Accuracy"], *rows]))


if __name__ == "__main__":
    main()
