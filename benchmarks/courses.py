"""Agreement of inferred courses with a file of labels.

python benchmarks/courses.py recipes.parquet courses.csv --ids odd
"""

import argparse
import csv
import time
from collections import Counter, defaultdict
from pathlib import Path

from palate.data.reading import read
from palate.food.courses import dish_of, infer_course, standard_course
from palate.food.flavour import Panel
from palate.food.ingredients import parse_ingredient


def read_labels(path: Path, ids: str) -> dict[str, str]:
    """The standard course of each labelled recipe whose id is even, odd or either."""
    with path.open(encoding="utf-8", newline="") as file:
        return {
            row["recipe_id"]: standard_course(row["course"]) or row["course"]
            for row in csv.DictReader(file)
            if ids == "all" or int(row["recipe_id"]) % 2 == (ids == "odd")
        }


def foods_in(lines: list[str]) -> list[str]:
    return list(dict.fromkeys(food for line in lines for food in parse_ingredient(line).foods))


def shares(counts: Counter[str | None]) -> str:
    return ", ".join(f"{course} {n / counts.total():.1%}" for course, n in counts.most_common())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", type=Path, help="a recipes file")
    parser.add_argument("labels", type=Path, help="a CSV file with recipe_id and course")
    parser.add_argument("--ids", choices=["all", "even", "odd"], default="all")
    arguments = parser.parse_args()

    table = read(arguments.recipes).recipes
    rows = table.select("recipe_id", "name", "tags", "ingredients", *Panel._fields).rows()
    recipes = {
        recipe_id: (name, tags or [], foods_in(lines or []), Panel(*panel))
        for recipe_id, name, tags, lines, *panel in rows
    }
    start = time.perf_counter()
    courses = {recipe_id: infer_course(*recipe) for recipe_id, recipe in recipes.items()}
    microseconds = 1e6 * (time.perf_counter() - start) / len(recipes)
    named = sum(dish_of(name or "") is not None for name, *_ in recipes.values())
    print(f"{len(recipes):,} recipes, {microseconds:.0f} µs each")
    print(f"Titles with a dish: {named / len(recipes):.1%}")
    print(f"Courses: {shares(Counter(courses.values()))}\n")

    inferred: defaultdict[str, Counter[str | None]] = defaultdict(Counter)
    for recipe_id, label in read_labels(arguments.labels, arguments.ids).items():
        if recipe_id in courses:
            inferred[label][courses[recipe_id]] += 1
    for label, counts in sorted(inferred.items()):
        print(f"{label}: {counts[label] / counts.total():.1%} of {counts.total()} agree")
        print(f"  {shares(counts)}")


if __name__ == "__main__":
    main()
