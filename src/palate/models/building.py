"""From a `Dataset` to the `Graph` that models train on."""

import numpy as np
import polars as pl
from scipy import sparse

from palate.data import splits
from palate.data.dataset import Dataset
from palate.data.entities import entities
from palate.food.nutrients import NUTRIENTS
from palate.models.graph import Graph, incidence

VALIDATION_SHARE = 0.15
VALIDATION_USERS = 10_000
"""Enough to choose settings by; more would only make each measurement slower."""
FOUR_STAR_WEIGHT = 0.75
"""Five stars, and a like with no stars, weigh 1."""


def graph_of(data: Dataset, seed: int = 0) -> Graph:
    """The data as arrays, with its validation rows chosen."""
    weight = FOUR_STAR_WEIGHT + (1 - FOUR_STAR_WEIGHT) * (pl.col("rating").clip(4, 5) - 4)
    weights = data.interactions.select(weight.fill_null(1)).to_series().to_numpy()
    age = (pl.col("date").max() - pl.col("date")).dt.total_days(fractional=True)
    return Graph(
        shape=(len(data.user_ids), len(data.recipes)),
        relations=_relations(data.recipes),
        nutrients=data.recipes.select(NUTRIENTS).to_numpy(),
        users=data.user_rows,
        recipes=data.recipe_rows,
        weights=(weights * data.liked).astype(np.float32),
        days=data.interactions.select(age.cast(pl.Float32)).to_series().to_numpy(),
        held_out=splits.by_user(data, VALIDATION_SHARE, seed, VALIDATION_USERS),
    )


def _relations(recipes: pl.DataFrame) -> dict[str, sparse.csr_array]:
    """An entity of one recipe links it to nothing, and is left out."""
    shared = entities(recipes).filter(pl.len().over("relation", "entity") > 1)
    numbered = shared.with_columns(pl.col("entity").rank("dense").over("relation") - 1)
    return {
        str(relation): incidence(rows["recipe"].to_numpy(), rows["entity"].to_numpy(), len(recipes))
        for (relation,), rows in numbered.group_by("relation", maintain_order=True)
    }
