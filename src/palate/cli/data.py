"""`inspect` and `simulate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Literal

import palate
from palate.cli.flags import ReadingFlags
from palate.cli.terminal import print_table, say, tell
from palate.data.dataset import Dataset, write_tables
from palate.data.schema import Opinion
from palate.errors import PalateError
from palate.writing import replacing

SHOWN_UNREAD = 20
SIMULATED = "SIMULATED.txt"


def inspect(
    data: Path,
    /,
    *,
    format: Literal["table", "json"] = "table",
    reading: ReadingFlags = ReadingFlags(),
) -> None:
    """Say what was read, skipped or doubted, and which ingredients cannot be read.

    Example: `palate inspect my-site --event cook=like --event view=ignore`

    Args:
        data: A folder, a zip or one file. Its layout is recognised.
        format: How to print the report.
    """
    dataset = reading.read(data, quietly=True)
    report = palate.report_of(dataset)
    if format == "json":
        print(json.dumps(asdict(report), indent=2))
        return
    say(summary(dataset) + "\n")
    shares = {"ingredients": report.ingredient_share, **report.nutrient_shares}
    figures = {
        "Stated": shares,
        "Estimated": {name: share for name, share in report.estimated_shares.items() if share},
        "Median error of estimates": report.estimate_errors,
    }
    figures = {title: column for title, column in figures.items() if column}
    rows = (
        (name, *(f"{column[name]:.1%}" if name in column else None for column in figures.values()))
        for name in shares
    )
    print_table(["Recipes with", *figures], rows, right=list(figures))
    say("", *map(str, report.findings or ["Nothing was skipped or doubted."]))
    if report.unread:
        say("", f"{withheld(report.unread_recipes)} The commonest causes:", "")
        causes = ((u.text, f"{u.recipes:,}", u.example) for u in report.unread[:SHOWN_UNREAD])
        print_table(["Text", "Recipes", "As in"], causes, right=["Recipes"])
        say("", "Say what each is in glossary.csv beside the data, in the columns text and means.")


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


def summary(data: Dataset) -> str:
    likes, seen, dislikes = map(data.count, (Opinion.LIKE, Opinion.SEEN, Opinion.DISLIKE))
    weak = int(((data.strengths > 0) & ~data.liked).sum())
    return (
        f"Read {len(data.recipes):,} recipes and {len(data.user_ids):,} users ({data.layout} "
        f"layout): {likes:,} likes, {seen:,} only seen, {dislikes:,} dislikes."
    ) + f" Of those seen, {weak:,} count as part of a like." * (weak > 0)


def withheld(count: int) -> str:
    return (
        f"Recipes with a line that cannot be read, withheld under any allergy or diet: {count:,}."
    )
