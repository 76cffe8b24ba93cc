"""The ways of filling a meal that the solver chooses among."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from palate.planning.brief import Brief
from palate.planning.meals import portions
from palate.scoring.arrays import Flags, Floats, Ints

OFFER = pl.Schema(
    {
        "recipe": pl.Int64(),
        "meal": pl.String(),
        "side": pl.Boolean(),
        "servings": pl.Float64(),
        # Of these servings. Where it is unknown, what the meal calls for.
        "energy": pl.Float64(),
        # How far the energy is outside the sensible range, as a share of the meal's.
        "misfit": pl.Float64(),
    }
)

MAIN_SIZE, SIDE_SIZE = (0.5, 1.4), (0.08, 0.5)
"""The energy of a sensible helping, as a share of its meal's."""
SIDE_PORTIONS = (0.5, 1, 1.5)
HEALTH_LEANINGS = (0, 0.08, 0.25, 1)
"""A shortlist is drawn up at each of these prices, in taste, for being outside the ranges."""
SHORTLIST, OF_ONE_DISH = 160, 6
LONGLIST = 5000
"""A shortlist is drawn from the best so many, which spares sorting a large catalogue."""


def offers_for(brief: Brief) -> pl.DataFrame:
    """Shortlisted recipes for each meal, in each sensible portion."""
    eligible, parts = brief.household.eligible, []
    for meal in brief.query.meals:
        for side, suited in ((False, brief.mains[meal]), (True, brief.traits.sides[meal])):
            sized = portioned(brief, np.flatnonzero(suited & eligible), meal, side)
            parts.append(sized.filter(pl.col("recipe").is_in(_shortlist(brief, sized))))
    return pl.concat(parts)


def portioned(brief: Brief, recipes: Ints, meal: str, side: bool) -> pl.DataFrame:
    """Each recipe's sensible portions or, for a main that has none, its nearest."""
    servings = np.array(SIDE_PORTIONS if side else portions(brief.query.calories))
    low, high = np.multiply(SIDE_SIZE if side else MAIN_SIZE, brief.targets[meal])
    calories = brief.traits.calories[recipes, None]
    energy = calories * servings  # (recipes, portions)
    misfit = np.maximum(low - energy, energy - high).clip(min=0) / brief.targets[meal]
    misfit[:, 0] = np.where(calories[:, 0] > high, misfit[:, 0], np.inf)  # Halve only what is huge.
    misfit = np.where(np.isnan(calories), np.where(servings == 1, 0, np.inf), misfit)
    rows, columns = np.nonzero(misfit <= (0 if side else misfit.min(axis=1, keepdims=True)))
    return served(brief, recipes[rows], meal, side, servings[columns]).with_columns(
        misfit=misfit[rows, columns]
    )


def served(brief: Brief, recipes: Ints, meal: str, side: bool, servings: Floats) -> pl.DataFrame:
    """Offers of these recipes in these portions."""
    usual = brief.targets[meal] * (SIDE_SIZE[0] if side else 1)
    energy = np.nan_to_num(brief.traits.calories[recipes] * servings, nan=usual)
    table = pl.DataFrame({"recipe": recipes, "servings": servings, "energy": energy})
    constants = {"meal": pl.lit(meal), "side": pl.lit(side), "misfit": pl.lit(0)}
    return table.with_columns(**constants).select(OFFER.names()).cast(OFFER)


def _shortlist(brief: Brief, sized: pl.DataFrame) -> list[int]:
    """The best recipes by each measure, with no more than a few of any one dish."""
    sized = sized.unique("recipe", keep="first", maintain_order=True)
    recipes = sized["recipe"].to_numpy()
    flaws = 10 * sized["misfit"].to_numpy() + 10 * brief.goals.gaps[recipes]
    dishes = brief.traits.kinds["dish"].gather(recipes)
    table = pl.DataFrame({"recipe": recipes, "dish": dishes})
    turn = pl.int_range(pl.len()).over("dish")
    crowded = (turn >= OF_ONE_DISH) & pl.col("dish").is_not_null()
    chosen: list[int] = []
    for worth, allowed in _measures(brief, recipes):
        best = table.with_columns(cost=flaws - worth).filter(allowed).bottom_k(LONGLIST, by="cost")
        ranked = best.sort("cost", "recipe").sort(crowded, maintain_order=True)
        chosen += ranked["recipe"].head(SHORTLIST).to_list()
    return chosen


def _measures(brief: Brief, recipes: Ints) -> Iterator[tuple[Floats, Flags]]:
    """Ways of valuing the recipes, each with those that it may choose from."""
    tastes = brief.tastes[:, recipes]
    excess = brief.goals.excess[recipes]
    broken = excess.sum(axis=0) > 0  # Being inside a limit helps only if most recipes are not.
    distance = np.where(broken, excess, excess.clip(min=0)).sum(axis=1)
    worths = [tastes.mean(axis=0) - leaning * distance for leaning in HEALTH_LEANINGS]
    everything = np.ones(len(recipes), bool)
    unhindered = brief.unhindered[recipes]
    for allowed in [everything] if unhindered.all() else [everything, unhindered]:
        yield from ((worth, allowed) for worth in worths)
    # Whatever else is scarce gets a list too, so that no rule fails for want of candidates.
    balanced, timely = worths[2], [brief.in_time(day)[recipes] for day in brief.days]
    quick = np.logical_and.reduce(timely)
    for helps in (everything, *(quota.helps[recipes] for quota in brief.quotas)):
        for allowed in (helps, helps & quick, helps & unhindered):
            if not allowed.all():
                yield balanced, allowed
    if len(tastes) > 1:
        yield from ((taste - HEALTH_LEANINGS[1] * distance, everything) for taste in tastes)
