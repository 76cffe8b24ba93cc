"""`inspect` and `simulate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import palate
from palate.cli.flags import ReadingFlags
from palate.cli.terminal import print_table, say, tell
from palate.data.dataset import Report, write_tables
from palate.errors import PalateError
from palate.writing import replacing

SIMULATED = "SIMULATED.txt"


def inspect(
    data: Path,
    /,
    *,
    format: Literal["table", "json"] = "table",
    reading: ReadingFlags = ReadingFlags(),
) -> None:
    """Say what was read, skipped or doubted, and why.

    Example: `palate inspect my-site --event cook=like --event view=ignore`

    Args:
        data: A folder, a zip or one file. Its layout is recognised.
        format: How to print the report.
    """
    report = palate.report_of(reading.read(data, quietly=True))
    if format == "json":
        print(json.dumps(asdict(report), indent=2))
        return
    say(summary(report) + "\n")
    shares = {"ingredients": report.ingredient_share, **report.nutrient_shares}
    rows = ((name, f"{share:.1%}") for name, share in shares.items())
    print_table(["Recipes with", "Share"], rows, right=["Share"])
    say("", *map(str, report.findings or ["Nothing was skipped or doubted."]))


def simulate(
    *,
    out: Path,
    users: int = 2000,
    recipes: int = 1000,
    interactions: int = 40_000,
    seed: int = 0,
) -> None:
    """Make up cooks with tastes, and their ratings, at any size.

    Example: `palate simulate --users 5000 --recipes 2000 --interactions 100000 --out data`

    Args:
        out: The folder for recipes.parquet and interactions.parquet.
        users: How many cooks.
        recipes: How many recipes.
        interactions: How many ratings.
        seed: The same seed gives the same data.
    """
    if out.is_dir() and any(out.iterdir()) and not (out / SIMULATED).exists():
        raise PalateError(f"{out} holds files that are not simulated. Give a new or empty folder.")
    data = palate.simulate(users, recipes, interactions, seed)
    with replacing(out / SIMULATED) as draft:
        draft.write_text(f"Made by `palate simulate` with seed {seed}. Nothing here is real.\n")
    write_tables(data, out)
    tell(f"Wrote {interactions:,} simulated ratings to {out}.")


def summary(report: Report) -> str:
    return (
        f"Read {report.recipes:,} recipes and {report.users:,} users ({report.layout} layout): "
        f"{report.likes:,} likes, {report.seen:,} only seen, {report.dislikes:,} dislikes."
    )
