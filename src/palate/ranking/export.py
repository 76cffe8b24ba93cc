"""Vectors as Parquet, for a vector index."""

from pathlib import Path

import polars as pl

from palate.errors import PalateError
from palate.ranking.model import TrainedModel
from palate.writing import replacing


def export(model: TrainedModel, cards: pl.DataFrame, folder: Path) -> None:
    users, recipes = model.vectors.with_bias_folded_in()
    findings = model.catalogue.recipes.select("likes", "allergens", "unreadable")
    tables = {
        folder / "users.parquet": pl.DataFrame({"user_id": model.tastes.ids, "vector": users}),
        folder / "recipes.parquet": cards.hstack(findings).with_columns(vector=pl.Series(recipes)),
    }
    for path in tables:
        if path.exists() and not _is_export(path):
            raise PalateError(f"{path} exists and is not an export. Give another folder.")
    for path, table in tables.items():
        with replacing(path) as draft:
            table.write_parquet(draft)


def _is_export(path: Path) -> bool:
    try:
        return "vector" in pl.scan_parquet(path, glob=False).collect_schema()
    except (OSError, pl.exceptions.PolarsError):
        return False
