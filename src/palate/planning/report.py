"""From the chosen dishes to a `Plan`: its totals, its batches and what it misses."""

import calendar
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from palate.data.estimation import estimated_flags
from palate.data.schema import ESTIMATED
from palate.food.health import Health, Verdict
from palate.food.nutrients import NUTRIENTS
from palate.food.scaling import scaled_line
from palate.planning.objective import FIRM_RANGES
from palate.planning.plan import Day, Dish, Like, Member, Plan, QuotaCount
from palate.planning.plates import dishes_of
from palate.planning.portions import batch_for
from palate.planning.problem import Problem, why_empty
from palate.planning.recipes import CALORIE_TOLERANCE, MEALS
from palate.planning.shopping import shopping_list
from palate.planning.variety import caps_on
from palate.scoring.arrays import Floats


def plan_of(problem: Problem, plates: pl.DataFrame, timed_out: bool) -> Plan:
    chosen = dishes_of(plates).sort("day", pl.col("meal").cast(pl.Enum(list(MEALS))), "side")
    chosen = _with_batches(problem, chosen)
    recipes, servings = chosen["recipe"].to_numpy(), chosen["servings"].to_numpy()
    amounts = problem.features.amounts[recipes] * servings[:, None]  # NaN spreads to every total.
    days = [_day(problem, day, chosen, amounts) for day in problem.days]
    estimated = estimated_flags(problem.described(recipes, ESTIMATED)).sum(axis=0) > 0
    goals = Health(amounts.sum(axis=0, keepdims=True), estimated=estimated).verdicts(0)
    cooked = chosen.filter(pl.col("batch") > 0)
    lines = problem.described(cooked["recipe"].to_numpy(), "recipe_id", "ingredients")
    return Plan(
        dishes=tuple(_dishes(problem, chosen, amounts)),
        days=tuple(days),
        goals=goals,
        quotas=tuple(
            QuotaCount(label=quota.label, count=quota.counted[recipes].sum())
            for quota in problem.quotas
        ),
        members=tuple(_members(problem, chosen)),
        people=len(problem.query.eaters),
        shopping=shopping_list(
            lines,
            cooked["batch"].to_list(),
            problem.query.pantry,
            metric=problem.features.is_metric,
        ),
        avoided=problem.diners.eligibility.avoided,
        unmet=(
            *_empty_slots(problem, chosen),
            *_monotony(problem, cooked),
            *_misses(problem, days, goals),
        ),
        notes=tuple(dict.fromkeys(_notes(problem, chosen, goals, timed_out))),
        options=_options(problem),
    )


def _with_batches(problem: Problem, chosen: pl.DataFrame) -> pl.DataFrame:
    """With the batch that each dish is `made` in, and `batch` and `spare` where it is cooked."""
    cooking = ["recipe", pl.coalesce("cooked_on", "day")]
    eaten = chosen.select(pl.col("servings").sum().over(cooking)).to_series().to_numpy()
    yields = problem.features.yields[chosen["recipe"].to_numpy()]
    made = batch_for(eaten * problem.helpings, yields)
    spare = np.nan_to_num(made * yields - eaten * problem.helpings).clip(min=0).round(1)
    is_cooked = chosen.select(pl.struct(cooking).is_first_distinct()).to_series().to_numpy()
    return chosen.with_columns(
        made=made, batch=made * is_cooked, spare=spare * is_cooked * (spare >= 0.5)
    )


def _options(problem: Problem) -> dict[str, Any]:
    """In full for restrictions, so that a kept plan has them with or without the database."""
    query, eligibility = problem.query, problem.diners.eligibility
    whole = {
        "household": tuple(user for user in query.household if user != query.user),
        "avoid": tuple(each.name for each in eligibility.restrictions),
        "diet": eligibility.options.diet,
        "pins": (),
    }
    kept = query.model_copy(update=whole)
    return kept.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def _dishes(problem: Problem, chosen: pl.DataFrame, amounts: Floats) -> Iterator[Dish]:
    pinned, catalogue = {pin.slot for pin in problem.query.pins}, problem.catalogue
    recipes = chosen["recipe"].to_numpy()
    cards = problem.described(recipes, "recipe_id", "name", "minutes", "ingredients", ESTIMATED)
    own = chosen["day", "meal", "side", "servings", "batch", "cooked_on", "spare", "made"]
    rows = own.hstack(cards).iter_rows(named=True)
    for row, calories, like in zip(
        rows, amounts[:, 0], problem.diners.likes_behind(recipes), strict=True
    ):
        made, lines = row.pop("made"), row.pop("ingredients") or ()
        yield Dish(
            estimated=row.pop(ESTIMATED) or (),
            **row,
            calories=_known(calories),
            pinned=(row["day"], row["meal"]) in pinned,
            ingredients=tuple(scaled_line(line, made) for line in lines),
            because=like
            and Like(
                user_id=like[0], recipe_id=catalogue.ids[like[1]], name=catalogue.title(like[1])
            ),
        )


