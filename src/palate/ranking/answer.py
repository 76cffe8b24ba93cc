"""Lists as users get them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

import polars as pl

from palate.food.health import CRITERIA, RED_LIGHTS
from palate.ranking.catalogue import Catalogue
from palate.scoring.arrays import Flags


@dataclass(frozen=True)
class Recommendation:
    """One place in a list. Tables have the same columns."""

    user_id: str | None
    rank: int
    """From 1."""
    score: float
    """Taste, before the dial. In a list of what is popular, likes; in `similar`, likeness."""
    recipe_id: str
    name: str | None
    course: str | None
    health: int | None
    """WHO points, from 0 to 7; None when no criterion is known."""
    health_known: int
    """How many of the seven criteria the nutrients decide."""
    met: list[str]
    missed: list[str]
    red_lights: list[str]
    contains: list[str]
    may_contain: list[str]
    ingredients_read: bool
    """False if the two lists above may be short, because a line is missing or not recognised."""
    reason: str | None = None
    because: list[str] | None = None
    """The ids of the liked recipes that the reason names."""


@dataclass(frozen=True, eq=False)
class Answer(Sequence[Recommendation]):
    """One list, or the lists of several users one after another."""

    table: pl.DataFrame
    """A row for each recommendation."""
    avoided: tuple[str, ...] = ()
    """The allergens, foods and diets that were applied."""
    notes: tuple[str, ...] = ()
    """What the reader should know: that a list is only what is popular, or why it is short."""

    @cached_property
    def recipes(self) -> list[Recommendation]:
        return [Recommendation(**row) for row in self.table.iter_rows(named=True)]

    def __len__(self) -> int:
        return len(self.table)

    @overload
    def __getitem__(self, index: int) -> Recommendation: ...
    @overload
    def __getitem__(self, index: slice) -> list[Recommendation]: ...
    def __getitem__(self, index: int | slice) -> Recommendation | list[Recommendation]:
        return self.recipes[index]

    def __repr__(self) -> str:
        shown = self.table.select("rank", "recipe_id", "name", "score", "health")
        return "\n".join([repr(shown), *self.notes])


def cards(catalogue: Catalogue) -> pl.DataFrame:
    """The columns of a `Recommendation` that depend on the recipe alone, for every recipe."""
    health, criteria = catalogue.health, [criterion.name for criterion in CRITERIA]
    return catalogue.recipes.select(
        "recipe_id",
        "name",
        "course",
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
