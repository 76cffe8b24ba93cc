"""Seconds and peak memory of `palate train` and `palate recommend`, start-up included.

python benchmarks/commands.py DATA --model mkcln cghf
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import palate

ANSWERS = 7


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds and gigabytes."""
    command = [sys.executable, "-m", "palate", *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", nargs="+", default=["blend"])
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    settings = [f"--set={pair}" for pair in arguments.set]

    for model in arguments.model:
        with TemporaryDirectory() as scratch:
            folder, lists = Path(scratch, "model"), Path(scratch, "lists.parquet")
            train = measure("train", arguments.data, "--model", model, "--out", folder, *settings)
            user = palate.load(folder).users[0]
            answers = [measure("recommend", folder, "--user", user) for _ in range(ANSWERS)]
            figures = {
                "train": train,
                "one user": tuple(map(median, zip(*answers, strict=True))),
                "all users": measure("recommend", folder, "--all-users", "--out", lists),
            }
        print(
            model,
            *(f"{job}: {s:.2f} s, {gb:.2f} GB" for job, (s, gb) in figures.items()),
            sep=" | ",
        )


if __name__ == "__main__":
    main()
