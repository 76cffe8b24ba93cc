"""From a stored week to the plan that may be served now.

Only the choice of meals is stored. The plan is worked out afresh whenever it is shown, from
today's recipes and restrictions, and a meal that no longer suits is replaced then.
"""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass, replace

from palate.errors import PalateError
from palate.planning.plan import Plan
from palate.planning.planner import problem_of, solved
from palate.planning.plates import fault_of
from palate.planning.problem import Problem, why_empty
from palate.planning.query import Pin, PlanQuery, Slot, pins_of, source_of
from palate.planning.weeks import Meal, State, Week
from palate.ranking.live import LiveModel
from palate.ranking.query import (
    MealName,
    parse,
)
from palate.ranking.results import notes_on_filters
from palate.store.households import Membership

MOST_REJECTED, MOST_CHANGES = 100, 30
_FAULTS = {
    "avoid": "may have {}",
    "diet": "is not {}",
    "disliked": "is not liked",
    "weekday": "takes too long for a weekday",
    "retired": "is no longer in the collection",
}
"""By the first word of a filter's label."""


@dataclass(frozen=True)
class Checked:
    state: State
    plan: Plan | None
    obstacles: tuple[str, ...] = ()
    """Why there is no plan, or why a day has no meal."""


def checked(
    live: LiveModel, members: Sequence[Membership], state: State, rerolled: Meal | None = None
) -> Checked:
    """The week as it may be served now. Meals that no longer suit, and open ones, are filled."""
    week = state.current
    try:
        problem = _problem(live, members, state, rerolled)
    except PalateError as error:  # Such as a saved restriction that cannot be applied.
        return Checked(state, None, (str(error),))
    kept, faults = _surviving(problem, week, rerolled)
    hidden = {
        meal.pin.slot: meal.but(hidden=True)
        for meal in week.meals
        if meal.cooked and meal.pin.slot in faults.keys() - kept.keys()
    }
    sizes = (problem.query.calories, *problem.query.eaters)
    pins = [
        meal.pin if meal.portioned_for == sizes else meal.pin.but(servings=None, side_servings=None)
        for meal in kept.values()
    ]
    plan, obstacles = _filled(problem, pins, [meal.pin for meal in hidden.values()])

    names = (
        {(dish.day, dish.meal): dish.title for dish in plan.dishes if not dish.side} if plan else {}
    )
    if rerolled and rerolled.pin.slot not in names:
        raise PalateError(f"No other recipe suits {rerolled.pin.meal} that day.")
    meals = [
        kept.get(pin.slot) or Meal(pin=pin, name=names[pin.slot], portioned_for=sizes)
        for pin in (pins_of(plan) if plan else ())
    ]
    dormant = [meal for meal in week.meals if meal.pin.meal not in state.preferences.meals]
    changes = [
        _change(week, slot, fault, None if slot in kept else names.get(slot))
        for slot, fault in faults.items()
        if fault
    ]
    rejected = (*week.rejected, *([rerolled.pin.recipe] if rerolled else ()))[-MOST_REJECTED:]
    week = week.but(meals=(*meals, *hidden.values(), *dormant), rejected=rejected)
    state = state.but(week=week, changes=(*state.changes, *changes)[-MOST_CHANGES:])
    return Checked(state, plan and _with_pins_marked(plan, week), obstacles)


def _problem(
    live: LiveModel, members: Sequence[Membership], state: State, rerolled: Meal | None
) -> Problem:
    week = state.current
    recent = {
        each.recipe_id: max(0, (week.start - each.date).days)
        for each in sorted(state.history, key=lambda each: each.date)
    }
    options = {
        **state.preferences.model_dump(),
        "household": [member.user_id for member in members],
        "appetites": [member.appetite for member in members],
        "start": week.start,
        "seed": week.seed,
        "recent": recent | dict.fromkeys(week.rejected, 0),
        "cooked": sorted({each.recipe_id for each in state.history if each.cooked}),
        "exclude": [rerolled.pin.recipe] if rerolled else None,
    }
    problem = problem_of(live, parse(PlanQuery, options))
    # A household knows its members by name, and needs no note on each id that the model lacks.
    diners = problem.diners
    notes = notes_on_filters(diners.eligibility, short=False)
    if not any(user.personal[0] for user in diners.users):
        notes.append("Nobody has liked a dish yet. Like a few, and the next week will follow them.")
    return replace(problem, diners=replace(diners, notes=notes))


