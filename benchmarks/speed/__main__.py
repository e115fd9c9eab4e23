"""Every stage's speed beside its peer's. The peers are the `bench` extra.

python -m benchmarks.speed ARTICLES... [--only NAME]... [--device gpu]
"""

import argparse
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.speed.common import Bench, Ratio
from raysum.environment import apply_environment
from raysum.inference.render import table
from raysum.progress import say

# Each is a module with `measure(bench)`, which yields ratios and tables.
BENCHMARKS = ("oracle", "preparing", "training", "engines", "pointer", "beam", "replacements", "summarizing")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", nargs="+", help="folders or archives of JATS articles")
    parser.add_argument("--only", action="append", choices=BENCHMARKS)
    parser.add_argument("--device", choices=("cpu", "gpu"), default="cpu")
    parser.add_argument("--scratch", type=Path, help="a folder that keeps the prepared corpus for the next run")
    parser.add_argument("--quick", action="store_true", help="only check that the benchmarks run")
    args = parser.parse_args()
    # The peers call MLflow and transformers directly, so their telemetry is turned off for the whole process.
    apply_environment()

    ratios, tables = [["Stage", "raysum", "Against", "Ratio"]], []
    with tempfile.TemporaryDirectory(prefix="raysum-") as scratch:
        bench = Bench(args.articles, (args.scratch or Path(scratch)).absolute(), args.device, args.quick)
        bench.scratch.mkdir(parents=True, exist_ok=True)
        for name in args.only or BENCHMARKS:
            for result in import_module(f"benchmarks.speed.{name}").measure(bench):
                if isinstance(result, Ratio):
                    ratios.append([result.stage, result.ours, result.peer, f"{result.ratio:.2f}"])
                    say(" | ".join(ratios[-1]))
                else:
                    tables.append(result)
    print("\n\n".join(table(rows) for rows in (ratios, *tables) if len(rows) > 1))


if __name__ == "__main__":
    main()
