"""The store's rows as data to learn from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from palate.data.dataset import Dataset
from palate.data.schema import INTERACTIONS, RECIPES
from palate.store.store import Store


def added_recipes(rows: Sequence[dict[str, Any]]) -> Dataset:
    return Dataset(pl.DataFrame(rows, RECIPES), INTERACTIONS.to_frame())


def merged(data: Dataset, store: Store) -> Dataset:
    """The data with the store's rows on top, and without deleted users and retired recipes."""
    changes = store.changes()
    recipes = _on_top(data.recipes, added_recipes(changes.added).recipes, "recipe_id")
    recipes = recipes.filter(~pl.col("recipe_id").is_in(list(changes.retired)))
    earlier = data.interactions.filter(~pl.col("user_id").is_in(store.deleted_users()))
    log = _on_top(earlier, store.interactions(), "user_id", "recipe_id")
    log = log.join(recipes, on="recipe_id", how="semi", maintain_order="left")
    return replace(data, recipes=recipes, interactions=log)


def _on_top(earlier: pl.DataFrame, later: pl.DataFrame, *key: str) -> pl.DataFrame:
    return pl.concat([earlier.join(later, on=key, how="anti", maintain_order="left"), later])
