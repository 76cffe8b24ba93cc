"""A plan as an iCalendar file."""

import datetime
import re
import time
import uuid
from itertools import groupby

from palate.planning.plan import Dish, Plan
from palate.planning.recipes import MEALS

MEAL_LENGTH = datetime.timedelta(hours=1)
_SEQUENCE_EPOCH = 1_750_000_000
"""Seconds since this moment of 2025 fit the 32 bits of iCalendar's integers until 2093."""
_last_sequence = 0
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")


def to_ical(plan: Plan, owner: str | None = None) -> bytes:
    """An event for each meal, in the reader's own time zone.

    A plan without dates starts on the coming Monday. An event's id depends on its time and on
    the `owner`, or else on who eats, so importing a changed plan replaces the old one's meals.
    """
    from icalendar import Calendar, Event

    today = datetime.date.today()
    start = plan.days[0].date or today + datetime.timedelta(-today.weekday() % 7)
    eaters, sequence = owner or [member.user_id for member in plan.members], _next_sequence()
    calendar = Calendar()
    calendar.add("prodid", "-//palate//Meal plan//EN")
    calendar.add("version", "2.0")
    for (day, meal), group in groupby(plan.dishes, lambda dish: (dish.day, dish.meal)):
        dishes, date = list(group), start + datetime.timedelta(day - 1)
        left = " (leftovers)" * (dishes[0].cooked_on is not None)
        event = Event()
        event.add("uid", str(uuid.uuid5(uuid.NAMESPACE_URL, f"palate:{eaters}:{date}:{meal}")))
        event.add("sequence", sequence)
        event.add("dtstamp", datetime.datetime.now(datetime.UTC))
        event.add("dtstart", datetime.datetime.combine(date, datetime.time(MEALS[meal].hour)))
        event.add("duration", MEAL_LENGTH)
        event.add("transp", "TRANSPARENT")
        event.add("summary", f"{meal.title()}: {' with '.join(map(_title, dishes))}{left}")
        event.add("description", "\n".join(map(_portion, dishes)))
        calendar.add_component(event)
    return calendar.to_ical()


def _next_sequence() -> int:
    """A calendar takes a changed event only if its SEQUENCE has risen, as the clock does."""
    global _last_sequence
    _last_sequence = max(_last_sequence + 1, int(time.time()) - _SEQUENCE_EPOCH)
    return _last_sequence


def _title(dish: Dish) -> str:
    return _CONTROLS.sub(" ", dish.title)


def _portion(dish: Dish) -> str:
    about = "an estimated " * ("calories" in dish.estimated)
    energy = "" if dish.calories is None else f", {about}{dish.calories:.0f} kcal"
    return f"{_title(dish)}: {dish.servings:g} serving{'s' * (dish.servings != 1)} each{energy}"
