"""A household's stored week, and the changes that people make to it.

Only the choice of meals is stored. The plan is worked out afresh whenever it is shown, from
today's recipes and restrictions, and a meal that no longer suits is replaced then.
"""

import calendar
import datetime
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from palate.errors import PalateError
from palate.planning.plan import Plan
from palate.planning.planner import problem_of, solved
from palate.planning.plates import fault_of
from palate.planning.problem import Problem, why_empty
from palate.planning.query import Pin, PlanQuery, Slot, pins_of, source_of
from palate.ranking.live import LiveModel
from palate.ranking.query import (
    DEFAULT_CALORIES,
    DEFAULT_HEALTH,
    MOST_PEOPLE,
    MealName,
    Meals,
    PlanOptions,
    Terms,
    option,
    parse,
)
from palate.ranking.results import notes_on_filters
from palate.store.households import Membership

MOST_SERVED, MOST_REJECTED, MOST_CHANGES = 1000, 100, 30
_FAULTS = {
    "avoid": "may have {}",
    "diet": "is not {}",
    "disliked": "is not liked",
    "weekday": "takes too long for a weekday",
    "retired": "is no longer in the collection",
}
"""By the first word of a filter's label."""


def _as_in_plans(name: str, default: object) -> Any:
    """A field with the description and the limits of a plan's option."""
    field = PlanOptions.model_fields[name]
    limits = {
        key: getattr(each, key)
        for each in field.metadata
        for key in ("ge", "le")
        if hasattr(each, key)
    }
    return option(default, field.description or "", **limits)


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class Preferences(_Record):
    """The options of a plan that a household keeps."""

    meals: Meals = _as_in_plans("meals", ("dinner",))
    calories: float = _as_in_plans("calories", DEFAULT_CALORIES)
    people: int = option(1, "How many eat, if more than the members.", ge=1, le=MOST_PEOPLE)
    pantry: Terms = _as_in_plans("pantry", ())
    leftovers: int | None = _as_in_plans("leftovers", None)
    weekday_minutes: float | None = option(None, "The longest a weekday's recipe may take.", gt=0)
    health: float = _as_in_plans("health", DEFAULT_HEALTH)


class Meal(_Record):
    pin: Pin
    name: str
    """Of its main, so that it can be named once the recipe is gone."""
    pinned: bool = False
    cooked: bool = False


class Served(_Record):
    """A main of an earlier week."""

    date: datetime.date
    recipe_id: str
    name: str
    cooked: bool
    week_id: str


class Week(_Record):
    week_id: str
    start: datetime.date
    seed: int
    meals: tuple[Meal, ...] = ()
    """Those of a meal that is switched off stay, in case it is switched on again."""
    eaten: tuple[Meal, ...] = ()
    """Cooked meals that no longer suit. They are neither shown nor replaced."""
    rejected: tuple[str, ...] = ()
    portioned_for: tuple[float, ...] = ()
    """The calories and appetites that its servings are for."""

    def date_of(self, day: int) -> datetime.date:
        return self.start + datetime.timedelta(day - 1)

    def meal_at(self, day: int, meal: MealName) -> Meal:
        found = next((each for each in self.meals if each.pin.slot == (day, meal)), None)
        if found is None:
            raise PalateError(f"The week has no {meal} on day {day}.")
        return found

    def served_before(self, date: datetime.date) -> Iterator[Served]:
        """What was cooked, or was planned for an earlier day."""
        for meal in (*self.meals, *self.eaten):
            if meal.cooked or self.date_of(meal.pin.day) < date:
                yield Served(
                    date=self.date_of(meal.pin.day),
                    recipe_id=meal.pin.recipe,
                    name=meal.name,
                    cooked=meal.cooked,
                    week_id=self.week_id,
                )