def _day(problem: Problem, day: int, chosen: pl.DataFrame, amounts: Floats) -> Day:
    today = chosen["day"] == day
    totals = amounts[today.to_numpy()].sum(axis=0)
    target = sum(problem.targets[meal] for meal in chosen["meal"].filter(today & ~chosen["side"]))
    off = abs(totals[0] / target - 1) if target else 0
    return Day(
        day=day,
        weekday=calendar.day_name[problem.query.weekday_of(day)],
        date=problem.query.date_of(day),
        target=round(target),
        nutrients=dict(zip(NUTRIENTS, map(_known, totals), strict=True)),
        on_target=None if np.isnan(off) else bool(off <= CALORIE_TOLERANCE),
    )


def _members(problem: Problem, chosen: pl.DataFrame) -> Iterator[Member]:
    mains = chosen.filter(~pl.col("side"))["recipe"].to_numpy()
    tastes = problem.diners.tastes(problem.servable)[:, mains].sum(axis=1) / max(len(mains), 1)
    for member, taste in zip(problem.diners.members, tastes, strict=True):
        yield Member(user_id=member.user, taste=_known(taste))


def _empty_slots(problem: Problem, chosen: pl.DataFrame) -> Iterator[str]:
    filled = set(chosen["day", "meal"].rows())
    for meal in problem.query.meals:
        if empty := [
            day
            for day in problem.days
            if meal in problem.wanted_meals(day) and (day, meal) not in filled
        ]:
            cause = why_empty(problem, empty[0], meal)
            yield f"There is no {meal} on {_days(problem, empty)}. {cause}"


def _monotony(problem: Problem, chosen: pl.DataFrame) -> Iterator[str]:
    repeated = [recipe for recipe, count in Counter(chosen["recipe"]).items() if count > 1]
    if repeated:
        yield f"Served more than once: {', '.join(map(problem.catalogue.title, repeated))}."
    distinct = chosen.unique("recipe", keep="first", maintain_order=True)
    passed = [cap for cap in caps_on(problem, distinct) if cap.alike.sum() > cap.most]
    if passed:
        counts = dict.fromkeys(f"{cap.alike.sum()} {cap.label}" for cap in passed)
        yield f"The plan is less varied than it should be: {', '.join(counts)}."


def _misses(problem: Problem, days: Sequence[Day], goals: Sequence[Verdict]) -> Iterator[str]:
    if off := [day.day for day in days if day.on_target is False]:
        yield f"Calories are more than {CALORIE_TOLERANCE:.0%} off target on {_days(problem, off)}."
    if unknown := [day.day for day in days if day.on_target is None]:
        when = _days(problem, unknown)
        yield f"Calories are unknown on {when}: a recipe states none for a serving."
    if missed := [goal.criterion for goal in goals if goal.status == "missed"]:
        yield f"The WHO range is missed for {', '.join(missed)}."


def _notes(
    problem: Problem, chosen: pl.DataFrame, goals: Sequence[Verdict], timed_out: bool
) -> Iterator[str]:
    yield from problem.diners.notes
    distinct = np.unique(chosen["recipe"].to_numpy())
    if gaps := distinct[problem.goals.gaps[distinct]].tolist():
        titles = "; ".join(map(problem.catalogue.title, gaps))
        yield f"Some totals are unknown, as these recipes lack nutrients: {titles}."
    recipes = problem.described(distinct, "course", "servings")
    if unplaced := recipes["course"].null_count():
        yield f"Recipes of no known course, which may not suit their meal: {unplaced}."
    if unscaled := distinct[recipes["servings"].is_null()].tolist():
        titles = "; ".join(map(problem.catalogue.title, unscaled))
        yield f"These recipes state no yield, and are shopped for as written: {titles}."
    if unused := [food for food, uses in problem.pantry.items() if not uses[distinct].any()]:
        yield f"No dish uses these from the pantry: {', '.join(unused)}."
    met, known = (
        sum(goal.status in kinds for goal in goals) for kinds in (["met"], ["met", "missed"])
    )
    if met < FIRM_RANGES <= known and problem.query.health:
        yield (
            f"A varied plan that meets {FIRM_RANGES} WHO ranges was not found among the "
            f"{problem.servable.sum():,} recipes that suit. It meets {met}. More dishes of grains, "
            "beans and vegetables would help."
        )
    if timed_out:
        yield "The search reached its time limit, so the same seed may give another plan."


def _days(problem: Problem, days: Sequence[int]) -> str:
    if problem.query.start and problem.query.days <= 7:
        return ", ".join(calendar.day_name[problem.query.weekday_of(day)] for day in days)
    return f"day{'s' * (len(days) > 1)} {', '.join(map(str, days))}"


def _known(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 2)
