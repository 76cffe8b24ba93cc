"""A recipe's nutrients, as the sum of what is eaten of each line."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from palate.errors import PalateError
from palate.food.ingredients import parse_ingredient
from palate.food.nutrients import NUTRIENTS
from palate.food.nutrition.foods import RULES, Food
from palate.food.nutrition.portions import Portion, portions_of, signs_in
from palate.scoring.arrays import Floats

WATCHED = ("sodium_mg", "sugar_g", "saturated_fat_g")
_MOST_SOURCES, _LEAST_SOURCE = 3, 0.15


class Eaten(NamedTuple):
    line: str
    food: Food
    grams: float
    nutrients: Floats


@dataclass(frozen=True)
class Source:
    """An ingredient line, and its estimated share of a nutrient, from 0 to 1."""

    line: str
    share: float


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
    if not (eaten := eaten_of(lines.splitlines() if isinstance(lines, str) else lines)):
        return None
    total = np.sum([each.nutrients for each in eaten], axis=0) / (servings or 1)
    return dict(zip(NUTRIENTS, total.round(1).tolist(), strict=True))


def eaten_of(lines: Iterable[str]) -> list[Eaten]:
    """What reaches the plate of each known food. Nothing if too much of the recipe is unknown."""
    portions = _portions(lines)
    known = [(line, each.food, each) for line, each in portions if each.food]
    water = sum(each.grams for _, food, each in known if food.name == "water")
    solid = sum(each.grams for _, food, each in known if food.name != "water")
    unknown = sum(each.grams for _, each in portions if each.food is None)
    if not solid or unknown > RULES["unknown"]["most"] * (solid + unknown):
        return []
    shares = (_share_eaten(food, each, solid, water) for _, food, each in known)
    return [
        Eaten(
            line, food, share * each.grams, each.nutrients if share == 1 else share * each.nutrients
        )
        for (line, food, each), share in zip(known, shares, strict=True)
    ]


def main_sources(lines: Iterable[str]) -> dict[str, list[Source]]:
    """For each of `WATCHED`, the few lines that give most of it, the largest first."""
    by_line: dict[str, Floats] = {}
    for each in eaten_of(lines):
        by_line[each.line] = by_line.get(each.line, 0) + each.nutrients
    found: dict[str, list[Source]] = {}
    for nutrient in WATCHED:
        amounts = Counter({line: own[NUTRIENTS.index(nutrient)] for line, own in by_line.items()})
        if total := sum(amounts.values()):
            found[nutrient] = [
                Source(line, round(float(amount / total), 2))
                for at, (line, amount) in enumerate(amounts.most_common(_MOST_SOURCES))
                if not at or amount >= _LEAST_SOURCE * total
            ]
    return found


def _portions(lines: Iterable[str]) -> list[tuple[str, Portion]]:
    """Each with the signs of its heading too, such as "For the marinade:"."""
    found: list[tuple[str, Portion]] = []
    heading: frozenset[str] = frozenset()
    for line in lines:
        portions = portions_of(line)
        if not portions and line.strip() and parse_ingredient(line).kind == "heading":
            heading = signs_in(line)
        if heading:
            portions = tuple(each._replace(signs=each.signs | heading) for each in portions)
        found += ((line, each) for each in portions if each.food or "aside" not in heading)
    return found


def _share_eaten(food: Food, portion: Portion, solid: float, water: float) -> float:
    """The share of a portion that reaches the plate, given the grams of the whole recipe."""
    grams, signs = portion.grams, portion.signs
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
