"""What the solver chooses among: shortlisted recipes in sensible portions, and the pinned meals."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from palate.errors import PalateError
from palate.planning.problem import Problem
from palate.planning.query import Pin
from palate.planning.recipes import portions
from palate.scoring.arrays import Flags, Floats, Ints

CANDIDATE = pl.Schema(
    {
        "recipe": pl.Int64(),
        "meal": pl.String(),
        "side": pl.Boolean(),
        "servings": pl.Float64(),
        # In kcal, of these servings. If unknown, the meal's target.
        "energy": pl.Float64(),
        # How far the energy is outside the sensible range, as a share of the meal's.
        "size_error": pl.Float64(),
    }
)

MAIN_SIZE, SIDE_SIZE = (0.5, 1.4), (0.08, 0.5)
"""The energy of a sensible portion, as a share of its meal's."""
SIDE_PORTIONS = (0.5, 1, 1.5)
HEALTH_WEIGHTS = (0, 0.08, 0.25, 1)
"""One shortlist is made for each of these weights on the distance from the WHO ranges."""
SHORTLIST, OF_ONE_DISH = 160, 6
LONGLIST = 5000
"""A shortlist is drawn from the best so many, which spares sorting a large catalogue."""

PLACED = pl.Schema({**CANDIDATE, "day": pl.Int64()})
"""A candidate on its day."""


def candidates_for(problem: Problem) -> pl.DataFrame:
    """Shortlisted recipes for each meal, in each sensible portion."""
    eligible, parts = problem.household.eligible, []
    for meal in problem.query.meals:
        for side, suited in ((False, problem.mains[meal]), (True, problem.features.sides[meal])):
            sized = portioned(problem, np.flatnonzero(suited & eligible), meal, side)
            parts.append(sized.filter(pl.col("recipe").is_in(_shortlist(problem, sized))))
    return pl.concat(parts)


def portioned(problem: Problem, recipes: Ints, meal: str, side: bool) -> pl.DataFrame:
    """Each recipe's sensible portions or, for a main that has none, its nearest."""
    servings = np.array(SIDE_PORTIONS if side else portions(problem.query.calories))
    low, high = np.multiply(SIDE_SIZE if side else MAIN_SIZE, problem.targets[meal])
    calories = problem.features.calories[recipes, None]
    energy = calories * servings  # (recipes, portions)
    size_error = np.maximum(low - energy, energy - high).clip(min=0) / problem.targets[meal]
    # Half a serving is allowed only where a whole one is too large.
    size_error[:, 0] = np.where(calories[:, 0] > high, size_error[:, 0], np.inf)
    size_error = np.where(np.isnan(calories), np.where(servings == 1, 0, np.inf), size_error)
    rows, columns = np.nonzero(size_error <= (0 if side else size_error.min(axis=1, keepdims=True)))
    return served(problem, recipes[rows], meal, side, servings[columns]).with_columns(
        size_error=size_error[rows, columns]
    )


def served(
    problem: Problem, recipes: Ints, meal: str, side: bool, servings: Floats
) -> pl.DataFrame:
    """Candidates of these recipes in these portions."""
    usual = problem.targets[meal] * (SIDE_SIZE[0] if side else 1)
    energy = np.nan_to_num(problem.features.calories[recipes] * servings, nan=usual)
    table = pl.DataFrame({"recipe": recipes, "servings": servings, "energy": energy})
    constants = {"meal": pl.lit(meal), "side": pl.lit(side), "size_error": pl.lit(0)}
    return table.with_columns(**constants).select(CANDIDATE.names()).cast(CANDIDATE)


