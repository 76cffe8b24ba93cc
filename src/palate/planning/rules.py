"""A plan as an integer programme: what it gains, and what each fault costs.

Days that are alike can be pooled. A pool has one set of choices and the sum of its days' limits,
which is far quicker to solve than a set for each day.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from palate.planning.brief import Brief
from palate.planning.meals import CALORIE_TOLERANCE
from palate.planning.programme import Programme
from palate.planning.variety import caps_on, sharing
from palate.scoring.arrays import Flags

# Prices are in taste, where a favourite in place of an average dish gains 1.
EMPTY_SLOT = 5000
SHORT_QUOTA = 1000
REPEATS = (100, 120, 140, 160, 180, 200, 220)
"""Rising, so that a small collection is used evenly."""
SAMENESS = 20
CLASH = 3
"""For one protein or starch twice in a day."""
CALORIES = 300
"""For a day that is off by the whole of its target; 1% costs 3."""
RANGE = 120
"""Likewise for a plan that is past a WHO limit, at the default of the health dial."""
MISFIT = 20
UNKNOWN_NUTRIENTS = 15
SIDE = 0.1

SIDE_TASTE = 0.3
"""How much the taste of a side counts beside a main's."""
FAIRNESS = 0.7
"""The share of a household's taste that is that of its least pleased member."""
POOL_TOLERANCE = 0.04
"""A pool is held nearer to its calories than a day is, to leave room for dealing it out."""


@dataclass(frozen=True)
class Pool:
    days: tuple[int, ...]
    open_meals: tuple[str, ...]
    target: float
    """The kcal of all its days."""


def programme_for(brief: Brief, pools: Sequence[Pool], choices: pl.DataFrame) -> Programme:
    """`choices` are offers, each with its `pool`. Those that have a `day` are settled."""
    recipes, side = choices["recipe"].to_numpy(), choices["side"].to_numpy()
    settled = choices["day"].is_not_null().to_numpy()
    tastes = brief.tastes[:, recipes] * np.where(side, SIDE_TASTE, 1)
    fairness = FAIRNESS if len(tastes) > 1 else 0
    flaws = (
        MISFIT * choices["misfit"].to_numpy()
        + UNKNOWN_NUTRIENTS * brief.goals.gaps[recipes]
        + SIDE * side
    )
    sizes = np.array([len(pool.days) for pool in pools])[choices["pool"].to_numpy()]
    programme = Programme(
        gains=(1 - fairness) * tastes.mean(axis=0) - flaws,
        least=settled.astype(int),
        most=np.where(settled | side, 1, sizes),
    )
    if fairness:
        programme.reward_least(tastes, fairness)
    for number, pool in enumerate(pools):
        if pool.open_meals:
            own = choices["pool"].to_numpy() == number
            _fill_slots(programme, pool, choices, own)
            _balance(programme, brief, pool, choices, own)
    _vary(programme, brief, choices)
    _keep_quotas(programme, brief, choices)
    _aim_at_ranges(programme, brief, choices, sum(pool.target for pool in pools))
    return programme


def _fill_slots(programme: Programme, pool: Pool, choices: pl.DataFrame, own: Flags) -> None:
    """One main for each open meal, and at most one side a day, beside a main."""
    days, side = len(pool.days), choices["side"].to_numpy()
    for meal in pool.open_meals:
        here = own & (choices["meal"] == meal).to_numpy()
        programme.at_most(here & ~side, days)
        programme.at_least(here & ~side, days, EMPTY_SLOT)
    programme.at_most(own & side, max(days, (own & side & (programme.least > 0)).sum()))


def _balance(
    programme: Programme, brief: Brief, pool: Pool, choices: pl.DataFrame, own: Flags
) -> None:
    """The right energy each day, and no rice beside pasta or chicken after chicken."""
    days = len(pool.days)
    tolerance = CALORIE_TOLERANCE - 0.005 if days == 1 else POOL_TOLERANCE
    energy = own * choices["energy"].to_numpy() / (pool.target / days)
    programme.at_most(energy, days * (1 + tolerance), CALORIES)
    programme.at_least(energy, days * (1 - tolerance), CALORIES)

    kinds = brief.traits.kinds[choices["recipe"]]
    large = own & choices["meal"].is_in(brief.large_meals).to_numpy()
    for meal in set(pool.open_meals) & set(brief.large_meals) and brief.large_meals:
        here = own & (choices["meal"] == meal).to_numpy()
        programme.at_most(here & kinds["starch"].is_not_null().to_numpy(), days, SAMENESS)
    if days == 1:
        for kind in (kinds["protein"], kinds["starch"], kinds["family"]):
            for _, alike in sharing(kind, large):
                programme.at_most(alike, 1, CLASH)


def _vary(programme: Programme, brief: Brief, choices: pl.DataFrame) -> None:
    recipes = choices["recipe"].to_numpy()
    for recipe in np.unique(recipes):
        programme.at_most(recipes == recipe, 1, *REPEATS)
    for cap in caps_on(brief, choices):
        programme.at_most(cap.alike, cap.most, SAMENESS)


def _keep_quotas(programme: Programme, brief: Brief, choices: pl.DataFrame) -> None:
    for quota in brief.quotas:
        counted = quota.counted[choices["recipe"].to_numpy()]
        if quota.is_limit:
            programme.at_most(counted, quota.count)
        else:
            programme.at_least(counted, quota.count, SHORT_QUOTA)


def _aim_at_ranges(
    programme: Programme, brief: Brief, choices: pl.DataFrame, calories: float
) -> None:
    price = RANGE * (2 * brief.query.health) ** 3
    shares = choices["energy"].to_numpy() / calories
    for excess in brief.goals.excess[choices["recipe"].to_numpy()].T if price else ():
        programme.at_most(shares * excess, 0, price)
