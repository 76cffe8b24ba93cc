"""Naming what stands in the way of a meal, or of any plan."""

import numpy as np
import polars as pl

from palate.errors import PalateError
from palate.planning.brief import Brief


def fillable_slots(brief: Brief) -> dict[int, tuple[str, ...]]:
    """Each day's meals that are pinned, or that some recipe could fill."""
    pinned = {(pin.day, pin.meal) for pin in brief.query.pins}
    slots: dict[int, tuple[str, ...]] = {}
    for day in brief.days:
        possible = brief.household.eligible & brief.in_time(day)
        slots[day] = tuple(
            meal
            for meal in brief.query.meals
            if (day, meal) in pinned or (brief.mains[meal] & possible).any()
        )
        if not slots[day]:
            reasons = (why_empty(brief, day, meal) for meal in brief.query.meals)
            raise PalateError(f"No plan fits. {' '.join(reasons)}")
    return slots


def why_empty(brief: Brief, day: int, meal: str) -> str:
    suited = brief.mains[meal]
    if not suited.any():
        return f"No recipe suits {meal}."
    causes = [brief.household.obstacles(suited)]
    if slow := (suited & ~brief.in_time(day)).sum():
        untimed = (suited & np.isnan(brief.traits.minutes)).sum()
        causes.append(
            f'"weekday minutes {brief.query.weekday_minutes:g}" removed {slow:,}'
            + (f" ({untimed:,} state no time)" if untimed else "")
        )
    return f"Of {suited.sum():,} recipes for {meal}, {', '.join(filter(None, causes))}."


def check_complete(
    brief: Brief, dishes: pl.DataFrame, slots: dict[int, tuple[str, ...]], timed_out: bool
) -> None:
    """Refuse a plan that is short of a quota, or that left a slot empty to keep within one."""
    recipes = dishes["recipe"].to_numpy()
    counts = {quota: quota.counted[recipes].sum() for quota in brief.quotas}
    short = [quota for quota, count in counts.items() if not quota.is_limit and count < quota.count]
    if not short and (~dishes["side"]).sum() == sum(map(len, slots.values())):
        return
    spent = [f'"{q.label}"' for q, count in counts.items() if q.is_limit and count == q.count]
    if timed_out or not (short or spent):
        raise PalateError(f"No plan was found in {brief.query.seconds:g} s. Allow more seconds.")
    if not short:
        raise PalateError(f"No plan fits: too few recipes are left by {' and '.join(spent)}.")

    quota = short[0]
    suited = quota.counted & np.logical_or.reduce(list(brief.mains.values()))
    if not suited.any():
        cause = f"No recipe for these meals has {quota.food}"
    elif not (suited & brief.household.eligible).any():
        cause = f"Of {suited.sum():,} such recipes, {brief.household.obstacles(suited)}"
    else:
        timed = ['"weekday minutes"'] * (brief.query.weekday_minutes is not None)
        limits = ", ".join(["the open slots", *timed, *spent])
        cause = f"There is room for {counts[quota]}, given {limits}"
    raise PalateError(f'No plan fits "{quota.label}". {cause}.')
