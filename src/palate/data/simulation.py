"""Synthetic datasets of any size: simulated users ("cooks"), recipes and ratings."""

from dataclasses import dataclass
from datetime import datetime
from importlib.resources import as_file, files
from typing import Self

import numpy as np
import polars as pl

from palate.data.dataset import Dataset
from palate.data.features import entities
from palate.data.reading import read
from palate.errors import PalateError
from palate.food.nutrients import NUTRIENTS
from palate.scoring.arrays import Flags, Floats, Ints

MOST_INTERACTIONS = 100_000_000
MOST_RECIPES = 5_000_000

SOURCES = (0.4, 0.2, 0.1, 0.3)
"""The chances of picking from a user's cuisine, each of two other favourites, or all recipes."""
STARS_TO_TASTE = (0.01, 0.02, 0.05, 0.22, 0.70)
STARS_AT_LARGE = (0.07, 0.10, 0.20, 0.30, 0.33)
ACTIVITY_SPREAD = 1.1
"""The sigma of the log-normal distribution of users' activity."""
FIRST_DAY = datetime(2022, 1, 1)
DAYS = 4 * 365


def demo_recipes() -> pl.DataFrame:
    """The bundled recipes. They are model-written, and their nutrients are illustrative."""
    with as_file(files("palate.data") / "demo_recipes.jsonl") as path:
        return read(path).recipes


def demo(seed: int = 0) -> Dataset:
    """The bundled recipes, rated by simulated cooks."""
    recipes = demo_recipes()
    rng = np.random.default_rng(seed)
    return Dataset(recipes, _ratings(recipes, 600, 9000, popularity_spread=0.5, rng=rng))


def simulate(users: int, recipes: int, interactions: int, seed: int = 0) -> Dataset:
    """Simulated cooks with tastes, who rate variations of the bundled recipes.

    Every user has at least one row. Activity and popularity both have a long tail.
    """
    if min(users, recipes) < 1 or seed < 0:
        raise PalateError("Simulate at least one user and one recipe, with a seed of 0 or more.")
    if recipes > MOST_RECIPES or interactions > MOST_INTERACTIONS:
        raise PalateError(
            f"Simulate at most {MOST_RECIPES:,} recipes and {MOST_INTERACTIONS:,} interactions."
        )
    if not users <= interactions <= users * recipes:
        raise PalateError(
            f"{users:,} users and {recipes:,} recipes need between {users:,} and "
            f"{users * recipes:,} interactions, not {interactions:,}."
        )
    rng = np.random.default_rng(seed)
    catalogue = _variations(demo_recipes(), recipes, rng)
    return Dataset(
        catalogue, _ratings(catalogue, users, interactions, popularity_spread=1.6, rng=rng)
    )


def _variations(originals: pl.DataFrame, count: int, rng: np.random.Generator) -> pl.DataFrame:
    """Random copies of `originals`, each with an extra ingredient and slightly scaled nutrients."""
    lines = originals["ingredients"].explode()
    number = pl.int_range(1, count + 1).cast(pl.String)
    portion = pl.Series(rng.lognormal(0, 0.15, count))
    return originals[rng.integers(len(originals), size=count)].with_columns(
        (pl.col(NUTRIENTS) * portion).round(1),
        recipe_id="r" + number,
        name=pl.format("{} (simulated {})", "name", number),
        ingredients=pl.concat_list(
            "ingredients", lines.gather(rng.integers(len(lines), size=count))
        ),
        instructions=pl.lit(None, pl.String),
    )


