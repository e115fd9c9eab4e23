"""A worker's peak memory under each engine, through training, a validation and a checkpoint. It needs Linux.

python -m benchmarks.memory [LAYOUT...]

The papers are made up and short. Activations are the same under every engine, and a long paper's would hide the rest.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import yaml

from raysum.environment import apply_environment

# BERT-base with sentence layers of the published size has about 135 million parameters.
CONFIG = {
    "workers": 2,
    "device": "cpu",
    "max_steps": 3,
    "batch_size": 2,
    "model": {"encoder": "google-bert/bert-base-uncased", "window": 128, "layers": 4, "feed_forward": 2560},
    "validation": {"papers": 2},
    "tracking": {"log_model": False},
}
LAYOUTS = {"ddp": "engine=ddp", **{f"zero{stage}": f"deepspeed.zero_stage={stage}" for stage in (1, 2, 3)}}


def peak_bytes(command: list[str], environment: dict[str, str]) -> int:
    """The most resident memory that any training worker had, as the kernel counted it."""
    peak = 0
    with subprocess.Popen(command, env=environment, stdout=sys.stderr) as driver:
        while driver.poll() is None:
            with suppress(psutil.NoSuchProcess, OSError):
                for process in psutil.Process(driver.pid).children(recursive=True):
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    if "ray::RayTrain" in status and (found := re.search(r"VmHWM:\s+(\d+)", status)):
                        peak = max(peak, 1024 * int(found[1]))
            time.sleep(0.2)
    if driver.returncode:
        raise SystemExit(driver.returncode)
    return peak


def write_papers(folder: Path) -> None:
    for split in ("train", "val"):
        texts = [
            [f"Moss on {split} wall {wall} grew by {day} mm on day {day}." for day in range(20)] for wall in range(6)
        ]
        records = ({"id": text[0], "text": " ".join(text), "abstract": "Moss grew by 3 mm a day."} for text in texts)
        (folder / split).mkdir(parents=True)
        (folder / split / "papers.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("layouts", nargs="*", default=list(LAYOUTS), help=", ".join(LAYOUTS))
    args = parser.parse_args()
    apply_environment()
    with tempfile.TemporaryDirectory(prefix="raysum-") as scratch:
        config, command = Path(scratch, "config.yaml"), [sys.executable, "-m", "raysum"]
        config.write_text(yaml.safe_dump(CONFIG | {"corpus": f"{scratch}/corpus"}))
        write_papers(Path(scratch, "papers"))
        subprocess.run([*command, "prepare", f"{scratch}/papers", "--out", f"{scratch}/corpus"], check=True)
        environment = os.environ | {"MLFLOW_TRACKING_URI": f"sqlite:///{scratch}/mlflow.db"}
        for layout in args.layouts:
            peak = peak_bytes(
                [*command, "train", str(config), f"output={scratch}/{layout}", LAYOUTS[layout]], environment
            )
            print(f"{layout}: {peak / 1e9:.2f} GB", flush=True)


if __name__ == "__main__":
    main()
