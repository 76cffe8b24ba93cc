"""A plan as an integer programme: what it gains, and the penalty for each fault.

Days with the same open meals and limits form a group. A group has one set of candidates and the
sum of its days' limits, which is far quicker to solve than a set for each day.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil

import numpy as np
import polars as pl

from palate.planning.problem import Problem
from palate.planning.programme import Programme
from palate.planning.recipes import CALORIE_TOLERANCE
from palate.ranking.query import DEFAULT_HEALTH
from palate.scoring.arrays import Flags, Floats, Ints

NEAR_CONTENT, NEAR_INGREDIENTS = 0.6, 0.5
"""Near-duplicates have at least this cosine, and share over half of their ingredients.

The cosine alone will not do: it ignores terms that only one recipe has, which in a small
collection is most of them.
"""
MAINS_IN_14 = {"protein": 4, "starch": 4, "family": 4, "soup": 5}
"""Of fourteen lunches and dinners, the most that may share one of these."""
LIGHT_MEALS_IN_7 = 2
"""Of seven breakfasts or snacks, the most from one family of dishes."""
SIDES_IN_7, STARCHY_SIDES_IN_7 = 2, 4
"""In seven days, the most sides of one starch, and of all starches together."""

# Penalties are in units of taste: a favourite in place of an average dish gains 1.
EMPTY_SLOT_PENALTY = 5000
QUOTA_PENALTY = UNASSIGNED_PENALTY = 1000
REPEAT_PENALTIES = tuple(range(100, 800, 50))
"""For a recipe's second serving, its third and so on. They rise, to spread repeats evenly."""
MONOTONY_PENALTY = 20
CLASH_PENALTY = 3
"""For one protein or starch twice in a day."""
CALORIE_PENALTY = 300
"""For a day that misses its calories by 100%, so each 1% costs 3."""
RANGE_PENALTY = 30
"""Likewise for each day's worth of energy past a WHO limit; 1% over a week costs 2.1."""
SIZE_PENALTY = 20
UNKNOWN_PENALTY = 40
SIDE_PENALTY = 0.01
"""A side that adds nothing is not worth cooking."""

LIGHT_TASTE, SIDE_TASTE = 0.1, 0.05
"""How much the taste of a breakfast or snack, and of a side, counts beside a main's."""
FAIRNESS = 0.7
"""The share of a household's taste that is that of its least pleased member."""
HEADROOM, HEADROOM_PENALTY = 0.15, 2
"""At the top of the health dial, a plan also aims this far inside each limit."""
DAY_TOLERANCE, GROUP_TOLERANCE = CALORIE_TOLERANCE - 0.005, 0.03
"""A group is held nearer to its calories than a day is, so that its days can be near too."""


@dataclass(frozen=True, eq=False)
class Cap:
    """At most `most` of the dishes flagged `alike`."""

    label: str
    alike: Flags
    most: int


def caps_on(problem: Problem, dishes: pl.DataFrame) -> Iterator[Cap]:
    """The caps that these dishes, or candidates, could break with different recipes."""
    recipes = dishes["recipe"].to_numpy()
    yield from (cap for cap in _on_kinds(problem, dishes) if len(set(recipes[cap.alike])) > 1)
    yield from _on_near_duplicates(problem, recipes)


def sharing(kinds: pl.Series, among: Flags) -> Iterator[tuple[str, Flags]]:
    """Each kind that occurs `among` some dishes, with those that are of it."""
    codes = kinds.rank("dense").fill_null(0).to_numpy() * among
    for code, first in zip(*np.unique(codes, return_index=True), strict=True):
        if code:
            yield kinds[int(first)], codes == code


def _on_kinds(problem: Problem, dishes: pl.DataFrame) -> Iterator[Cap]:
    kinds, side = problem.features.kinds[dishes["recipe"]], dishes["side"].to_numpy()
    large = dishes["meal"].is_in(problem.large_meals).to_numpy() & ~side
    query, large_meals = problem.query, len(problem.large_meals)
    weeks = query.days / 7 * (1 - query.variety / 2)  # Full variety halves each cap.

    def each(kind: str, label: str, among: Flags, most: float) -> Iterator[Cap]:
        for name, alike in sharing(kinds[kind], among):
            yield Cap(label.format(name), alike, ceil(most * weeks))

    yield from each("dish", "{} dishes", np.ones_like(side), 1)
    for kind, most in MAINS_IN_14.items():
        yield from each(kind, "{} mains", large, most * large_meals / 2)
    light_meals = len(query.meals) - large_meals
    yield from each("family", "light meals of {}", ~large & ~side, LIGHT_MEALS_IN_7 * light_meals)
    yield from each("starch", "{} sides", side, SIDES_IN_7)
    starchy = side & kinds["starch"].is_not_null().to_numpy()
    yield Cap("starchy sides", starchy, ceil(STARCHY_SIDES_IN_7 * weeks))


