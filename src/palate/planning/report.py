"""From the chosen dishes to a `Plan`: its totals, what it misses, and its shopping list."""

import calendar
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from palate.data.estimation import estimated_flags
from palate.data.schema import ESTIMATED
from palate.food.amounts import Amount, totals, unit_words
from palate.food.health import Health, Verdict
from palate.food.ingredients import Ingredient, parse_ingredient
from palate.food.nutrients import NUTRIENTS
from palate.planning.objective import caps_on
from palate.planning.plan import Day, Dish, Member, Plan, Purchase, QuotaCount
from palate.planning.problem import Problem, why_empty
from palate.planning.recipes import CALORIE_TOLERANCE, MEALS
from palate.scoring.arrays import Floats


def plan_of(problem: Problem, chosen: pl.DataFrame, timed_out: bool) -> Plan:
    chosen = chosen.sort("day", pl.col("meal").cast(pl.Enum(list(MEALS))), "side")
    recipes, servings = chosen["recipe"].to_numpy(), chosen["servings"].to_numpy()
    amounts = problem.features.amounts[recipes] * servings[:, None]  # NaN spreads to every total.
    days = [_day(problem, day, chosen, amounts) for day in problem.days]
    estimated = estimated_flags(problem.described(recipes, ESTIMATED)).max(axis=0)
    goals = Health(amounts.sum(axis=0, keepdims=True), estimated=estimated).verdicts(0)
    people = problem.query.people or len(problem.household.members)
    lines = problem.described(recipes, "recipe_id", "ingredients", "servings")
    return Plan(
        dishes=tuple(_dishes(problem, chosen, amounts)),
        days=tuple(days),
        goals=goals,
        quotas=tuple(
            QuotaCount(label=quota.label, count=quota.counted[recipes].sum())
            for quota in problem.quotas
        ),
        members=tuple(_members(problem, chosen)),
        people=people,
        shopping=shopping_list(lines, servings * people),
        avoided=problem.household.eligibility.avoided,
        unmet=(*_empty_slots(problem, chosen), *_monotony(problem, chosen), *_misses(days, goals)),
        notes=tuple(dict.fromkeys(_notes(problem, chosen, timed_out))),
        options=_options(problem),
    )


def _options(problem: Problem) -> dict[str, Any]:
    """In full for restrictions, so that a kept plan has them with or without the database."""
    query, eligibility = problem.query, problem.household.eligibility
    whole = {
        "household": tuple(user for user in query.household if user != query.user),
        "avoid": tuple(each.name for each in eligibility.restrictions),
        "diet": eligibility.options.diet,
        "pins": (),
    }
    kept = query.model_copy(update=whole)
    return kept.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def _dishes(problem: Problem, chosen: pl.DataFrame, amounts: Floats) -> Iterator[Dish]:
    pinned = {(pin.day, pin.meal) for pin in problem.query.pins}
    cards = problem.described(
        chosen["recipe"].to_numpy(), "recipe_id", "name", "minutes", ESTIMATED
    )
    cards = cards.select(pl.exclude(ESTIMATED), estimated=pl.col(ESTIMATED).fill_null([]))
    rows = chosen["day", "meal", "side", "servings"].hstack(cards).iter_rows(named=True)
    for row, calories in zip(rows, amounts[:, 0], strict=True):
        yield Dish(**row, calories=_known(calories), pinned=(row["day"], row["meal"]) in pinned)


def _day(problem: Problem, day: int, chosen: pl.DataFrame, amounts: Floats) -> Day:
    today = chosen["day"] == day
    totals = amounts[today.to_numpy()].sum(axis=0)
    target = sum(problem.targets[meal] for meal in chosen["meal"].filter(today & ~chosen["side"]))
    off = abs(totals[0] / target - 1)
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
    tastes = problem.household.tastes(problem.servable)[:, mains].mean(axis=1)
    for member, taste in zip(problem.household.members, tastes, strict=True):
        yield Member(user_id=member.user, taste=_known(taste))