def _shortlist(problem: Problem, sized: pl.DataFrame) -> list[int]:
    """The best recipes by each measure, with no more than a few of any one dish."""
    sized = sized.unique("recipe", keep="first", maintain_order=True)
    recipes = sized["recipe"].to_numpy()
    penalties = 10 * sized["size_error"].to_numpy() + 10 * problem.goals.gaps[recipes]
    dishes = problem.features.kinds["dish"].gather(recipes)
    table = pl.DataFrame({"recipe": recipes, "dish": dishes})
    turn = pl.int_range(pl.len()).over("dish")
    crowded = (turn >= OF_ONE_DISH) & pl.col("dish").is_not_null()
    chosen: list[int] = []
    for value, allowed in _valuations(problem, recipes):
        best = (
            table.with_columns(cost=penalties - value).filter(allowed).bottom_k(LONGLIST, by="cost")
        )
        ranked = best.sort("cost", "recipe").sort(crowded, maintain_order=True)
        chosen += ranked["recipe"].head(SHORTLIST).to_list()
    return chosen


def _valuations(problem: Problem, recipes: Ints) -> Iterator[tuple[Floats, Flags]]:
    """Scores to shortlist by, each with a flag for the recipes that it may choose."""
    tastes = problem.tastes[:, recipes]
    excess = problem.goals.excess[recipes]
    broken = excess.sum(axis=0) > 0  # Being inside a limit helps only if most recipes are not.
    distance = np.where(broken, excess, excess.clip(min=0)).sum(axis=1)
    values = [tastes.mean(axis=0) - weight * distance for weight in HEALTH_WEIGHTS]
    everything = np.ones(len(recipes), bool)
    unrestricted = problem.unrestricted[recipes]
    for allowed in [everything] if unrestricted.all() else [everything, unrestricted]:
        yield from ((value, allowed) for value in values)
    # Whatever else is scarce gets a list too, so that no constraint fails for want of candidates.
    balanced, timely = values[2], [problem.in_time(day)[recipes] for day in problem.days]
    quick = np.logical_and.reduce(timely)
    for helps in (everything, *(quota.helps[recipes] for quota in problem.quotas)):
        for allowed in (helps, helps & quick, helps & unrestricted):
            if not allowed.all():
                yield balanced, allowed
    if len(tastes) > 1:
        yield from ((taste - HEALTH_WEIGHTS[1] * distance, everything) for taste in tastes)


def pinned_dishes(problem: Problem) -> pl.DataFrame:
    """A pin may be of any course, and overrides `exclude`. No other filter gives way to it."""
    parts = [pl.DataFrame(schema=PLACED)]
    for pin in problem.query.pins:
        parts.append(_dish(problem, pin, pin.recipe, False, pin.servings))
        if pin.side is not None:
            parts.append(_dish(problem, pin, pin.side, True, pin.side_servings))
    dishes = pl.concat(parts)
    for quota in problem.quotas:
        count = quota.counted[dishes["recipe"].to_numpy()].sum()
        if quota.is_limit and count > quota.count:
            raise PalateError(f'No plan fits: "{quota.label}", but the pins have {count}.')
    return dishes


def _dish(
    problem: Problem, pin: Pin, name: str, side: bool, servings: float | None
) -> pl.DataFrame:
    recipes = problem.catalogue.find([name])
    _check(problem, pin, int(recipes[0]))
    if servings is None:
        distance = (pl.col("energy") - problem.targets[pin.meal]).abs()
        servings = portioned(problem, recipes, pin.meal, side).sort(distance)["servings"][0]
    candidate = served(problem, recipes, pin.meal, side, np.array([servings]))
    return candidate.with_columns(day=pl.lit(pin.day, pl.Int64))


def _check(problem: Problem, pin: Pin, recipe: int) -> None:
    filters = problem.household.eligibility.filters
    broken = [each.label for each in filters if not each.passes[recipe] and each.label != "exclude"]
    if not problem.in_time(pin.day)[recipe]:
        broken.append(f"weekday minutes {problem.query.weekday_minutes:g}")
    if broken:
        raise PalateError(
            f"{problem.catalogue.title(recipe)} is pinned for {pin.meal} on day {pin.day}, but "
            f'"{broken[0]}" rules it out. Drop one or the other.'
        )
