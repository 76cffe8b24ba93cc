"""A split as files, for a model that is trained elsewhere."""

import json
from pathlib import Path

import polars as pl

from palate.data.saving import write_table
from palate.data.schema import Opinion
from palate.errors import PalateError
from palate.evaluation.holdout import Holdout
from palate.writing import replacing

MANIFEST = "split.json"
STARS = {Opinion.DISLIKE: 1, Opinion.SEEN: 3}
"""A like needs none."""


def write_handout(holdout: Holdout, folder: Path) -> None:
    """Write all that a model may know. The held-out rows stay behind."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / MANIFEST).exists():
        raise PalateError(f"{folder} holds files that are no split. Give a new or empty folder.")
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps({"protocol": holdout.protocol.name, "seed": holdout.seed}))
    tables = {
        "train/recipes": holdout.train.recipes,
        "train/interactions": _in_stars(holdout.train.interactions),
        "users": holdout.known.user_ids.gather(holdout.targets.users).to_frame(),
        "histories": _in_stars(holdout.histories),
        "new_recipes": holdout.new_recipes,
    }
    for name, table in tables.items():
        path = folder / f"{name}.parquet"
        if table.is_empty():
            path.unlink(missing_ok=True)
        else:
            write_table(table, path)


def _in_stars(rows: pl.DataFrame) -> pl.DataFrame:
    """An opinion that came from an event becomes stars, so that the file needs no mapping."""
    stars = pl.col("opinion").replace_strict(STARS, default=None, return_dtype=pl.Float32)
    return rows.with_columns(pl.col("rating").fill_null(stars)).drop("opinion")