class State(_Record):
    preferences: Preferences = Preferences()
    week: Week | None = None
    previous: Week | None = None
    """The week that undoing brings back."""
    history: tuple[Served, ...] = ()
    changes: tuple[str, ...] = ()
    """What has been replaced unasked, and why, until someone has read it."""

    @property
    def current(self) -> Week:
        if self.week is None:
            raise PalateError("The household has no week yet. Make one first.")
        return self.week

    def with_new_week(self, start: datetime.date) -> Self:
        """Pinned meals stay on their days. The rest are open, and rest the old week's dishes."""
        week = Week(week_id=secrets.token_hex(8), start=start, seed=0)
        if (old := self.week) is None:
            return self.but(week=week)
        kept = [meal for meal in old.meals if meal.pinned]
        sources = [meal.pin for meal in kept]
        meals = (
            meal.but(
                cooked=False,
                pin=meal.pin if source_of(meal.pin, sources) else _edited(meal.pin, cooked_on=None),
            )
            for meal in kept
        )
        week = week.but(
            seed=old.seed + 1,
            meals=tuple(meals),
            rejected=tuple(meal.pin.recipe for meal in old.meals),
            portioned_for=old.portioned_for,
        )
        history = (*self.history, *old.served_before(start))[-MOST_SERVED:]
        return self.but(week=week, previous=old, history=history, changes=())

    def undone(self) -> Self:
        if (week := self.previous) is None:
            raise PalateError("There is no earlier week to go back to.")
        history = tuple(each for each in self.history if each.week_id != week.week_id)
        return self.but(week=week, previous=None, history=history, changes=())

    def marked(self, day: int, meal: MealName, **marks: bool) -> Self:
        """With one meal `pinned` or `cooked`, or no longer so."""
        old = self.current.meal_at(day, meal)
        meals = tuple(each.but(**marks) if each is old else each for each in self.current.meals)
        return self.but(week=self.current.but(meals=meals))


@dataclass(frozen=True)
class Checked:
    state: State
    plan: Plan | None
    obstacles: tuple[str, ...] = ()
    """Why there is no plan, or why a day has no meal."""


def checked(
    live: LiveModel, members: Sequence[Membership], state: State, reroll: Slot | None = None
) -> Checked:
    """The week as it may be served now. Meals that no longer suit, and open ones, are filled."""
    week = state.current
    rerolled = week.meal_at(reroll.day, reroll.meal).pin if reroll else None
    try:
        problem = _problem(live, members, state, rerolled)
    except PalateError as error:  # Such as a saved restriction that cannot be applied.
        return Checked(state, None, (str(error),))
    portioned_for = (problem.query.calories, *problem.query.eaters)
    kept, faults = _surviving(problem, week, rerolled, portioned_for != week.portioned_for)
    lost = [meal for meal in week.meals if meal.pin.slot in faults.keys() - kept.keys()]
    eaten = (*week.eaten, *(meal for meal in lost if meal.cooked and faults[meal.pin.slot]))
    plan, obstacles = _filled(problem, [meal.pin for meal in kept.values()], eaten)

    names = (
        {(dish.day, dish.meal): dish.title for dish in plan.dishes if not dish.side} if plan else {}
    )
    if rerolled and rerolled.slot not in names:
        raise PalateError(f"No other recipe suits {rerolled.meal} that day.")
    meals = [
        kept[pin.slot].but(pin=pin) if pin.slot in kept else Meal(pin=pin, name=names[pin.slot])
        for pin in (pins_of(plan) if plan else ())
    ]
    dormant = [meal for meal in week.meals if meal.pin.meal not in state.preferences.meals]
    changes = [
        _change(week, slot, fault, None if slot in kept else names.get(slot, ""))
        for slot, fault in faults.items()
        if fault
    ]
    rejected = (*week.rejected, *([rerolled.recipe] if rerolled else ()))[-MOST_REJECTED:]
    week = week.but(
        meals=(*meals, *dormant), eaten=eaten, rejected=rejected, portioned_for=portioned_for
    )
    state = state.but(week=week, changes=(*state.changes, *changes)[-MOST_CHANGES:])
    return Checked(state, plan and _with_pins_marked(plan, week), obstacles)


