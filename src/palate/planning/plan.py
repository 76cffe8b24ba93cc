"""Plans as users get them. Amounts are for one person, except in the shopping list."""

import datetime
import os
import re
import uuid
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import polars as pl
from pydantic import BaseModel, ConfigDict, ValidationError

from palate.errors import PalateError
from palate.food.health import Verdict
from palate.planning.recipes import MEALS
from palate.ranking.query import MealName

MEAL_LENGTH = datetime.timedelta(hours=1)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


class Dish(_Frozen):
    """A recipe in its place."""

    day: int
    """From 1."""
    meal: MealName
    recipe_id: str
    name: str | None
    servings: float
    side: bool
    calories: float | None
    """Of these servings."""
    minutes: float | None
    pinned: bool
    estimated: tuple[str, ...] = ()
    """Its nutrients that are estimated from the ingredient lines."""

    @property
    def title(self) -> str:
        return self.name or f"recipe {self.recipe_id}"


class Day(_Frozen):
    day: int
    weekday: str
    date: datetime.date | None
    target: float
    """The kcal that its meals should have."""
    nutrients: dict[str, float | None]
    """Totals. One is None unless it is known for every dish."""
    on_target: bool | None
    """Whether the calories are within 10% of the target."""


class QuotaCount(_Frozen):
    label: str
    """Such as "at least 1 fish"."""
    count: int


class Member(_Frozen):
    user_id: str | None
    taste: float | None
    """Of the dishes, sides apart: 0 is an average recipe and 1 is this member's best."""


class Purchase(_Frozen):
    """A line of the shopping list."""

    name: str
    amounts: tuple[str, ...]
    """One for each kind of unit, such as "450 g" and "2". Empty if no recipe gives one."""
    recipe_ids: tuple[str, ...]
    lines: tuple[str, ...]
    """As the recipes have them, before scaling."""


class Plan(_Frozen):
    """`model_dump_json` writes one, and `model_validate_json` reads it back."""

    dishes: tuple[Dish, ...]
    """In the order of eating, with each side after its main."""
    days: tuple[Day, ...]
    goals: tuple[Verdict, ...]
    """The seven WHO ranges, over the whole plan."""
    quotas: tuple[QuotaCount, ...]
    members: tuple[Member, ...]
    people: int
    shopping: tuple[Purchase, ...]
    avoided: tuple[str, ...]
    """The allergens, foods and diets that were applied."""
    unmet: tuple[str, ...]
    """Each aim that the plan misses."""
    notes: tuple[str, ...]
    options: dict[str, Any] | None = None
    """The query's options, apart from pins and with every member's restrictions."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """A plan from its JSON file."""
        try:
            return cls.model_validate_json(Path(path).read_bytes())
        except OSError as error:
            raise PalateError(f"Cannot open {path}: {error.strerror}.") from error
        except ValidationError:
            raise PalateError(f"{path} is not a plan. Save one with --out plan.json.") from None

    @property
    def table(self) -> pl.DataFrame:
        """A row for each dish."""
        sparse = {"name": pl.String, "calories": pl.Float64, "minutes": pl.Float64}
        rows = [dish.model_dump(mode="json") for dish in self.dishes]
        return pl.DataFrame(rows, schema_overrides={**sparse, "estimated": pl.List(pl.String)})

    @property
    def shopping_table(self) -> pl.DataFrame:
        """A row for each purchase."""
        lists = dict.fromkeys(("amounts", "recipe_ids", "lines"), pl.List(pl.String))
        rows = [purchase.model_dump(mode="json") for purchase in self.shopping]
        return pl.DataFrame(rows, {"name": pl.String, **lists})


def to_ical(plan: Plan) -> bytes:
    """An event for each meal, in the reader's own time zone.

    A plan without dates starts on the coming Monday. An event's id depends on who eats and
    when, so importing a changed plan replaces the old one's meals.
    """
    from icalendar import Calendar, Event

    today = datetime.date.today()
    start = plan.days[0].date or today + datetime.timedelta(-today.weekday() % 7)
    eaters = [member.user_id for member in plan.members]
    calendar = Calendar()
    calendar.add("prodid", "-//palate//Meal plan//EN")
    calendar.add("version", "2.0")
    for (day, meal), group in groupby(plan.dishes, lambda dish: (dish.day, dish.meal)):
        dishes, date = list(group), start + datetime.timedelta(day - 1)
        event = Event()
        event.add("uid", str(uuid.uuid5(uuid.NAMESPACE_URL, f"palate:{eaters}:{date}:{meal}")))
        event.add("dtstamp", datetime.datetime.now(datetime.UTC))
        event.add("dtstart", datetime.datetime.combine(date, datetime.time(MEALS[meal].hour)))
        event.add("duration", MEAL_LENGTH)
        event.add("transp", "TRANSPARENT")
        event.add("summary", f"{meal.title()}: {' with '.join(map(_title, dishes))}")
        event.add("description", "\n".join(map(_portion, dishes)))
        calendar.add_component(event)
    return calendar.to_ical()


def _title(dish: Dish) -> str:
    return _CONTROLS.sub(" ", dish.title)


def _portion(dish: Dish) -> str:
    about = "an estimated " * ("calories" in dish.estimated)
    energy = "" if dish.calories is None else f", {about}{dish.calories:.0f} kcal"
    return f"{_title(dish)}: {dish.servings:g} serving{'s' * (dish.servings != 1)} each{energy}"
