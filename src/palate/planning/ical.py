"""A plan as an iCalendar file."""

import datetime
import re
import uuid
from itertools import groupby

from icalendar import Calendar, Event

from palate.planning.meals import MEALS
from palate.planning.plan import Dish, Plan

MEAL_LENGTH = datetime.timedelta(hours=1)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")


def to_ical(plan: Plan) -> bytes:
    """An event for each meal, in the reader's own time zone.

    A plan without dates starts on the coming Monday. An event's id depends on who eats and
    when, so importing a changed plan replaces the old one's meals.
    """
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
        event.add("description", "\n".join(map(_helping, dishes)))
        calendar.add_component(event)
    return calendar.to_ical()


def _title(dish: Dish) -> str:
    return _CONTROLS.sub(" ", dish.title)


def _helping(dish: Dish) -> str:
    energy = "" if dish.calories is None else f", {dish.calories:.0f} kcal"
    return f"{_title(dish)}: {dish.servings:g} serving{'s' * (dish.servings != 1)} each{energy}"
