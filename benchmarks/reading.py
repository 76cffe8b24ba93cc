"""Time palate beside pandas with `ast.literal_eval`, on a published set grown to its full size.

    python benchmarks/reading.py SAMPLE_FOLDER

The folder holds a sample of foodRecSys-V1 (core-data*.csv) or of Food.com (RAW_*.csv). Its rows
are repeated under new ids in a temporary folder.
"""

import argparse
import ast
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from palate.data.reading import read


@dataclass(frozen=True)
class FullSize:
    recipes_file: str
    id_column: str
    recipes: int
    users: int
    ratings: Mapping[str, int]
    """The number of rows in each file."""
    date_column: str
    plain_columns: tuple[str, ...]
    literal_columns: tuple[str, ...]


SETS = (
    FullSize(
        recipes_file="core-data_recipe.csv",
        id_column="recipe_id",
        recipes=45_630,
        users=68_768,
        ratings={"core-data-train_rating.csv": 800_000, "core-data-test_rating.csv": 300_000},
        date_column="dateLastModified",
        plain_columns=("recipe_name", "image_url", "ingredients"),
        literal_columns=("cooking_directions", "nutritions"),
    ),
    FullSize(
        recipes_file="RAW_recipes.csv",
        id_column="id",
        recipes=231_637,
        users=200_000,
        ratings={"RAW_interactions.csv": 1_100_000},
        date_column="date",
        plain_columns=("name", "minutes"),
        literal_columns=("tags", "nutrition", "steps", "ingredients"),
    ),
)


def repeated(path: Path, rows: int) -> pl.DataFrame:
    sample = pl.read_csv(path, infer_schema=False)
    return sample[np.arange(rows) % sample.height]


def grow(sample: Path, folder: Path, size: FullSize) -> None:
    random = np.random.default_rng(0)
    recipes = repeated(sample / size.recipes_file, size.recipes)
    recipes = recipes.with_columns(pl.int_range(size.recipes).alias(size.id_column))
    recipes.write_csv(folder / size.recipes_file)
    for name, rows in size.ratings.items():
        repeated(sample / name, rows).with_columns(
            user_id=random.integers(size.users, size=rows),
            recipe_id=random.integers(size.recipes, size=rows),
        ).write_csv(folder / name)


def read_with_pandas(folder: Path, size: FullSize) -> None:
    """Only the columns that palate keeps, and none of its checks."""
    columns = [size.id_column, *size.plain_columns, *size.literal_columns]
    recipes = pd.read_csv(folder / size.recipes_file, usecols=columns)
    for column in size.literal_columns:
        recipes[column] = recipes[column].map(ast.literal_eval, na_action="ignore")
    for name in size.ratings:
        log = pd.read_csv(
            folder / name, usecols=["user_id", "recipe_id", "rating", size.date_column]
        )
        pd.to_datetime(log[size.date_column].str.strip(), format="ISO8601")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path)
    sample = parser.parse_args().sample
    size = next((each for each in SETS if (sample / each.recipes_file).exists()), None)
    if size is None:
        parser.error(f"{sample} has no {' or '.join(each.recipes_file for each in SETS)}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        grow(sample, folder, size)
        ours = seconds(lambda: read(folder, estimate=False))
        theirs = seconds(lambda: read_with_pandas(folder, size))
    print(f"{size.recipes:,} recipes, {sum(size.ratings.values()):,} ratings")
    print(f"palate {ours:.1f} s, pandas {theirs:.1f} s: {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main()
