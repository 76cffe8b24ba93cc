"""A household's stored week, and the changes that people make to it."""

import datetime
import secrets
from collections.abc import Iterator, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from palate.errors import PalateError
from palate.planning.query import Pin, Slot
from palate.ranking.query import (
    DEFAULT_CALORIES,
    DEFAULT_HEALTH,
    MOST_PEOPLE,
    MealName,
    Meals,
    PlanOptions,
    Terms,
    option,
)

MOST_SERVED = 1000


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
    portioned_for: tuple[float, ...]
    """The calories and appetites that its servings were chosen for."""
    pinned: bool = False
    cooked: bool = False
    hidden: bool = False
    """It has been cooked and no longer suits, so it is neither shown nor replaced."""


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
    rejected: tuple[str, ...] = ()

    def date_of(self, day: int) -> datetime.date:
        return self.start + datetime.timedelta(day - 1)

    def meal_at(self, slot: Slot, recipe_id: str | None = None) -> Meal:
        """`recipe_id` is what the asker believes to be there."""
        found = next((each for each in self.meals if each.pin.slot == slot.slot), None)
        if found is None:
            raise PalateError(f"The week has no {slot.meal} on day {slot.day}.")
        if recipe_id not in (None, found.pin.recipe):
            raise PalateError(f"Someone has just changed that meal to {found.name}.")
        return found

    def served_before(self, date: datetime.date, meals: Sequence[MealName]) -> Iterator[Served]:
        """What was cooked, and what was planned for these meals of an earlier day."""
        for meal in self.meals:
            own = self.date_of(meal.pin.day)
            if meal.cooked or (own < date and meal.pin.meal in meals):
                yield Served(
                    date=own,
                    recipe_id=meal.pin.recipe,
                    name=meal.name,
                    cooked=meal.cooked,
                    week_id=self.week_id,
                )

    def pinned_from(self, start: datetime.date) -> Iterator[Meal]:
        """Its pinned meals on the same weekdays of another week."""

        def moved(day: int) -> int:
            return (self.date_of(day) - start).days % 7 + 1

        for meal in (meal for meal in self.meals if meal.pinned and not meal.hidden):
            day, source = moved(meal.pin.day), meal.pin.cooked_on and moved(meal.pin.cooked_on)
            pin = meal.pin.but(day=day, cooked_on=source if source and source < day else None)
            yield meal.but(pin=pin, cooked=False)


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
        """Pinned meals stay on their weekdays. The others are left open, for new dishes."""
        week = Week(week_id=secrets.token_hex(8), start=start, seed=0)
        if (old := self.week) is None:
            return self.but(week=week)
        rejected = tuple(meal.pin.recipe for meal in old.meals)
        week = week.but(seed=old.seed + 1, meals=tuple(old.pinned_from(start)), rejected=rejected)
        history = (*self.history, *old.served_before(start, self.preferences.meals))[-MOST_SERVED:]
        return self.but(week=week, previous=old, history=history, changes=())

    def undone(self) -> Self:
        if (week := self.previous) is None:
            raise PalateError("There is no earlier week to go back to.")
        history = tuple(each for each in self.history if each.week_id != week.week_id)
        return self.but(week=week, previous=None, history=history, changes=())

    def marked(self, slot: Slot, recipe_id: str | None, **marks: bool) -> Self:
        """With one meal `pinned` or `cooked`, or no longer so."""
        old = self.current.meal_at(slot, recipe_id)
        meals = tuple(each.but(**marks) if each is old else each for each in self.current.meals)
        return self.but(week=self.current.but(meals=meals))
