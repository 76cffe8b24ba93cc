"""What may be asked of a plan. Python, the command line and HTTP all build this."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import BaseModel, Field, ValidationInfo, field_validator
from pydantic.json_schema import SkipJsonSchema

from palate.errors import PalateError
from palate.food.restrictions import is_diet
from palate.planning.plan import Plan
from palate.planning.recipes import MEALS
from palate.ranking.query import (
    MOST_DAYS,
    MOST_MEALS,
    MealName,
    Options,
    PlanOptions,
    Query,
    Recipes,
    SavedTerm,
    User,
    option,
    parse,
    validated,
)

MOST_MEMBERS = 8
MOST_RECENT = 2000
SATURDAY = 5

Servings = Annotated[float, Field(gt=0, le=10)]


class Slot(BaseModel):
    model_config = Options.model_config

    day: int = Field(ge=1, le=MOST_DAYS)
    meal: MealName

    @property
    def slot(self) -> tuple[int, MealName]:
        return self.day, self.meal


class Pin(Slot):
    """A meal that is settled. It is served as given: no side is added to it."""

    recipe: str = Field(description="An id or, where it is unambiguous, a name.")
    servings: Servings | None = Field(None, description="By default, what suits the meal.")
    side: str | None = None
    side_servings: Servings | None = Field(1, description="With null, what suits the meal.")
    cooked_on: int | None = Field(None, description="For leftovers: the day of an earlier pin.")

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    @property
    def recipes(self) -> list[str]:
        return [self.recipe] if self.side is None else [self.recipe, self.side]


def pins_of(plan: Plan) -> list[Pin]:
    """Each meal of a plan, as it is."""
    sides = {(dish.day, dish.meal): dish for dish in plan.dishes if dish.side}
    pins = []
    for dish in (dish for dish in plan.dishes if not dish.side):
        fields = dish.model_dump(include={"day", "meal", "servings", "cooked_on"})
        if side := sides.get((dish.day, dish.meal)):
            fields.update(side=side.recipe_id, side_servings=side.servings)
        pins.append(Pin(recipe=dish.recipe_id, **fields))
    return pins


def source_of(leftovers: Pin, pins: Iterable[Pin]) -> Pin | None:
    """The earlier meal at which a pin's leftovers are cooked, if it is among these."""
    same = (pin for pin in pins if pin.recipe == leftovers.recipe and pin.cooked_on is None)
    return next((pin for pin in same if pin.day == leftovers.cooked_on != leftovers.day), None)


if TYPE_CHECKING:
    from palate.ranking.query import Converted

    Pins = Converted[Iterable[Pin | Mapping[str, Any]], tuple[Pin, ...]]
    Slots = Converted[Iterable[Slot | Mapping[str, Any]], tuple[Slot, ...]]
else:
    Pins, Slots = tuple[Pin, ...], tuple[Slot, ...]


