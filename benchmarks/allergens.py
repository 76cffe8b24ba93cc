"""Measure allergen screening on labelled lines and on whole recipe tables.

python benchmarks/allergens.py tests/food/allergen_cases.csv recipes.parquet ...
"""

import argparse
import csv
import re
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from palate.data.reading import read
from palate.food.allergens import read_line, screen


class Recipe(NamedTuple):
    recipe_id: str
    name: str | None
    ingredients: list[str] | None
    instructions: str | None


def report_cases(path: Path) -> None:
    """Print the share of `contains` labels found and of `free_of` labels flagged."""
    with path.open(encoding="utf-8", newline="") as file:
        cases = list(csv.DictReader(file))
    for column, verb in (("contains", "found"), ("free_of", "flagged")):
        labels = [
            (case["ingredient"], tag) for case in cases for tag in re.findall(r"\w+", case[column])
        ]
        hits = {
            (line, tag)
            for line, tag in labels
            if read_line(line).outcome(tag) in ("contains", "may contain")
        }
        free = [pair for pair in labels if read_line(pair[0]).outcome(pair[1]) == "free"]
        print(f"{column}: {_share(len(hits), len(labels))} {verb}, {len(free):,} called free")
        for line, tag in labels:
            if ((line, tag) in hits) != (column == "contains"):
                print(f"  {tag}: {line} ({read_line(line).outcome(tag)})")
    recognised = sum(read_line(case["ingredient"]).recognised for case in cases)
    print(f"lines: {_share(recognised, len(cases))} recognised")


def report_recipes(recipes: Sequence[Recipe]) -> None:
    """Print the time to screen recipes, and how much of them can be read."""
    started = time.perf_counter()
    screenings = {recipe.recipe_id: screen(*recipe[1:]) for recipe in recipes}
    print(f"{len(recipes):,} recipes screened in {time.perf_counter() - started:.1f} s")
    held_out = [recipe for recipe in recipes if _is_held_out(recipe)]
    for title, part in (("all", recipes), ("held out", held_out)):
        lines = [line for recipe in part for line in recipe.ingredients or ()]
        recognised = _share(sum(read_line(line).recognised for line in lines), len(lines))
        own = [screenings[recipe.recipe_id] for recipe in part]
        readable = [each for each in own if not each.unreadable]
        kept = sum("peanut" not in each.foods | each.possible_foods for each in readable)
        print(
            f"{title}: lines {recognised} recognised; recipes {_share(len(readable), len(own))} "
            f"readable, {_share(kept, len(own))} kept without peanut"
        )


def _is_held_out(recipe: Recipe) -> bool:
    """A fifth of the recipes or, where ids are "site/page", of the sites.

    Mine words for the lexicon only from the others, or this figure means nothing.
    """
    return zlib.crc32(recipe.recipe_id.partition("/")[0].encode()) % 5 == 0


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / max(whole, 1):.2%})"


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure allergen screening.")
    parser.add_argument("cases", type=Path, help="a CSV file of ingredient, contains and free_of")
    parser.add_argument("recipes", type=Path, nargs="*", help="recipe tables")
    arguments = parser.parse_args()
    tables = [read(path).recipes.select(Recipe._fields) for path in arguments.recipes]
    if tables:  # First, so that the time includes loading the lexicon.
        report_recipes([Recipe(*row) for table in tables for row in table.rows()])
    report_cases(arguments.cases)


if __name__ == "__main__":
    main()
