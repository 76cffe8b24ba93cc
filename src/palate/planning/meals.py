"""The meals of a day, their energy and their portions."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal

MealName = Literal["breakfast", "lunch", "snack", "dinner"]

REFERENCE_CALORIES = 2000
CALORIE_TOLERANCE = 0.1
"""How far a day may be from its target, as a share of it."""


@dataclass(frozen=True)
class Meal:
    """An entry of meals.toml, which says what each field is for."""

    share: float
    hour: int
    courses: Sequence[str]
    filling: Sequence[str] = ()
    dishes: Sequence[str] = ()
    sides: Sequence[str] = ()


_LISTED = tomllib.loads((files("palate.planning") / "meals.toml").read_text(encoding="utf-8"))
MEALS = {name: Meal(**fields) for name, fields in _LISTED["meals"].items()}
NEVER_SIDES: list[str] = _LISTED["sides"]["never"]
STARCHY_DISHES: dict[str, list[str]] = _LISTED["starches"]


def meal_calories(meals: Sequence[str], calories: float) -> dict[str, float]:
    """Each meal's part of a day's energy. A snack on top of three meals makes them smaller."""
    whole = max(1, sum(MEALS[meal].share for meal in meals))
    return {meal: calories * MEALS[meal].share / whole for meal in meals}


def portions(calories: float) -> list[float]:
    """The numbers of servings that someone might eat of one dish: up to two at 2,000 kcal."""
    most_halves = round(4 * max(1, calories / REFERENCE_CALORIES))
    return [halves / 2 for halves in range(1, most_halves + 1)]
