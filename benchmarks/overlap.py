"""Papers of other corpora that a model has trained on: by id, title, abstract, body, or most of their sentences.

python benchmarks/overlap.py TRAINING_CORPUS CORPUS...
"""

import argparse

from raysum.corpus.leaks import Wording
from raysum.corpus.store import SPLITS, Corpus
from raysum.paper import Paper


def marks(paper: Paper) -> list[int | str]:
    return [paper.id, *Wording(paper).marks()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("training")
    parser.add_argument("others", nargs="+")
    args = parser.parse_args()
    trained = {mark: paper.id for paper in Corpus.open(args.training).papers("train") for mark in marks(paper)}
    for name in args.others:
        corpus = Corpus.open(name)
        for split in SPLITS:
            copies = [
                f"{paper.id} = {trained[shared[0]]}"
                for paper in corpus.papers(split)
                if (shared := [mark for mark in marks(paper) if mark in trained])
            ]
            print(f"{name}, {split}: {len(copies)} of {corpus.counts[split]}", *copies[:20], sep="\n  ")


if __name__ == "__main__":
    main()