def _problem(
    live: LiveModel, members: Sequence[Membership], state: State, rerolled: Pin | None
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
        "exclude": [rerolled.recipe] if rerolled else None,
    }
    problem = problem_of(live, parse(PlanQuery, options))
    # A household knows its members by name, and needs no note on each id that the model lacks.
    diners = problem.diners
    notes = notes_on_filters(diners.eligibility, short=False)
    if not any(user.personal[0] for user in diners.users):
        notes.append("Nobody has liked a dish yet. Like a few, and the next week will follow them.")
    return replace(problem, diners=replace(diners, notes=notes))


def _surviving(
    problem: Problem, week: Week, rerolled: Pin | None, is_resized: bool
) -> tuple[dict[tuple[int, MealName], Meal], dict[tuple[int, MealName], str]]:
    """The meals that stay, and what is wrong with each that goes or loses its side, by slot.

    Nothing is wrong with the one that is re-rolled, so its text is empty.
    """
    kept: dict[tuple[int, MealName], Meal] = {}
    faults: dict[tuple[int, MealName], str] = {}
    for meal in sorted(week.meals, key=lambda meal: meal.pin.day):
        pin = meal.pin
        if pin.meal not in problem.query.meals:
            continue
        if pin == rerolled:
            faults[pin.slot] = ""
        elif fault := _fault(problem, _edited(pin, side=None), meal.name):
            faults[pin.slot] = fault
        elif pin.cooked_on and not source_of(pin, (each.pin for each in kept.values())):
            faults[pin.slot] = f"{meal.name} was to be leftovers"
        else:
            if fault := _fault(problem, pin, "Its side"):
                faults[pin.slot], pin = fault, _edited(pin, side=None, side_servings=1)
            if is_resized:
                pin = _edited(pin, servings=None, side_servings=None)
            kept[pin.slot] = meal.but(pin=pin)
    return kept, faults


def _fault(problem: Problem, pin: Pin, name: str) -> str | None:
    is_gone = not all(recipe in problem.catalogue for recipe in pin.recipes)
    if not (found := (name, "retired") if is_gone else fault_of(problem, pin)):
        return None
    kind, _, term = found[1].partition(" ")
    words = _FAULTS.get(kind, "has ingredients that cannot be checked")
    return f"{found[0]} {words.format(term.replace('_', ' '))}"


def _filled(
    problem: Problem, pins: list[Pin], eaten: Sequence[Meal]
) -> tuple[Plan | None, tuple[str, ...]]:
    """A day that nothing can fill is left empty, with the reason. The other days stand."""

    def skipping(slots: Sequence[Slot]) -> Problem:
        return replace(
            problem,
            query=problem.query.model_copy(update={"pins": tuple(pins), "skip": tuple(slots)}),
        )

    skip: list[Slot] = [Slot(day=meal.pin.day, meal=meal.pin.meal) for meal in eaten]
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
    """`new` is the name of what is served instead, if anything is, and None if the main stays."""
    outcome = "so it is left out" if not new else f"so it is now {new}"
    return f"{calendar.day_name[week.date_of(slot[0]).weekday()]} {slot[1]}: {fault}, {outcome}."


def _with_pins_marked(plan: Plan, week: Week) -> Plan:
    """To the solver every kept meal is a pin. People see only those that they pinned."""
    pinned = {meal.pin.slot for meal in week.meals if meal.pinned}
    dishes = (
        dish.model_copy(update={"pinned": (dish.day, dish.meal) in pinned}) for dish in plan.dishes
    )
    return plan.model_copy(update={"dishes": tuple(dishes)})


def _edited(pin: Pin, **changes: object) -> Pin:
    return pin.model_copy(update=changes)