def _on_near_duplicates(problem: Problem, recipes: Ints) -> Iterator[Cap]:
    """One cap for each recipe and the later ones like it; one for each pair could be too many."""
    distinct = np.unique(recipes)
    content = problem.catalogue.content.take(distinct)
    foods = list(map(set, problem.described(distinct, "ingredient_names").to_series().to_list()))
    for index, own in enumerate(foods):
        close = [
            distinct[other]
            for other in index + np.flatnonzero(content.cosines(index)[index:] >= NEAR_CONTENT)
            if len(own & foods[other]) > NEAR_INGREDIENTS * len(own | foods[other])
        ]
        if len(close) > 1:
            yield Cap(
                f"recipes like {problem.catalogue.title(close[0])}", np.isin(recipes, close), 1
            )


@dataclass(frozen=True)
class DayGroup:
    days: tuple[int, ...]
    open_meals: tuple[str, ...]
    target: float
    """The kcal of all its days."""


def selection_programme(
    problem: Problem, groups: Sequence[DayGroup], choices: pl.DataFrame
) -> Programme:
    """Select dishes for the open slots.

    `choices` are candidates, each with its `group`. Those that have a `day` are settled.
    """
    recipes, side = choices["recipe"].to_numpy(), choices["side"].to_numpy()
    large = choices["meal"].is_in(problem.large_meals).to_numpy()
    tastes = problem.tastes[:, recipes] * np.select([side, large], [SIDE_TASTE, 1], LIGHT_TASTE)
    fairness = FAIRNESS if len(tastes) > 1 else 0
    penalties = (
        SIZE_PENALTY * choices["size_error"].to_numpy()
        + UNKNOWN_PENALTY * problem.goals.gaps[recipes]
    )
    gains = (1 - fairness) * tastes.mean(axis=0) - penalties - SIDE_PENALTY * side
    programme = _daily_programme(problem, groups, choices, gains)
    if fairness:
        programme.reward_least(tastes, fairness)
    _vary(programme, problem, choices)
    _keep_quotas(programme, problem, choices)
    _aim_at_ranges(programme, problem, choices)
    return programme


def assignment_programme(
    problem: Problem, groups: Sequence[DayGroup], choices: pl.DataFrame
) -> Programme:
    """Assign the selected dishes to days.

    Each group is a day. Each unsettled choice names its `portion`, and how many `copies` there are.
    """
    programme = _daily_programme(problem, groups, choices, np.zeros(len(choices)))
    unsettled = choices["day"].is_null().to_numpy()
    for _, alike in sharing(choices["portion"], unsettled):
        copies = choices["copies"][int(alike.argmax())]
        programme.at_most(alike, copies)
        programme.at_least(alike, copies, UNASSIGNED_PENALTY)
    days = np.array([group.days[0] for group in groups])[choices["group"].to_numpy()]
    portions_chosen = choices.unique("portion", keep="first").filter(pl.col("day").is_null())
    repeated = portions_chosen.filter(pl.col("copies").sum().over("recipe") > 1)["recipe"]
    for recipe, day in product(repeated.unique().sort(), problem.days[1:]):
        running = (choices["recipe"] == recipe).to_numpy() & np.isin(days, (day - 1, day))
        programme.at_most(running, 1, CLASH_PENALTY / 3, CLASH_PENALTY)
    return programme


def _daily_programme(
    problem: Problem, groups: Sequence[DayGroup], choices: pl.DataFrame, gains: Floats
) -> Programme:
    """A programme with the constraints that hold for each day."""
    settled, numbers = choices["day"].is_not_null().to_numpy(), choices["group"].to_numpy()
    sizes = np.array([len(group.days) for group in groups])[numbers]
    once = settled | choices["side"].to_numpy()
    programme = Programme(gains, least=settled.astype(int), most=np.where(once, 1, sizes))
    for number, group in enumerate(groups):
        if group.open_meals:
            _fill_slots(programme, group, choices, numbers == number)
            _meet_calories(programme, problem, group, choices, numbers == number)
            _avoid_clashes(programme, problem, group, choices, numbers == number)
    return programme


