"""A plan as an integer programme: what it gains, and what each fault costs.

Days that are alike can be pooled. A pool has one set of choices and the sum of its days' limits,
which is far quicker to solve than a set for each day.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

from palate.planning.brief import Brief
from palate.planning.meals import CALORIE_TOLERANCE
from palate.planning.programme import Programme
from palate.planning.variety import caps_on, sharing
from palate.ranking.query import DEFAULT_HEALTH
from palate.scoring.arrays import Flags, Floats

# Prices are in taste, where a favourite in place of an average dish gains 1.
EMPTY_SLOT = 5000
SHORT_QUOTA = UNDEALT = 1000
REPEATS = tuple(range(100, 800, 50))
"""Rising, so that a small collection is used evenly."""
SAMENESS = 20
CLASH = 3
"""For one protein or starch twice in a day."""
CALORIES = 300
"""For a day that is off by the whole of its target; 1% costs 3."""
RANGE = 30
"""Likewise for each day's worth of energy past a WHO limit; 1% over a week costs 2.1."""
MISFIT = 20
UNKNOWN_NUTRIENTS = 40
SIDE = 0.01
"""A side that adds nothing is not worth cooking."""

LIGHT_TASTE, SIDE_TASTE = 0.1, 0.05
"""How much the taste of a breakfast or snack, and of a side, counts beside a main's."""
FAIRNESS = 0.7
"""The share of a household's taste that is that of its least pleased member."""
HEADROOM, HEADROOM_PRICE = 0.15, 2
"""At the top of the health dial, a plan also aims this far inside each limit."""
DAY_TOLERANCE, POOL_TOLERANCE = CALORIE_TOLERANCE - 0.005, 0.03
"""A pool is held nearer to its calories than a day is, to leave room for dealing it out."""


@dataclass(frozen=True)
class Pool:
    days: tuple[int, ...]
    open_meals: tuple[str, ...]
    target: float
    """The kcal of all its days."""


def picking(brief: Brief, pools: Sequence[Pool], choices: pl.DataFrame) -> Programme:
    """The best dishes for the open slots.

    `choices` are offers, each with its `pool`. Those that have a `day` are settled.
    """
    recipes, side = choices["recipe"].to_numpy(), choices["side"].to_numpy()
    large = choices["meal"].is_in(brief.large_meals).to_numpy()
    tastes = brief.tastes[:, recipes] * np.select([side, large], [SIDE_TASTE, 1], LIGHT_TASTE)
    fairness = FAIRNESS if len(tastes) > 1 else 0
    flaws = MISFIT * choices["misfit"].to_numpy() + UNKNOWN_NUTRIENTS * brief.goals.gaps[recipes]
    gains = (1 - fairness) * tastes.mean(axis=0) - flaws - SIDE * side
    programme = _filling(brief, pools, choices, gains)
    if fairness:
        programme.reward_least(tastes, fairness)
    _vary(programme, brief, choices)
    _keep_quotas(programme, brief, choices)
    _aim_at_ranges(programme, brief, choices)
    return programme


def dealing(brief: Brief, pools: Sequence[Pool], choices: pl.DataFrame) -> Programme:
    """The best days for dishes that have been picked.

    Each pool is a day. Each unsettled choice names its `helping`, and how many `copies` there are.
    """
    programme = _filling(brief, pools, choices, np.zeros(len(choices)))
    unsettled = choices["day"].is_null().to_numpy()
    for _, alike in sharing(choices["helping"], unsettled):
        copies = choices["copies"][int(alike.argmax())]
        programme.at_most(alike, copies)
        programme.at_least(alike, copies, UNDEALT)
    days = np.array([pool.days[0] for pool in pools])[choices["pool"].to_numpy()]
    helpings = choices.unique("helping", keep="first").filter(pl.col("day").is_null())
    repeated = helpings.filter(pl.col("copies").sum().over("recipe") > 1)["recipe"]
    for recipe, day in product(repeated.unique().sort(), brief.days[1:]):
        running = (choices["recipe"] == recipe).to_numpy() & np.isin(days, (day - 1, day))
        programme.at_most(running, 1, CLASH / 3, CLASH)
    return programme


