"""Training speed on one GPU, beside a bare loop and Hugging Face's Trainer. See docs/gpu.md."""

import argparse
import sys
import tempfile
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from benchmarks.gpu.flops import matmul_rate
from benchmarks.gpu.process import describe, process_on, why_no_gpu
from benchmarks.gpu.sides import DTYPES
from benchmarks.gpu.speed import FULL, SMALL, table


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--only", choices=FULL, help="one of the two models")
    parser.add_argument("--precision", choices=DTYPES, help="default: bf16 on a GPU that has it, else fp32")
    parser.add_argument("--batch-size", type=int, help="default: 4 papers for BERT, 8 sections for BART")
    parser.add_argument("--peak-tflops", type=float, help="the data sheet's dense rate; default: a measured one")
    parser.add_argument("--small", action="store_true", help="toy models, to check that the benchmark runs")
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    arguments = parser.parse_args()
    for name in ("batch_size", "peak_tflops"):
        if (value := getattr(arguments, name)) is not None and value <= 0:
            parser.error(f"--{name.replace('_', '-')} must be more than 0")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    if arguments.device == "gpu" and (cause := why_no_gpu()):
        sys.exit(f"{cause}\nTo try the benchmark without one, add --device cpu --small.")
    if not find_spec("accelerate"):
        sys.exit("Hugging Face's Trainer needs accelerate: pip install -c constraints.txt accelerate")

    def run(*call: Any) -> Any:
        # No side may inherit another's memory, or the kernels that it has tuned.
        with process_on(arguments.device) as run_once:
            return run_once(*call)

    name, has_bf16 = run(describe)
    precision = arguments.precision or ("bf16" if has_bf16 else "fp32")
    peak = arguments.peak_tflops * 1e12 if arguments.peak_tflops else run(matmul_rate, DTYPES[precision])
    print(", ".join([name, *(f"{library} {version(library)}" for library in ("torch", "transformers", "deepspeed"))]))
    origin = "as given" if arguments.peak_tflops else "measured on a large matrix product"
    print(f"MFU is the share of {peak / 1e12:.3g} TFLOP/s, {origin}.")
    for key, workload in (SMALL if arguments.small else FULL).items():
        if arguments.only in (None, key):
            print()
            workload = replace(workload, batch_size=arguments.batch_size or workload.batch_size)
            with tempfile.TemporaryDirectory(prefix="raysum-") as folder:
                for line in table(run, workload.name, workload.config(run, Path(folder), precision), peak):
                    print(line, flush=True)


if __name__ == "__main__":
    main()
