"""A recipe's nutrients, as the sum of what is eaten of each line."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from palate.errors import PalateError
from palate.food.ingredients import parse_ingredient
from palate.food.nutrients import NUTRIENTS
from palate.food.nutrition.foods import RULES
from palate.food.nutrition.portions import Portion, portions_of, signs_in
from palate.scoring.arrays import Floats

WATCHED = ("sodium_mg", "sugar_g", "saturated_fat_g")
_MOST_SOURCES, _LEAST_SOURCE = 3, 0.15
_CACHED_LINES = 1 << 18
_UNKNOWN = np.full(len(NUTRIENTS), np.nan)
Reader = Callable[[str], tuple[Portion, ...]]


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
    (total,) = totals_of([lines.splitlines() if isinstance(lines, str) else lines])
    amounts = (total / (servings or 1)).round(1).tolist()
    return None if np.isnan(total[0]) else dict(zip(NUTRIENTS, amounts, strict=True))


def totals_of(recipes: Iterable[Iterable[str]]) -> Floats:
    """(recipes, nutrients) for whole recipes, with NaN where too much of one is unknown."""
    read = lru_cache(_CACHED_LINES)(portions_of)
    totals = (
        np.add.reduce([portion.nutrients for _, portion in eaten]) if eaten else _UNKNOWN
        for eaten in (eaten_of(lines, read) for lines in recipes)
    )
    return np.fromiter(totals, np.dtype((float, len(NUTRIENTS))))


def eaten_of(lines: Iterable[str], read: Reader = portions_of) -> list[tuple[str, Portion]]:
    """What reaches the plate of each known food, by line. Nothing if too much is unknown."""
    known: list[tuple[str, Portion]] = []
    water = solid = unknown = 0.0
    heading: frozenset[str] = frozenset()
    for line in lines:
        portions = read(line)
        if not portions and line.strip() and parse_ingredient(line).kind == "heading":
            heading = signs_in(line)  # Of "For the marinade:", say.
        for each in portions:
            if each.food is None:
                unknown += each.grams * ("aside" not in heading)
                continue
            known.append((line, each._replace(signs=each.signs | heading) if heading else each))
            if each.food.name == "water":
                water += each.grams
            else:
                solid += each.grams
    if not solid or unknown > RULES["unknown"]["most"] * (solid + unknown):
        return []
    for at, (line, each) in enumerate(known):
        if (share := _share_eaten(each, solid, water)) < 1:
            known[at] = (
                line,
                each._replace(grams=share * each.grams, nutrients=share * each.nutrients),
            )
    return known


def main_sources(lines: Iterable[str]) -> dict[str, list[Source]]:
    """For each of `WATCHED`, the few lines that give most of it, the largest first."""
    by_line: dict[str, Floats] = {}
    for line, each in eaten_of(lines):
        by_line[line] = by_line.get(line, 0) + each.nutrients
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


def _share_eaten(portion: Portion, solid: float, water: float) -> float:
    """The share of a portion that reaches the plate, given the grams of the whole recipe."""
    food, grams, _, signs = portion
    if food is None:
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