class PlanQuery(PlanOptions):
    """A plan for one person or a household. Liked recipes are allowed, whatever `repeats` says."""

    k: SkipJsonSchema[int] = Field(default=1, exclude=True, repr=False, init=False)
    offset: SkipJsonSchema[int] = Field(default=0, exclude=True, repr=False, init=False)
    user: User = Field(default=None, validate_default=True, kw_only=False)
    household: Recipes = option((), "More users who eat.", max_length=MOST_MEMBERS)
    pins: Pins = option((), "Meals that are settled.", max_length=MOST_MEALS)
    skip: Slots = option((), "Meals that are not planned.", max_length=MOST_MEALS)
    recent: dict[str, Annotated[int, Field(ge=0)]] = option(
        {},
        "For a recipe's id, how many days before day 1 it was last served.",
        max_length=MOST_RECENT,
    )
    cooked: Recipes = option(
        (), "The ids of recipes that have been cooked before.", max_length=MOST_RECENT
    )

    @field_validator("k", "offset", mode="before")
    @classmethod
    def _has_no_length(cls, _: Any) -> None:
        raise ValueError("a plan's size is set by days and meals")

    @field_validator("household")
    @classmethod
    def _fits_a_table(cls, users: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if len({*users, info.data.get("user")} - {None}) > MOST_MEMBERS:
            raise ValueError(f"a household has at most {MOST_MEMBERS} members")
        return users

    @field_validator("pins")
    @classmethod
    def _one_to_a_slot(cls, pins: tuple[Pin, ...], info: ValidationInfo) -> tuple[Pin, ...]:
        days, meals = info.data.get("days", MOST_DAYS), info.data.get("meals", MEALS)
        for (day, meal), count in Counter((pin.day, pin.meal) for pin in pins).items():
            if day > days or meal not in meals:
                raise ValueError(f"the plan has no {meal} on day {day}")
            if count > 1:
                raise ValueError(f"{meal} on day {day} is pinned twice")
        for pin in pins:
            if pin.cooked_on is not None and not (pin.cooked_on < pin.day and source_of(pin, pins)):
                raise ValueError(f"the leftovers on day {pin.day} are of no earlier pin")
        return pins

    @property
    def members(self) -> list[Query]:
        """Those whose taste counts: `user` with `liked` and `disliked`, then `household`."""
        first = parse(Query, self.model_dump(include={"user", "liked", "disliked"}))
        users = (user for user in dict.fromkeys(self.household) if user != self.user)
        others = [parse(Query, {"user": user}) for user in users]
        given = self.user is not None or self.liked or self.disliked
        return [first, *others] if given or not others else others

    @property
    def eaters(self) -> list[float]:
        """The appetite of each who eats, the members first."""
        count = max(self.people or len(self.members), len(self.appetites))
        return [*self.appetites, *[1.0] * (count - len(self.appetites))]

    def after(self, *plans: Plan) -> Self:
        """The query that follows these plans, the oldest first, and rests their dishes.

        Where dates are missing, each plan ends on the day before the next.
        """
        recent, since = dict(self.recent), 0
        for plan in reversed(plans):
            first = next((day.date for day in plan.days), None)
            since = (self.start - first).days if self.start and first else since + len(plan.days)
            for dish in plan.dishes:
                days = max(0, since - dish.day + 1)
                recent[dish.recipe_id] = min(days, recent.get(dish.recipe_id, days))
        return self.model_copy(update={"recent": recent})

    def date_of(self, day: int) -> datetime.date | None:
        return self.start and self.start + datetime.timedelta(day - 1)

    def weekday_of(self, day: int) -> int:
        """From 0, for Monday."""
        return ((self.start.weekday() if self.start else 0) + day - 1) % 7

    def is_weekday(self, day: int) -> bool:
        return self.weekday_of(day) < SATURDAY

    def minutes_on(self, day: int) -> float | None:
        """The time limit that this day has beyond `max_minutes`."""
        return self.weekday_minutes if self.is_weekday(day) else None

    def rerolling(self, plan: Plan, day: int, meal: str) -> Self:
        """The query that changes one meal of a plan: its recipe is excluded, the rest pinned.

        The plan keeps its own options. This query's come on top, as flags do on a profile.
        """
        pins = {pin.slot: pin for pin in pins_of(plan)}
        old = next((pin for slot, pin in pins.items() if slot == (day, meal)), None)
        if old is None:
            raise PalateError(f"The plan has no {meal} on day {day}.")
        query = self.within(_query_of(plan))
        exclude, kept = (*query.exclude, old.recipe), []
        minutes = max(
            dish.minutes or math.inf for dish in plan.dishes if (dish.day, dish.meal) == old.slot
        )
        for pin in (pin for pin in pins.values() if pin is not old):
            if not source_of(pin, [old]):
                kept.append(pin)
            elif minutes <= (query.minutes_on(pin.day) or math.inf):
                # What was to be leftovers is now cooked on its own day.
                kept.append(pin.but(cooked_on=None))
        changes = {"pins": kept, "exclude": exclude, "avoid": ()}
        checked = parse(type(self), query.model_dump(exclude_unset=True) | changes)
        return checked.model_copy(update={"avoid": query.avoid})  # With its saved terms as such.


def _query_of(plan: Plan) -> PlanQuery:
    options = _evident_options(plan) if plan.options is None else plan.options
    query = validated(PlanQuery, options, "The kept plan")
    return query.model_copy(update={"avoid": tuple(map(SavedTerm, query.avoid))})


def _evident_options(plan: Plan) -> dict[str, Any]:
    """What can be told of the options of a plan that 0.1.0 saved without them."""
    quotas: dict[str, dict[str, str]] = {"at_least": {}, "at_most": {}}
    for quota in plan.quotas:
        if found := re.fullmatch(r"at (least|most) (\d+) (.+)", quota.label):
            quotas[f"at_{found[1]}"][found[3]] = found[2]
    users = [member.user_id for member in plan.members]
    return quotas | {
        "avoid": [term for term in plan.avoided if not is_diet(term)],
        "diet": [term for term in plan.avoided if is_diet(term)],
        "user": next(iter(users), None),
        "household": [user for user in users[1:] if user is not None],
        "people": plan.people,
        "days": len(plan.days),
        "start": next((day.date for day in plan.days), None),
        "meals": [dish.meal for dish in plan.dishes],
    }
