"""The meals of a day, and what the planner needs to know of each recipe."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from cachetools import cached

from palate.food.health import CRITERIA, Health
from palate.food.nutrients import densities
from palate.food.staples import PLAIN, PROTEINS, STARCHES, staple_of
from palate.ranking.query import DEFAULT_CALORIES
from palate.scoring.arrays import Flags, Floats
from palate.trained.catalogue import Catalogue

CALORIE_TOLERANCE = 0.1
"""How far a day may be from its target, as a share of it."""


_LISTED = tomllib.loads((files("palate.planning") / "meals.toml").read_text(encoding="utf-8"))
NEVER_SIDES: list[str] = _LISTED["sides"]["never"]
STARCHY_DISHES: dict[str, list[str]] = _LISTED["starches"]

MARGIN = 0.005
"""Each limit is drawn in by this share, so that a plan that just fails it is still in range."""
LEAST_KNOWN = 0.25
"""A range is aimed at if at least this share of the recipes can decide it."""


@dataclass(frozen=True)
class Meal:
    """An entry of meals.toml, which says what each field is for."""

    share: float
    hour: int
    courses: Sequence[str]
    filling: Sequence[str] = ()
    dishes: Sequence[str] = ()
    sides: Sequence[str] = ()


MEALS = {name: Meal(**fields) for name, fields in _LISTED["meals"].items()}


def meal_calories(meals: Sequence[str], calories: float) -> dict[str, float]:
    """Each meal's part of a day's energy. A snack on top of three meals makes them smaller."""
    whole = max(1, sum(MEALS[meal].share for meal in meals))
    return {meal: calories * MEALS[meal].share / whole for meal in meals}


def portions(calories: float) -> list[float]:
    """The numbers of servings that someone might eat of one dish: up to two at 2,000 kcal."""
    most_halves = round(4 * max(1, calories / DEFAULT_CALORIES))
    return [halves / 2 for halves in range(1, most_halves + 1)]


@dataclass(frozen=True, eq=False)
class RecipeFeatures:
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
def features_of(catalogue: Catalogue) -> RecipeFeatures:
    kinds = _kinds(catalogue.recipes)
    return RecipeFeatures(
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


@dataclass(frozen=True, eq=False)
class Goals:
    """A plan keeps a limit if its dishes' excesses, weighted by their energy, sum to 0 or less."""

    excess: Floats
    """(recipes, limits): how far past each limit, as a share of it. Negative is within it."""
    gaps: Flags
    """The recipes that would leave a range or calories unknown. Their excess is the average."""


def goals_of(health: Health, calories: Floats, among: Flags) -> Goals:
    """The limits that the recipes `among` can decide."""
    weighed = ~np.isnan(calories)
    known = health.known & weighed[:, None]
    enough = max(1, LEAST_KNOWN * among.sum())
    decidable = known[among].sum(axis=0) >= enough
    columns = [np.empty((len(calories), 0))]
    for at in np.flatnonzero(decidable):
        criterion, values = CRITERIA[at], health.values[:, at]
        values = np.where(known[:, at], values, values[known[:, at] & among].mean())
        if criterion.low is not None:
            columns.append(1 - values / criterion.low + MARGIN)
        if criterion.high is not None:
            columns.append(values / criterion.high - 1 + MARGIN)
    gaps = ~known[:, decidable].all(axis=1) | (~weighed & (weighed[among].sum() >= enough))
    return Goals(np.column_stack(columns), gaps)
