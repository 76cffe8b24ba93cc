"""Recipes and what users made of them, in clean tables."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from palate.data.report import Finding
from palate.data.schema import Opinion
from palate.scoring.arrays import Flags, Ints


@dataclass(frozen=True, eq=False)
class Dataset:
    """Make one with `palate.read` or `palate.simulate`."""

    recipes: pl.DataFrame
    """Every column of `schema.RECIPES`; one row for each id. Null is unknown."""
    interactions: pl.DataFrame
    """Every column of `schema.INTERACTIONS`; one row for each user and recipe, all in `recipes`."""
    findings: tuple[Finding, ...] = ()
    layout: str = "palate"
    """The layout that the files were recognised as."""

    @cached_property
    def user_ids(self) -> pl.Series:
        """Everyone with any row, sorted."""
        return self.interactions["user_id"].unique().sort()

    @cached_property
    def user_rows(self) -> Ints:
        """For each interaction, its user's place in `user_ids`."""
        return places(self.interactions["user_id"], self.user_ids)

    @cached_property
    def recipe_rows(self) -> Ints:
        """For each interaction, its recipe's row in `recipes`."""
        return places(self.interactions["recipe_id"], self.recipes["recipe_id"])

    @cached_property
    def liked(self) -> Flags:
        """For each interaction, whether it is a like."""
        return (self.interactions["opinion"] == Opinion.LIKE).to_numpy()


def places(ids: pl.Series, among: pl.Series) -> Ints:
    """Where each id stands in `among`, or -1."""
    numbers = pl.int_range(len(among), dtype=pl.Int32, eager=True)
    return ids.replace_strict(among, numbers, default=-1, return_dtype=pl.Int32).to_numpy()
