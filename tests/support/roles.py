"""Abstracts in CSAbstruct's layout, in which one word gives each sentence's role away."""

import json
import random

from raysum.paper import ROLES
from tests.support.papers import WORDS

CUES = dict(zip(ROLES, WORDS, strict=False))


def labelled_record(number):
    rng = random.Random(number)
    labels = rng.choices(ROLES, k=rng.randint(2, 6))
    texts = [f"{CUES[label]} {CUES[label]} {rng.choice(WORDS[len(CUES) :])}." for label in labels]
    return {"abstract_id": 0, "sentences": texts, "labels": labels}


def write_labelled(folder):
    folder.mkdir(parents=True)
    for name, numbers in (("train", range(30)), ("dev", range(100, 106))):
        (folder / f"{name}.jsonl").write_text("\n".join(json.dumps(labelled_record(number)) for number in numbers))
    return folder