def _fill_slots(programme: Programme, group: DayGroup, choices: pl.DataFrame, own: Flags) -> None:
    """One main for each open meal, and at most one side a day, beside a main."""
    days, side = len(group.days), choices["side"].to_numpy()
    for meal in group.open_meals:
        here = own & (choices["meal"] == meal).to_numpy()
        programme.at_most(here & ~side, days)
        programme.at_least(here & ~side, days, EMPTY_SLOT_PENALTY)
    programme.at_most(own & side, max(days, (own & side & (programme.least > 0)).sum()))


def _meet_calories(
    programme: Programme, problem: Problem, group: DayGroup, choices: pl.DataFrame, own: Flags
) -> None:
    days = len(group.days)
    tolerance = DAY_TOLERANCE if days == 1 else GROUP_TOLERANCE
    energy = own * choices["energy"].to_numpy() / (group.target / days)
    programme.at_most(energy, days * (1 + tolerance), CALORIE_PENALTY)
    programme.at_least(energy, days * (1 - tolerance), CALORIE_PENALTY)

    if len(problem.query.meals) == 1 and days > 1:
        # No other meal can even a day out, so each light main needs a side and none may be heavy.
        side, light = own & choices["side"].to_numpy(), own & (energy < 1 - CALORIE_TOLERANCE)
        programme.at_most((light & ~side).astype(float) - side, 0, CLASH_PENALTY)
        programme.at_most(energy > 1 + CALORIE_TOLERANCE, 0, CLASH_PENALTY)


def _avoid_clashes(
    programme: Programme, problem: Problem, group: DayGroup, choices: pl.DataFrame, own: Flags
) -> None:
    """No rice beside pasta, no salad beside salad, and no chicken after chicken."""
    days = len(group.days)
    kinds = problem.features.kinds[choices["recipe"]]
    large = own & choices["meal"].is_in(problem.large_meals).to_numpy()
    for meal in problem.large_meals:
        here = own & (choices["meal"] == meal).to_numpy()
        programme.at_most(here & kinds["starch"].is_not_null().to_numpy(), days, MONOTONY_PENALTY)
        salads = here & kinds["course"].eq_missing("salad").to_numpy()
        programme.at_most(salads, days, CLASH_PENALTY)
    if days == 1:
        for kind in kinds["protein", "starch", "family", "soup"]:
            for _, alike in sharing(kind, large):
                programme.at_most(alike, 1, CLASH_PENALTY)


def _vary(programme: Programme, problem: Problem, choices: pl.DataFrame) -> None:
    recipes = choices["recipe"].to_numpy()
    # Each further penalty slows the solver.
    penalties = REPEAT_PENALTIES if problem.scarce else REPEAT_PENALTIES[:1]
    for recipe in np.unique(recipes):
        programme.at_most(recipes == recipe, 1, *penalties)
    for cap in caps_on(problem, choices):
        programme.at_most(cap.alike, cap.most, MONOTONY_PENALTY)


def _keep_quotas(programme: Programme, problem: Problem, choices: pl.DataFrame) -> None:
    for quota in problem.quotas:
        counted = quota.counted[choices["recipe"].to_numpy()]
        if quota.is_limit:
            programme.at_most(counted, quota.count)
        else:
            programme.at_least(counted, quota.count, QUOTA_PENALTY)


def _aim_at_ranges(programme: Programme, problem: Problem, choices: pl.DataFrame) -> None:
    """Up to its default, the health dial raises the penalties. Beyond, it adds headroom."""
    dial = problem.query.health
    if not dial:
        return
    energy = choices["energy"].to_numpy() / problem.query.calories
    headroom = HEADROOM * (dial - DEFAULT_HEALTH) / (1 - DEFAULT_HEALTH)
    for excess in problem.goals.excess[choices["recipe"].to_numpy()].T:
        programme.at_most(energy * excess, 0, RANGE_PENALTY * min(1, dial / DEFAULT_HEALTH) ** 4)
        if headroom > 0:
            programme.at_most(energy * (excess + headroom), 0, HEADROOM_PENALTY)
