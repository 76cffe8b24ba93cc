"""Accuracy and speed of `parse_ingredient` on labelled lines, beside ingredient-parser-nlp.

    python benchmarks/lines.py LABELS.csv [--peer peer-env/bin/python]

LABELS has the columns input, name, quantity and unit, as in ingredient-parser's training data. Its
held-out third, by a hash of the line, is what accuracy is measured on: add no word to a lexicon
from it. Speed is over every distinct line, in a new process, and palate's includes its lexicons.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import zlib
from fractions import Fraction
from pathlib import Path
from statistics import mean, median

from palate import parse_ingredient
from palate.food.amounts import SPELLINGS
from palate.food.words import plain_words

UNITS = {"", "tbsp", "tsp", "cup", "lb", "oz", "g", "kg", "ml"}
ROUNDS, PEER_LINES = 5, 2000
TIMER = """
import json, sys, time
from {module} import parse_ingredient
lines, start = json.load(sys.stdin), time.perf_counter()
parsed = [parse_ingredient(line) for line in lines]
print(len(lines) / (time.perf_counter() - start))
"""


def same_name(found: str, label: str) -> bool:
    ignored = {"fresh", "or", "and", ",", "/", "number", "percent"}
    return set(plain_words(found)) - ignored == set(plain_words(label)) - ignored


def amount_of(row: dict[str, str]) -> tuple[float, str] | None:
    """For a label with one amount. It writes 1 1/2 as 1#1$2."""
    unit = row["unit"].lower().strip(".")
    unit = SPELLINGS.get(unit, unit)
    if unit not in UNITS or not re.fullmatch(r"[\d.]+|\d*#\d+\$[1-9]\d*", row["quantity"]):
        return None
    parts = row["quantity"].replace("$", "/").split("#")
    return float(sum(Fraction(part) for part in parts if part)), unit


def report_accuracy(rows: list[dict[str, str]]) -> None:
    parsed = [(parse_ingredient(row["input"]), row) for row in rows]
    amounts = [
        abs((found.quantity or 0) - label[0]) < 0.01 * label[0] and (found.unit or "") == label[1]
        for found, row in parsed
        if (label := amount_of(row))
    ]
    print(
        f"{len(rows):,} held-out lines: "
        f"names {mean(same_name(found.name, row['name']) for found, row in parsed):.3f}, "
        f"amounts {mean(amounts):.3f} of {len(amounts):,}, "
        f"recognised {mean(found.recognised for found, _ in parsed):.3f}"
    )


def lines_a_second(python: str | Path, module: str, lines: list[str]) -> float:
    command = [python, "-c", TIMER.format(module=module)]
    return float(subprocess.check_output(command, input=json.dumps(lines), text=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--peer", type=Path, help="a Python that has ingredient-parser-nlp")
    flags = parser.parse_args()

    with flags.labels.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["input"] and row["name"]]
    report_accuracy([row for row in rows if zlib.crc32(row["input"].encode()) % 3 == 0])
    lines = list(dict.fromkeys(row["input"] for row in rows))
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(lines_a_second(sys.executable, "palate", lines))
        if flags.peer:
            theirs.append(lines_a_second(flags.peer, "ingredient_parser", lines[:PEER_LINES]))
    print(f"{len(lines):,} distinct lines: {median(ours):,.0f} a second")
    if theirs:
        print(f"ingredient-parser-nlp: {median(theirs):,.0f}, {median(ours) / median(theirs):.1f}×")


if __name__ == "__main__":
    main()