def _empty_slots(problem: Problem, chosen: pl.DataFrame) -> Iterator[str]:
    filled = set(chosen["day", "meal"].rows())
    for meal in problem.query.meals:
        if empty := [day for day in problem.days if (day, meal) not in filled]:
            yield f"There is no {meal} on {_days(empty)}. {why_empty(problem, empty[0], meal)}"


def _monotony(problem: Problem, chosen: pl.DataFrame) -> Iterator[str]:
    repeated = [recipe for recipe, count in Counter(chosen["recipe"]).items() if count > 1]
    if repeated:
        yield f"Served more than once: {', '.join(map(problem.catalogue.title, repeated))}."
    distinct = chosen.unique("recipe", keep="first", maintain_order=True)
    passed = [cap for cap in caps_on(problem, distinct) if cap.alike.sum() > cap.most]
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


def _notes(problem: Problem, chosen: pl.DataFrame, timed_out: bool) -> Iterator[str]:
    yield from problem.household.notes
    distinct = np.unique(chosen["recipe"].to_numpy())
    if gaps := distinct[problem.goals.gaps[distinct]].tolist():
        titles = "; ".join(map(problem.catalogue.title, gaps))
        yield f"Some totals are unknown, as these recipes lack nutrients: {titles}."
    recipes = problem.described(distinct, "course", "servings")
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


@dataclass(frozen=True)
class _Need:
    recipe_id: str
    line: str
    amount: Amount | None


def shopping_list(recipes: pl.DataFrame, servings: Floats) -> tuple[Purchase, ...]:
    """What so many servings of each recipe take. One that states no yield is made as written."""
    needs: dict[str, list[_Need]] = defaultdict(list)
    rows = recipes["recipe_id", "ingredients", "servings"].rows()
    for (recipe_id, lines, makes), wanted in zip(rows, servings.tolist(), strict=True):
        for line in lines or ():
            for name, amount in _foods(parse_ingredient(line)):
                scaled = amount and amount.times(wanted / makes if makes else 1)
                needs[name].append(_Need(recipe_id, line, scaled))
    amounts = [need.amount for each in needs.values() for need in each if need.amount]
    weights = [amount.metric for amount in amounts if amount.unit == "g"]
    metric = 2 * sum(weights) > len(weights)
    return tuple(
        _purchase(name, needs[name], metric) for name in sorted(needs.keys() - unit_words("on_tap"))
    )


def _foods(ingredient: Ingredient) -> Iterator[tuple[str, Amount | None]]:
    """In "1 tsp salt and pepper", the amount is known only to be the first food's."""
    amount, names = next(iter(ingredient.amounts), None), ingredient.foods
    if amount and not amount.unit:
        names = tuple(dict.fromkeys(map(_whole, names)))
    if amount and not names:
        names = (ingredient.line,)
    for place, name in enumerate(names):
        yield name, None if place else amount


def _whole(name: str) -> str:
    """Counted, as in "1 lime, juiced", juice and zest are bought as the fruit."""
    fruit, _, part = name.rpartition(" ")
    return fruit if fruit and part in ("juice", "zest") else name


def _purchase(name: str, needs: list[_Need], metric: bool) -> Purchase:
    amounts = [
        replace(
            amount,
            metric=metric or amount.metric,
            # What the name says is not said again: "bay leaf: 2", not "bay leaf: 2 leaves".
            unit="" if name.endswith(f" {amount.unit}") else amount.unit,
            form="" if amount.form in name else amount.form,
        )
        for amount in (need.amount for need in needs)
        if amount
    ]
    unmeasured = ["some more"] if 0 < len(amounts) < len(needs) else []
    return Purchase(
        name=name,
        amounts=(*map(str, totals(amounts)), *unmeasured),
        recipe_ids=tuple(dict.fromkeys(need.recipe_id for need in needs)),
        lines=tuple(dict.fromkeys(need.line for need in needs)),
    )
