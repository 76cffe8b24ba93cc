"""Vectors as Parquet, for a vector index."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from palate.errors import PalateError
from palate.ranking.model import TrainedModel
from palate.scoring.arrays import Floats, Vectors
from palate.writing import replacing


def export(
    model: TrainedModel,
    cards: pl.DataFrame,
    user_ids: pl.Series,
    user_vectors: Floats,
    retired: Collection[str],
    folder: Path,
) -> None:
    users, vectors = Vectors(user_vectors, model.recipe_vectors, model.bias).with_bias_folded_in()
    findings = model.catalogue.recipes.select("likes", "allergens", "unreadable")
    recipes = cards.hstack(findings).with_columns(vector=pl.Series(vectors))
    tables = {
        folder / "users.parquet": pl.DataFrame({"user_id": user_ids, "vector": users}),
        folder / "recipes.parquet": recipes.filter(~pl.col("recipe_id").is_in(list(retired))),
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