@dataclass(frozen=True)
class _RecipeGroups:
    """Recipes grouped by entity, for sampling weighted by appeal. The last group is all recipes."""

    recipes: Ints
    cumulative_popularity: Floats  # (len(recipes) + 1,)
    starts: Ints  # (groups + 1,)
    is_cuisine: Flags  # (groups,)

    @classmethod
    def of(cls, recipes: pl.DataFrame, popularity: Floats) -> Self:
        groups = (
            entities(recipes)
            .filter(pl.col("relation").is_in(["cuisine", "ingredient", "tag", "taste"]))
            .group_by("relation", "entity", maintain_order=True)
            .agg("recipe")
            # An entity that is very common, such as salt, or very rare says nothing of taste.
            .filter(pl.col("recipe").list.len().is_between(len(recipes) / 50, len(recipes) / 5))
        )
        members = np.concatenate([*groups["recipe"].to_numpy(), np.arange(len(recipes))])
        sizes = [0, *groups["recipe"].list.len(), len(recipes)]
        return cls(
            members,
            np.append(0, popularity[members].cumsum()),
            np.cumsum(sizes),
            np.append(groups["relation"] == "cuisine", False).astype(bool),
        )

    def favourites(self, cooks: int, rng: np.random.Generator) -> Ints:
        """Each cook's group for each of `SOURCES`."""
        everything = len(self.is_cuisine) - 1
        cuisines, others = np.flatnonzero(self.is_cuisine), np.flatnonzero(~self.is_cuisine)
        choices = (cuisines if len(cuisines) else others, others, others, [everything])
        return np.column_stack([rng.choice(groups, cooks) for groups in choices])

    def draw(self, groups: Ints, rng: np.random.Generator) -> Ints:
        starts, stops = self.starts[groups], self.starts[groups + 1]
        points = rng.uniform(self.cumulative_popularity[starts], self.cumulative_popularity[stops])
        return self.recipes[
            np.clip(self.cumulative_popularity.searchsorted(points) - 1, starts, None)
        ]


def _ratings(
    recipes: pl.DataFrame,
    cooks: int,
    count: int,
    popularity_spread: float,
    rng: np.random.Generator,
) -> pl.DataFrame:
    groups = _RecipeGroups.of(recipes, rng.lognormal(0, popularity_spread, len(recipes)))
    most = min(len(recipes), max(len(recipes) // 3, 2 * count // cooks))
    picks = _sample_pairs(groups, _quotas(cooks, count, most, rng), len(recipes), rng)
    cook = picks["cook"].to_numpy()
    to_taste, at_large = (rng.choice(5, count, p=p) + 1 for p in (STARS_TO_TASTE, STARS_AT_LARGE))
    day = rng.uniform(rng.uniform(0, 0.8 * DAYS, cooks)[cook], DAYS)
    log = picks.select(
        user_id="u" + (pl.col("cook") + 1).cast(pl.String),
        recipe_id=recipes["recipe_id"].gather(picks["recipe"]),
        rating=np.where(picks["to_taste"], to_taste, at_large),
        date=FIRST_DAY + pl.duration(minutes=pl.lit(pl.Series((day * 24 * 60).astype(int)))),
    )
    return read(interactions=log.sort("date", maintain_order=True)).interactions


def _quotas(cooks: int, count: int, most: int, rng: np.random.Generator) -> Ints:
    """How many recipes each cook rates: from 1 to `most`, and `count` in all."""
    activity = rng.lognormal(0, ACTIVITY_SPREAD, cooks)
    quotas = np.ones(cooks, int)
    while spare := count - quotas.sum():
        chances = activity * (quotas < most)
        quotas = np.minimum(quotas + rng.multinomial(spare, chances / chances.sum()), most)
    return quotas


def _sample_pairs(
    groups: _RecipeGroups, quotas: Ints, recipes: int, rng: np.random.Generator
) -> pl.DataFrame:
    """`cook`, `recipe` and `to_taste`: each cook draws until they have their quota of recipes."""
    favourites = groups.favourites(len(quotas), rng)
    finished, unfinished = [], pl.DataFrame()
    short, oversampling = quotas, 1
    while short.any():
        cook = np.repeat(np.arange(len(quotas)), np.minimum(short * oversampling, recipes))
        source = rng.choice(len(SOURCES), len(cook), p=SOURCES)
        recipe = groups.draw(favourites[cook, source], rng)
        if oversampling > 8:  # Weighted draws keep repeating, so sample uniformly.
            recipe, source[:] = rng.integers(recipes, size=len(cook)), len(SOURCES) - 1
        drawn = pl.DataFrame({"cook": cook, "recipe": recipe.astype(int)})
        picks = (
            pl.concat([unfinished, drawn.with_columns(to_taste=source < len(SOURCES) - 1)])
            .unique(["cook", "recipe"], keep="first", maintain_order=True)
            .filter(pl.int_range(pl.len()).over("cook") < pl.lit(pl.Series(quotas)).gather("cook"))
        )
        short = np.where(short, quotas - np.bincount(picks["cook"], minlength=len(quotas)), 0)
        done = short[picks["cook"].to_numpy()] == 0
        finished.append(picks.filter(done))
        unfinished, oversampling = picks.filter(~done), min(2 * oversampling, recipes + 16)
    return pl.concat(finished)
