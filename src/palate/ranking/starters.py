"""Dishes for a newcomer to pick from, chosen so that the picks tell tastes apart."""

from collections.abc import Iterator
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from palate.scoring.arrays import Flags, Ints
from palate.trained.model import TrainedModel

OF_EACH_GROUP = 8
"""A tile is one of the best-known so many of its cuisine or kind, so that people can judge it."""
SAME_FAMILY_PENALTY, NOT_MAIN_PENALTY = 1, 0.3


def cuisines_of(recipes: pl.DataFrame) -> pl.Series:
    """Each recipe's cuisines, in lower case."""
    cuisines = recipes["cuisine"].str.to_lowercase().str.split(",")
    return cuisines.list.eval(pl.element().str.strip_chars())


def starters(model: TrainedModel, eligible: Flags | None, count: int) -> Ints:
    """One of each cuisine, or else of each family of dishes, and then another of each.

    Of a group, it is the recipe whose vector is least like those of the tiles before it.
    """
    catalogue = model.catalogue
    families, is_main = catalogue.numbered("family"), catalogue.recipes["course"].eq_missing("main")
    chosen: list[int] = []
    for group in islice(_turns(catalogue.recipes, eligible), count):
        rows = np.array([row for row in group if row not in chosen])
        vectors = model.recipe_vectors[[*rows, *chosen]]
        units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        likeness = (units[: len(rows)] @ units[len(rows) :].T).max(axis=1, initial=0)
        likeness += SAME_FAMILY_PENALTY * np.isin(families[rows], families[chosen])
        likeness += NOT_MAIN_PENALTY * ~is_main.to_numpy()[rows]
        chosen.append(int(rows[likeness.argmin()]))
    return np.array(chosen, int)


def _turns(recipes: pl.DataFrame, eligible: Flags | None) -> Iterator[list[int]]:
    """Each group's best-known recipes, once for each of them. The largest groups come first."""
    table = recipes.select("likes", "family", "course", cuisine=cuisines_of(recipes).list.first())
    table = table.with_row_index("row").filter(True if eligible is None else eligible)
    has_cuisine = pl.col("cuisine").is_not_null() & (pl.len().over("cuisine") > 1)
    groups = (
        table.with_columns(is_cuisine=has_cuisine)
        .filter(~pl.col("course").is_in(["condiment", "drink"]).fill_null(False))
        .group_by(group=pl.when("is_cuisine").then("cuisine").otherwise("family"))
        .agg(
            pl.col("row").sort_by("likes", "row", descending=[True, False]).head(OF_EACH_GROUP),
            pl.col("is_cuisine").any(),
            size=(pl.col("likes") + 1).sum(),
        )
        .sort("is_cuisine", "size", "group", descending=True)
    )
    for turn in zip_longest(*([rows] * len(rows) for rows in groups["row"].to_list())):
        yield from filter(None, turn)
