"""From a `Dataset` to the `Graph` that models train on."""

import numpy as np
import polars as pl
from scipy import sparse

from palate.data import splits
from palate.data.dataset import Dataset
from palate.data.features import RELATIONS
from palate.food.nutrients import NUTRIENTS
from palate.models.graph import FOUR_STAR_WEIGHT, Graph
from palate.models.validation import FEWEST_USERS, MOST_USERS
from palate.scoring.arrays import Flags, Ints
from palate.trained.content import Content, Tfidf

VALIDATION_SHARE = 0.15


def graph_of(data: Dataset, seed: int = 0) -> Graph:
    """The data as arrays, with its validation rows chosen."""
    weight = FOUR_STAR_WEIGHT + (1 - FOUR_STAR_WEIGHT) * (pl.col("rating").clip(4, 5) - 4)
    weights = data.interactions.select(weight.fill_null(1)).to_series().to_numpy()
    tfidf = Tfidf.of(data.described["terms"])
    content = _matrix(tfidf.encode(data.described["terms"]))
    relations = {
        name: (content[:, _shuffled(np.flatnonzero(columns))] > 0).astype(np.float32)
        for name in RELATIONS
        if (columns := tfidf.terms.str.starts_with(f"{name}:")).any()
    }
    return Graph(
        shape=(len(data.user_ids), len(data.recipes)),
        relations=relations,
        content=content,
        nutrients=data.recipes.select(NUTRIENTS).to_numpy(),
        users=data.user_rows,
        recipes=data.recipe_rows,
        weights=(weights * data.strengths).astype(np.float32),
        ages=splits.ages(data).astype(np.float32),
        held_out=_validation_rows(data, seed),
    )


def _matrix(content: Content) -> sparse.csr_array:
    rows = content.rows
    return sparse.csr_array((content.weights, rows.items, rows.offsets), (len(rows), content.width))


def _shuffled(columns: Ints) -> Ints:
    """Threads split a graph by node. With the commonest entities first, one would do most work."""
    return np.random.default_rng(0).permutation(columns)


def _validation_rows(data: Dataset, seed: int) -> Flags:
    """The latest rows, if enough users have likes on both sides of that moment."""
    latest = splits.by_time(data, VALIDATION_SHARE)
    before, after = (data.user_rows[(data.strengths > 0) & rows] for rows in (~latest, latest))
    if len(np.intersect1d(before, after)) >= max(FEWEST_USERS, min(len(data.user_ids) / 10, 1000)):
        return latest
    return splits.by_user(data, VALIDATION_SHARE, seed, MOST_USERS)
