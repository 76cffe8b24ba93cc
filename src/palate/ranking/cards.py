"""The columns of a `Recommendation` that depend on the recipe alone."""

from functools import cached_property
from typing import Any

import polars as pl

from palate.food.health import CRITERIA, RED_LIGHTS
from palate.ranking.catalogue import Catalogue
from palate.scoring.arrays import Flags


class Cards:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._rows: dict[int, tuple[Any, ...]] = {}

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for every recipe."""
        return _table(self.catalogue)

    def row(self, recipe: int) -> list[Any]:
        """One recipe's cells. They are kept, as leaving the table costs more than ranking does."""
        if recipe not in self._rows:
            self._rows[recipe] = self.table.row(recipe)
        return [cell.copy() if type(cell) is list else cell for cell in self._rows[recipe]]


def _table(catalogue: Catalogue) -> pl.DataFrame:
    health, criteria = catalogue.health, [criterion.name for criterion in CRITERIA]
    return catalogue.recipes.select(
        "recipe_id",
        "name",
        "course",
        "minutes",
        "image_url",
        health=pl.Series(health.points, nan_to_null=True).cast(pl.Int8),
        health_known=pl.Series(health.known.sum(axis=1), dtype=pl.Int8),
        met=_names(health.met, criteria),
        missed=_names(health.known & ~health.met, criteria),
        red_lights=_names(health.red, list(RED_LIGHTS)),
        contains="contains",
        may_contain="may_contain",
        ingredients_read=pl.col("unreadable").is_null(),
    )


def _names(flags: Flags, names: list[str]) -> pl.Series:
    """For each row, the names of its flagged columns."""
    bits = [1 << at for at in range(len(names))]
    subsets = [
        [name for name, bit in zip(names, bits, strict=True) if subset & bit]
        for subset in range(1 << len(names))
    ]
    return pl.Series(subsets, dtype=pl.List(pl.String)).gather(flags @ bits)
