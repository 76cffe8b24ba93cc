"""Recipes and what users made of them, in clean tables."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from palate.data.descriptions import describe
from palate.data.findings import Finding
from palate.data.places import places
from palate.data.schema import Opinion
from palate.errors import PalateError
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

    @cached_property
    def described(self) -> pl.DataFrame:
        """The recipes with their courses, dishes and terms worked out."""
        return describe(self.recipes)

    def keep(self, rows: Flags) -> Self:
        """The same recipes, with only the flagged interactions."""
        return self.with_interactions(self.interactions.filter(rows))

    def with_interactions(self, interactions: pl.DataFrame) -> Self:
        """The same recipes, which need not be described again, with other interactions."""
        other = replace(self, interactions=interactions)
        vars(other)["described"] = self.described
        return other


def dataset_for(caller: str, data: object) -> Dataset:
    """Refuse a path or a frame that was given in place of a dataset."""
    if not isinstance(data, Dataset):
        raise PalateError(f"{caller} takes what palate.read returns, not a {type(data).__name__}.")
    return data