def _surviving(
    problem: Problem, week: Week, rerolled: Meal | None
) -> tuple[dict[tuple[int, MealName], Meal], dict[tuple[int, MealName], str]]:
    """The meals that stay, and what is wrong with each that goes or loses its side, by slot.

    The text is empty where there is nothing new to tell.
    """
    kept: dict[tuple[int, MealName], Meal] = {}
    faults: dict[tuple[int, MealName], str] = {}
    active = (meal for meal in week.meals if meal.pin.meal in problem.query.meals)
    for meal in sorted(active, key=lambda meal: meal.pin.day):
        pin, slot = meal.pin, meal.pin.slot
        if pin.cooked_on and not source_of(pin, (each.pin for each in kept.values())):
            pin = pin.but(cooked_on=None)  # It is cooked on its own day instead.
        if meal == rerolled:
            faults[slot] = ""
        elif rerolled and source_of(meal.pin, [rerolled.pin]) and not (meal.pinned or meal.cooked):
            faults[slot] = f"{meal.name} was to be leftovers"
        elif fault := _fault(problem, pin.but(side=None), meal.name):
            faults[slot] = "" if meal.hidden else fault
        else:
            if fault := _fault(problem, pin, "Its side"):
                faults[slot], pin = fault, pin.but(side=None)
            kept[slot] = meal.but(pin=pin, hidden=False)
    return kept, faults


def _fault(problem: Problem, pin: Pin, name: str) -> str | None:
    is_gone = not all(recipe in problem.catalogue for recipe in pin.recipes)
    if not (found := (name, "retired") if is_gone else fault_of(problem, pin)):
        return None
    kind, _, term = found[1].partition(" ")
    words = _FAULTS.get(kind, "has ingredients that cannot be checked")
    return f"{found[0]} {words.format(term.replace('_', ' '))}"


def _filled(
    problem: Problem, pins: list[Pin], eaten: Sequence[Slot]
) -> tuple[Plan | None, tuple[str, ...]]:
    """A day that nothing can fill is left empty, with the reason. The other days stand."""

    def skipping(slots: Sequence[Slot]) -> Problem:
        return replace(
            problem,
            query=problem.query.model_copy(update={"pins": tuple(pins), "skip": tuple(slots)}),
        )

    skip: list[Slot] = [Slot(day=each.day, meal=each.meal) for each in eaten]
    whole = skipping(skip)
    empty = [
        Slot(day=day, meal=meal)
        for day, meals in whole.slots.items()
        if not meals
        for meal in whole.wanted_meals(day)
    ]
    obstacles = tuple(dict.fromkeys(why_empty(whole, each.day, each.meal) for each in empty))
    if not any(whole.slots.values()):
        return None, obstacles
    return solved(skipping([*skip, *empty])), obstacles


def _change(week: Week, slot: tuple[int, MealName], fault: str, new: str | None) -> str:
    """`new` is the name of what is served instead, if anything is."""
    outcome = "so it is left out" if not new else f"so it is now {new}"
    return f"{calendar.day_name[week.date_of(slot[0]).weekday()]} {slot[1]}: {fault}, {outcome}."


def _with_pins_marked(plan: Plan, week: Week) -> Plan:
    """To the solver every kept meal is a pin. People see only those that they pinned."""
    pinned = {meal.pin.slot for meal in week.meals if meal.pinned}
    dishes = (
        dish.model_copy(update={"pinned": (dish.day, dish.meal) in pinned}) for dish in plan.dishes
    )
    return plan.model_copy(update={"dishes": tuple(dishes)})