def _filling(
    brief: Brief, pools: Sequence[Pool], choices: pl.DataFrame, gains: Floats
) -> Programme:
    """A programme with the rules that hold for each day."""
    settled, numbers = choices["day"].is_not_null().to_numpy(), choices["pool"].to_numpy()
    sizes = np.array([len(pool.days) for pool in pools])[numbers]
    once = settled | choices["side"].to_numpy()
    programme = Programme(gains, least=settled.astype(int), most=np.where(once, 1, sizes))
    for number, pool in enumerate(pools):
        if pool.open_meals:
            _fill_slots(programme, pool, choices, numbers == number)
            _meet_calories(programme, brief, pool, choices, numbers == number)
            _avoid_clashes(programme, brief, pool, choices, numbers == number)
    return programme


def _fill_slots(programme: Programme, pool: Pool, choices: pl.DataFrame, own: Flags) -> None:
    """One main for each open meal, and at most one side a day, beside a main."""
    days, side = len(pool.days), choices["side"].to_numpy()
    for meal in pool.open_meals:
        here = own & (choices["meal"] == meal).to_numpy()
        programme.at_most(here & ~side, days)
        programme.at_least(here & ~side, days, EMPTY_SLOT)
    programme.at_most(own & side, max(days, (own & side & (programme.least > 0)).sum()))


def _meet_calories(
    programme: Programme, brief: Brief, pool: Pool, choices: pl.DataFrame, own: Flags
) -> None:
    days = len(pool.days)
    tolerance = DAY_TOLERANCE if days == 1 else POOL_TOLERANCE
    energy = own * choices["energy"].to_numpy() / (pool.target / days)
    programme.at_most(energy, days * (1 + tolerance), CALORIES)
    programme.at_least(energy, days * (1 - tolerance), CALORIES)

    if len(brief.query.meals) == 1 and days > 1:
        # No other meal can even a day out, so each light main needs a side and none may be heavy.
        side, light = own & choices["side"].to_numpy(), own & (energy < 1 - CALORIE_TOLERANCE)
        programme.at_most((light & ~side).astype(float) - side, 0, CLASH)
        programme.at_most(energy > 1 + CALORIE_TOLERANCE, 0, CLASH)


def _avoid_clashes(
    programme: Programme, brief: Brief, pool: Pool, choices: pl.DataFrame, own: Flags
) -> None:
    """No rice beside pasta, no salad beside salad, and no chicken after chicken."""
    days = len(pool.days)
    kinds = brief.traits.kinds[choices["recipe"]]
    large = own & choices["meal"].is_in(brief.large_meals).to_numpy()
    for meal in brief.large_meals:
        here = own & (choices["meal"] == meal).to_numpy()
        programme.at_most(here & kinds["starch"].is_not_null().to_numpy(), days, SAMENESS)
        programme.at_most(here & kinds["course"].eq_missing("salad").to_numpy(), days, CLASH)
    if days == 1:
        for kind in kinds["protein", "starch", "family", "soup"]:
            for _, alike in sharing(kind, large):
                programme.at_most(alike, 1, CLASH)


def _vary(programme: Programme, brief: Brief, choices: pl.DataFrame) -> None:
    recipes = choices["recipe"].to_numpy()
    prices = REPEATS if brief.scarce else REPEATS[:1]  # Each further price slows the search.
    for recipe in np.unique(recipes):
        programme.at_most(recipes == recipe, 1, *prices)
    for cap in caps_on(brief, choices):
        programme.at_most(cap.alike, cap.most, SAMENESS)


def _keep_quotas(programme: Programme, brief: Brief, choices: pl.DataFrame) -> None:
    for quota in brief.quotas:
        counted = quota.counted[choices["recipe"].to_numpy()]
        if quota.is_limit:
            programme.at_most(counted, quota.count)
        else:
            programme.at_least(counted, quota.count, SHORT_QUOTA)


def _aim_at_ranges(programme: Programme, brief: Brief, choices: pl.DataFrame) -> None:
    """Up to its default, the health dial raises the price of a miss. Beyond, it adds headroom."""
    dial = brief.query.health
    if not dial:
        return
    energy = choices["energy"].to_numpy() / brief.query.calories
    headroom = HEADROOM * (dial - DEFAULT_HEALTH) / (1 - DEFAULT_HEALTH)
    for excess in brief.goals.excess[choices["recipe"].to_numpy()].T:
        programme.at_most(energy * excess, 0, RANGE * min(1, dial / DEFAULT_HEALTH) ** 4)
        if headroom > 0:
            programme.at_most(energy * (excess + headroom), 0, HEADROOM_PRICE)
