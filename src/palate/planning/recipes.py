"""The meals of a day, and what the planner needs to know of each recipe."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from cachetools import cached

from palate.food.flavour import flavour_of
from palate.food.health import CRITERIA, Health
from palate.food.nutrients import NUTRIENTS, densities
from palate.food.staples import PLAIN, PROTEINS, STARCHES, staple_of
from palate.planning.shopping import is_metric
from palate.planning.sides import has_words, side_kind
from palate.scoring.arrays import Flags, Floats, Ints
from palate.trained.catalogue import Catalogue

_LISTED = tomllib.loads((files("palate.planning") / "meals.toml").read_text(encoding="utf-8"))
_MAINS: dict[str, list[str]] = _LISTED["mains"]
STARCHY_DISHES: dict[str, list[str]] = _LISTED["starches"]

CALORIE_TOLERANCE = 0.1
"""How far a day may be from its target, as a share of it."""
DAY_TOLERANCE = CALORIE_TOLERANCE - 0.005
"""The solver aims a little inside that."""
MARGIN = 0.015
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
    large: bool = False


MEALS = {name: Meal(**fields) for name, fields in _LISTED["meals"].items()}


def meal_calories(meals: Sequence[str], calories: float) -> dict[str, float]:
    """Each meal's part of a day's energy. A snack on top of three meals makes them smaller."""
    whole = max(1, sum(MEALS[meal].share for meal in meals))
    return {meal: calories * MEALS[meal].share / whole for meal in meals}


@dataclass(frozen=True, eq=False)
class RecipeFeatures:
    kinds: pl.DataFrame
    """Each recipe's `course`, `dish`, `family`, `protein`, `starch` and kind of `side`, whether it
    is a `soup`, and its `title` (with its cuisine) and `foods` as plain text."""
    amounts: Floats
    """(recipes, nutrients) in a serving; NaN where unknown or not stated for a serving."""
    minutes: Floats
    yields: Floats
    mains: dict[str, Flags]
    """For each meal, the recipes that suit it."""
    makeshifts: Flags
    """The savoury dishes of no known course, and the slighter mains, for want of better."""
    sides: Flags
    keeps: Flags
    """Whether leftovers of it are worth eating."""
    is_metric: bool
    """Of the whole collection, so that a list keeps its units when a meal changes."""

    @property
    def calories(self) -> Floats:
        return self.amounts[:, 0]


@cached(WeakKeyDictionary(), key=lambda catalogue: catalogue)
def features_of(catalogue: Catalogue) -> RecipeFeatures:
    kinds = _kinds(catalogue)
    is_perishable = (
        _is_one_of(_MAINS["eaten_fresh"])
        | pl.col("protein").is_in(["fish", "shellfish"]).fill_null(False)
        | has_words("title", ["salad", "slaw", "coleslaw"])
    )
    return RecipeFeatures(
        kinds,
        _amounts(catalogue),
        catalogue.recipes["minutes"].to_numpy(),
        catalogue.recipes["servings"].to_numpy(),
        mains={name: _where(kinds, _is_main(meal)) for name, meal in MEALS.items()},
        makeshifts=_where(kinds, (pl.col("course").fill_null("main") == "main") & _is_savoury()),
        sides=kinds["side"].is_not_null().to_numpy(),
        keeps=_where(kinds, ~is_perishable),
        is_metric=is_metric(catalogue.recipes),
    )


def _amounts(catalogue: Catalogue) -> Floats:
    health = catalogue.health
    amounts = np.column_stack([densities(health.amounts)[:, 0], health.amounts[:, 1:]])
    return np.where(np.reshape(health.per_serving, (-1, 1)), amounts, np.nan)


def _kinds(catalogue: Catalogue) -> pl.DataFrame:
    recipes, names = catalogue.recipes, pl.col("ingredient_names")
    every_name = recipes["ingredient_names"].explode().drop_nulls().unique()
    staples = {name: staple_of(name) for name in every_name}
    flavours = {name: flavour_of(name) for name in every_name}

    def first_of(kinds: tuple[str, ...]) -> pl.Expr:
        places = {name: kinds.index(kind) for name, kind in staples.items() if kind in kinds}
        place = pl.element().replace_strict(places, default=None, return_dtype=pl.Int8)
        return pl.lit(pl.Series(kinds)).gather(names.list.eval(place).list.min())

    def count(*kinds: str) -> pl.Expr:
        among = [name for name, kind in flavours.items() if kind in kinds]
        return names.list.eval(pl.element().is_in(among)).list.sum()

    plain = [*PLAIN, *(name for name, kind in staples.items() if kind in STARCHES)]
    bread = pl.when(pl.col("course") == "bread").then("course")
    implied = [pl.when(_is_one_of(of)).then(pl.lit(kind)) for kind, of in STARCHY_DISHES.items()]
    cuisine = pl.col("cuisine").str.to_lowercase()
    kinds = recipes.select(
        "course",
        "dish",
        "family",
        soup=pl.when(pl.col("course") == "soup").then("course"),
        protein=first_of(PROTEINS),
        starch=pl.coalesce(bread, *implied, first_of(STARCHES)),
        plain=(names.list.len() > 0) & names.list.eval(pl.element().is_in(plain)).list.all(),
        sweet=(count("sweet") > count("savoury")) & (count("meat") == 0),
        sugar_share=densities(catalogue.health.amounts)[:, NUTRIENTS.index("sugar_g")] / 100,
        title=pl.concat_str(catalogue.plain_names, cuisine, separator=" / ", ignore_nulls=True),
        foods=names.list.join(" / "),
    )
    named = pl.when(has_words("title", _MAINS["bread_words"])).then(pl.lit("bread"))
    kinds = kinds.with_columns(starch=pl.coalesce("starch", named))
    return kinds.with_columns(side=side_kind()).rechunk()


def _is_main(meal: Meal) -> pl.Expr:
    course, has_protein = pl.col("course"), pl.col("protein").is_not_null()
    suits = (
        course.is_in(meal.courses)
        | (course.is_in(meal.filling) & has_protein)
        | (pl.col("dish").is_in(meal.dishes) & (course != "dessert"))
    )
    if not meal.large:
        return suits
    is_slight = _is_one_of(_MAINS["need_protein"]) & ~has_protein & ~course.is_in(["soup"])
    is_hearty = pl.col("starch").eq_missing("pasta") & ~_is_one_of(["grains"])
    is_hearty |= pl.col("dish").is_in(meal.dishes)
    return suits & _is_savoury() & (~is_slight | is_hearty)


def _is_savoury() -> pl.Expr:
    """Whether a recipe is a savoury dish, and not a pudding, a dip or the makings of a dish."""
    is_named = _is_one_of(_MAINS["never"]) | has_words("title", _MAINS["never_words"])
    return ~(pl.col("plain") | pl.col("sweet") | is_named)


def _is_one_of(dishes: list[str]) -> pl.Expr:
    return pl.any_horizontal(pl.col("dish", "family").is_in(dishes)).fill_null(False)


def _where(kinds: pl.DataFrame, condition: pl.Expr) -> Flags:
    return kinds.select(condition.fill_null(False)).to_series().to_numpy()


@dataclass(frozen=True, eq=False)
class Goals:
    """A plan keeps a limit if its dishes' excesses, weighted by their energy, sum to 0 or less."""

    excess: Floats
    """(recipes, limits): how far past each limit, as a share of it. Negative is within it."""
    criteria: Ints
    """For each limit, its index in `CRITERIA`. A range has two limits."""
    gaps: Flags
    """The recipes that would leave a range or calories unknown. Their excess is the average."""


def goals_of(health: Health, calories: Floats, among: Flags) -> Goals:
    """The limits that the recipes `among` can decide."""
    weighed = ~np.isnan(calories)
    known = health.known & weighed[:, None]
    enough = max(1, LEAST_KNOWN * among.sum())
    decidable = known[among].sum(axis=0) >= enough
    columns = [np.empty((len(calories), 0))]
    criteria: list[int] = []
    for at in np.flatnonzero(decidable).tolist():
        criterion, values = CRITERIA[at], health.values[:, at]
        values = np.where(known[:, at], values, values[known[:, at] & among].mean())
        if criterion.low is not None:
            columns.append(1 - values / criterion.low + MARGIN)
        if criterion.high is not None:
            columns.append(values / criterion.high - 1 + MARGIN)
        criteria += [at] * ((criterion.low is not None) + (criterion.high is not None))
    gaps = ~known[:, decidable].all(axis=1) | (~weighed & (weighed[among].sum() >= enough))
    return Goals(np.column_stack(columns), np.array(criteria, int), gaps)
