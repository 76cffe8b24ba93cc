"""From the chosen dishes to a `Plan`: its totals, and what it misses."""

import calendar
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from palate.food.health import Health, Verdict
from palate.food.nutrients import NUTRIENTS
from palate.planning.brief import Brief
from palate.planning.meals import CALORIE_TOLERANCE, MEALS
from palate.planning.obstacles import why_empty
from palate.planning.plan import Day, Dish, Member, Plan, QuotaCount
from palate.planning.shopping import shopping_list
from palate.planning.variety import caps_on
from palate.scoring.arrays import Floats


def reviewed(brief: Brief, chosen: pl.DataFrame, timed_out: bool) -> Plan:
    chosen = chosen.sort("day", pl.col("meal").cast(pl.Enum(list(MEALS))), "side")
    recipes, servings = chosen["recipe"].to_numpy(), chosen["servings"].to_numpy()
    amounts = brief.traits.amounts[recipes] * servings[:, None]  # NaN spreads to every total.
    days = [_day(brief, day, chosen, amounts) for day in brief.days]
    goals = Health(amounts.sum(axis=0, keepdims=True)).verdicts(0)
    people = brief.query.people or len(brief.household.members)
    lines = brief.described(recipes, "recipe_id", "ingredients", "servings")
    return Plan(
        dishes=tuple(_dishes(brief, chosen, amounts)),
        days=tuple(days),
        goals=goals,
        quotas=tuple(
            QuotaCount(label=quota.label, count=quota.counted[recipes].sum())
            for quota in brief.quotas
        ),
        members=tuple(_members(brief, chosen)),
        people=people,
        shopping=shopping_list(lines, servings * people),
        avoided=brief.household.selection.avoided,
        unmet=(*_empty_slots(brief, chosen), *_sameness(brief, chosen), *_misses(days, goals)),
        notes=tuple(dict.fromkeys(_notes(brief, chosen, timed_out))),
        options=_options(brief),
    )


def _options(brief: Brief) -> dict[str, Any]:
    """In full for restrictions, so that a kept plan has them with or without the database."""
    query, selection = brief.query, brief.household.selection
    whole = {
        "household": tuple(user for user in query.household if user != query.user),
        "avoid": tuple(each.name for each in selection.restrictions),
        "diet": selection.options.diet,
        "pins": (),
    }
    kept = query.model_copy(update=whole)
    return kept.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def _dishes(brief: Brief, chosen: pl.DataFrame, amounts: Floats) -> Iterator[Dish]:
    pinned = {(pin.day, pin.meal) for pin in brief.query.pins}
    cards = brief.described(chosen["recipe"].to_numpy(), "recipe_id", "name", "minutes")
    rows = chosen["day", "meal", "side", "servings"].hstack(cards).iter_rows(named=True)
    for row, calories in zip(rows, amounts[:, 0], strict=True):
        yield Dish(**row, calories=_known(calories), pinned=(row["day"], row["meal"]) in pinned)


def _day(brief: Brief, day: int, chosen: pl.DataFrame, amounts: Floats) -> Day:
    today = chosen["day"] == day
    totals = amounts[today.to_numpy()].sum(axis=0)
    target = sum(brief.targets[meal] for meal in chosen["meal"].filter(today & ~chosen["side"]))
    off = abs(totals[0] / target - 1)
    return Day(
        day=day,
        weekday=calendar.day_name[brief.query.weekday_of(day)],
        date=brief.query.date_of(day),
        target=round(target),
        nutrients=dict(zip(NUTRIENTS, map(_known, totals), strict=True)),
        on_target=None if np.isnan(off) else bool(off <= CALORIE_TOLERANCE),
    )


def _members(brief: Brief, chosen: pl.DataFrame) -> Iterator[Member]:
    mains = chosen.filter(~pl.col("side"))["recipe"].to_numpy()
    tastes = brief.household.tastes(brief.servable)[:, mains].mean(axis=1)
    for member, taste in zip(brief.household.members, tastes, strict=True):
        yield Member(user_id=member.user, taste=_known(taste))


def _empty_slots(brief: Brief, chosen: pl.DataFrame) -> Iterator[str]:
    filled = set(chosen["day", "meal"].rows())
    for meal in brief.query.meals:
        if empty := [day for day in brief.days if (day, meal) not in filled]:
            yield f"There is no {meal} on {_days(empty)}. {why_empty(brief, empty[0], meal)}"


def _sameness(brief: Brief, chosen: pl.DataFrame) -> Iterator[str]:
    repeated = [recipe for recipe, count in Counter(chosen["recipe"]).items() if count > 1]
    if repeated:
        yield f"Served more than once: {', '.join(map(brief.catalogue.title, repeated))}."
    distinct = chosen.unique("recipe", keep="first", maintain_order=True)
    passed = [cap for cap in caps_on(brief, distinct) if cap.alike.sum() > cap.most]
    if passed:
        counts = dict.fromkeys(f"{cap.alike.sum()} {cap.label}" for cap in passed)
        yield f"The plan is less varied than it should be: {', '.join(counts)}."


def _misses(days: Sequence[Day], goals: Sequence[Verdict]) -> Iterator[str]:
    if off := [day.day for day in days if day.on_target is False]:
        yield f"Calories are more than {CALORIE_TOLERANCE:.0%} off target on {_days(off)}."
    if unknown := [day.day for day in days if day.on_target is None]:
        yield f"Calories are unknown on {_days(unknown)}: a recipe states none for a serving."
    if missed := [goal.criterion for goal in goals if goal.status == "missed"]:
        yield f"The WHO range is missed for {', '.join(missed)}."


def _notes(brief: Brief, chosen: pl.DataFrame, timed_out: bool) -> Iterator[str]:
    yield from brief.household.notes
    distinct = np.unique(chosen["recipe"].to_numpy())
    if gaps := distinct[brief.goals.gaps[distinct]].tolist():
        titles = "; ".join(map(brief.catalogue.title, gaps))
        yield f"Some totals are unknown, as these recipes lack nutrients: {titles}."
    recipes = brief.described(distinct, "course", "servings")
    if unplaced := recipes["course"].null_count():
        yield f"Recipes of no known course, which may not suit their meal: {unplaced}."
    if unscaled := recipes["servings"].null_count():
        yield f"Recipes that state no yield, and are shopped for as written: {unscaled}."
    if timed_out:
        yield "The search reached its time limit, so the same seed may give another plan."


def _days(days: Sequence[int]) -> str:
    return f"day{'s' * (len(days) > 1)} {', '.join(map(str, days))}"


def _known(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 2)
