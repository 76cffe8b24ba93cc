"""A recipe's nutrients, as the sum of what is eaten of each line."""

import math
from collections.abc import Iterable

import numpy as np

from palate.errors import PalateError
from palate.food.ingredients import parse_ingredient
from palate.food.nutrients import NUTRIENTS
from palate.food.nutrition.foods import RULES
from palate.food.nutrition.portions import Portion, portions_of, signs_in


def estimate_nutrition(
    lines: Iterable[str] | str, servings: float | None = None
) -> dict[str, float] | None:
    """The eight nutrients of one serving, or of the whole recipe if `servings` is None.

    It is None where too much of the recipe is unknown. A single text is split at its line ends.

    >>> estimate_nutrition(["200 g sugar", "100 g unsalted butter"], 10)["calories"]
    149.1
    """
    if servings is not None and not (math.isfinite(servings) and servings > 0):
        raise PalateError(f"servings must be above 0, not {servings}.")
    portions = _portions(lines.splitlines() if isinstance(lines, str) else lines)
    solid = sum(each.grams for each in portions if each.food and each.food.name != "water")
    unknown = sum(each.grams for each in portions if each.food is None)
    if not solid or unknown > RULES["unknown"]["most"] * (solid + unknown):
        return None
    water = sum(each.grams for each in portions if each.food and each.food.name == "water")
    shares = [_eaten(each, solid, water) for each in portions]
    total = np.dot(shares, [each.nutrients for each in portions]) / (servings or 1)
    return dict(zip(NUTRIENTS, total.round(1).tolist(), strict=True))


def _portions(lines: Iterable[str]) -> list[Portion]:
    """Each with the signs of its heading too, such as "For the marinade:"."""
    found: list[Portion] = []
    heading: frozenset[str] = frozenset()
    for line in lines:
        portions = portions_of(line)
        if not portions and line.strip() and parse_ingredient(line).kind == "heading":
            heading = signs_in(line)
        if heading:
            portions = tuple(each._replace(signs=each.signs | heading) for each in portions)
        found += (each for each in portions if each.food or "aside" not in heading)
    return found


def _eaten(portion: Portion, solid: float, water: float) -> float:
    """The share of a portion that reaches the plate, given the grams of the whole recipe."""
    food, grams, _, signs = portion
    if food is None or not grams:
        return 0
    if food.name.endswith("salt"):
        rule = RULES["brine"]
        is_bath = water >= rule["water_g"] and grams >= rule["salt_g"]
        is_crust = grams >= rule["crust_g"] and grams < solid / 2
        if is_bath or is_crust or "brine" in signs:
            return float(rule["eaten"])
    elif food.group == "oils" or (food.group == "fats" and "frying" in signs):
        rule = RULES["fat"]
        if grams >= rule["frying_g" if "frying" in signs else "bath_g"] and solid > 1.5 * grams:
            return float(min(1, rule["absorbed"] * (solid - grams) / grams))
    is_poured_off = "marinade" in signs and food.group not in RULES["unknown"]["main_groups"]
    return float(RULES["marinade"]["eaten"]) if is_poured_off else 1
