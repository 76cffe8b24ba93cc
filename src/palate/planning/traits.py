"""What a planner needs to know of every recipe, worked out once for a catalogue."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from cachetools import cached

from palate.food.nutrients import densities
from palate.food.staples import PLAIN, PROTEINS, STARCHES, staple_of
from palate.planning.meals import MEALS, NEVER_SIDES, STARCHY_DISHES, Meal
from palate.ranking.catalogue import Catalogue
from palate.scoring.arrays import Flags, Floats


@dataclass(frozen=True, eq=False)
class Traits:
    kinds: pl.DataFrame
    """Each recipe's course, dish, family, protein and starch, and whether it is a soup."""
    amounts: Floats
    """(recipes, nutrients) in a serving; NaN where unknown or not stated for a serving."""
    minutes: Floats
    mains: dict[str, Flags]
    """For each meal, the recipes that suit it."""
    sides: dict[str, Flags]

    @property
    def calories(self) -> Floats:
        return self.amounts[:, 0]


@cached(WeakKeyDictionary(), key=lambda catalogue: catalogue)
def traits_of(catalogue: Catalogue) -> Traits:
    kinds = _kinds(catalogue.recipes)
    return Traits(
        kinds,
        _amounts(catalogue),
        catalogue.recipes["minutes"].to_numpy(),
        mains={name: _where(kinds, _is_main(meal)) for name, meal in MEALS.items()},
        sides={name: _where(kinds, _is_side(meal)) for name, meal in MEALS.items()},
    )


def _amounts(catalogue: Catalogue) -> Floats:
    health = catalogue.health
    amounts = np.column_stack([densities(health.amounts)[:, 0], health.amounts[:, 1:]])
    return np.where(np.reshape(health.per_serving, (-1, 1)), amounts, np.nan)


def _kinds(recipes: pl.DataFrame) -> pl.DataFrame:
    names = pl.col("ingredient_names")
    every_name = recipes["ingredient_names"].explode().drop_nulls().unique()
    staples = {name: staple_of(name) for name in every_name}

    def first_of(kinds: tuple[str, ...]) -> pl.Expr:
        places = {name: kinds.index(kind) for name, kind in staples.items() if kind in kinds}
        place = pl.element().replace_strict(places, default=None, return_dtype=pl.Int8)
        return pl.lit(pl.Series(kinds)).gather(names.list.eval(place).list.min())

    plain = [*PLAIN, *(name for name, kind in staples.items() if kind in STARCHES)]
    bread = pl.when(pl.col("course") == "bread").then("course")
    implied = [pl.when(_is_one_of(of)).then(pl.lit(kind)) for kind, of in STARCHY_DISHES.items()]
    return recipes.select(
        "course",
        "dish",
        "family",
        soup=pl.when(pl.col("course") == "soup").then("course"),
        protein=first_of(PROTEINS),
        starch=pl.coalesce(bread, *implied, first_of(STARCHES)),
        plain=(names.list.len() > 0) & names.list.eval(pl.element().is_in(plain)).list.all(),
    )


def _is_main(meal: Meal) -> pl.Expr:
    course = pl.col("course")
    suits = (
        course.is_in(meal.courses)
        | (course.is_in(meal.filling) & pl.col("protein").is_not_null())
        | (pl.col("dish").is_in(meal.dishes) & (course != "dessert"))
    )
    return suits & ~pl.col("plain") if meal.sides else suits


def _is_side(meal: Meal) -> pl.Expr:
    meaty = pl.col("protein").is_not_null() & (pl.col("protein") != "beans")
    return pl.col("course").is_in(meal.sides) & ~_is_one_of(NEVER_SIDES) & ~meaty


def _is_one_of(dishes: list[str]) -> pl.Expr:
    return pl.any_horizontal(pl.col("dish", "family").is_in(dishes)).fill_null(False)


def _where(kinds: pl.DataFrame, condition: pl.Expr) -> Flags:
    return kinds.select(condition.fill_null(False)).to_series().to_numpy()
