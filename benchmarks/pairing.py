"""How many SUSIE examples the default pairing and the paper's keyword table give, as Markdown.

python benchmarks/pairing.py INPUT...
"""

import argparse
import sys

from raysum.config.pairing import PairingConfig
from raysum.errors import InputError
from raysum.readers import read_all
from raysum.text.pairing import pairing_statistics


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("inputs", nargs="+", metavar="INPUT")
    papers, failed = [], False
    for item in read_all(parser.parse_args().inputs):
        if isinstance(item, InputError):
            print(item, file=sys.stderr)
            failed = True
        else:
            papers.append(item[1])
    results = {name: pairing_statistics(papers, PairingConfig(keywords=name)) for name in ("default", "paper")}

    print("| Keywords | Section | Pairs | Source words (mean ± std) | Target words (mean ± std) |")
    print("|---|---|--:|--:|--:|")
    for name, result in results.items():
        for kind, row in {**result.kinds, "flat": result.flat}.items():
            lengths = " | ".join(f"{side.mean:,.0f} ± {side.std:,.0f}" for side in (row.source, row.target))
            print(f"| {name} | {kind} | {row.pairs:,} | {lengths} |")
    print("\n| Keywords | Abstracts with introduction, methods and conclusion | All three paired | Share |")
    print("|---|--:|--:|--:|")
    for name, result in results.items():
        print(f"| {name} | {result.structured:,} | {result.complete:,} | {result.complete_share:.1%} |")
    print(f"\n{result.papers:,} papers; {result.skipped:,} more lack a body or an abstract.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
