"""Tables as files that `palate.read` takes."""

from pathlib import Path

import polars as pl

from palate.data.dataset import Dataset
from palate.writing import replacing


def write_table(table: pl.DataFrame, path: Path) -> None:
    """As Parquet, without the columns that hold nothing."""
    with replacing(path) as draft:
        table.select(column for column in table if column.count()).write_parquet(draft)


def write_tables(data: Dataset, folder: Path) -> None:
    """For data whose opinions all follow from stars."""
    write_table(data.recipes, folder / "recipes.parquet")
    write_table(data.interactions.drop("opinion"), folder / "interactions.parquet")
