"""What one ingredient line puts into a dish: its edible grams and their nutrients."""

import re
from collections.abc import Set
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from palate.food.amounts import MEASURES, Amount
from palate.food.ingredients import Ingredient, parts_of
from palate.food.nutrients import KCAL_PER_GRAM, NUTRIENTS
from palate.food.nutrition.foods import RULES, Food, food_named
from palate.food.words import listed
from palate.scoring.arrays import Floats

ENERGY, FAT, SATURATED, SODIUM = map(
    NUTRIENTS.index, ("calories", "fat_g", "saturated_fat_g", "sodium_mg")
)
_SIGNS = {
    sign: frozenset(listed(phrases))
    for section in RULES["signs"].values()
    for sign, phrases in section.items()
}
_ANYWHERE = frozenset(RULES["signs"]["anywhere"])
_SIGN = re.compile(
    rf"\b(?:{'|'.join(sorted(frozenset[str]().union(*_SIGNS.values()), key=len, reverse=True))})\b"
)
_NONE = np.zeros(len(NUTRIENTS))
_CUP_ML = MEASURES["cup"].size


class Portion(NamedTuple):
    food: Food | None
    """None where the food or its amount is unknown. The grams are then only a guess."""
    grams: float
    nutrients: Floats
    signs: frozenset[str]
    """Those of lexicons/nutrition/rules.toml that the line's words give."""


def signs_in(text: str) -> frozenset[str]:
    return _signs(tuple(_SIGN.findall(text.lower().replace("-", " "))))


@lru_cache(maxsize=1 << 12)
def _signs(phrases: tuple[str, ...]) -> frozenset[str]:
    return frozenset(sign for sign, own in _SIGNS.items() if not own.isdisjoint(phrases))


def portions_of(line: str) -> tuple[Portion, ...]:
    """One for each food of the line, which share its amount. Of a choice, the first counts."""
    parsed = parts_of(line, is_screened=False)
    if parsed.kind != "food":
        return ()
    if signs := signs_in(line):
        start = line.rstrip(" .*").removesuffix(parsed.remarks).partition(" or ")[0]
        signs = (signs & _ANYWHERE) | signs_in(start)
    if parsed.form:
        signs |= {parsed.form}
    names = parsed.foods or ("",)
    return tuple(_portion(parsed, name, signs, 1 / len(names)) for name in names)


def _portion(line: Ingredient, name: str, signs: frozenset[str], share: float) -> Portion:
    food = food_named(name, line.name)
    if food and food.group in ("meat", "fish") and "meatless" in signs_in(name):
        food = food_named("meat substitute")
    if not line.amounts:
        return _unmeasured(food, signs)
    if food:
        variant = _variant(food, line.amounts[0], signs)
        if (grams := _grams(food, variant, line.amounts, signs)) is not None:
            grams *= share
            return Portion(food, grams, grams * _per_gram(food, variant, signs), signs)
    return Portion(None, share * _guessed_grams(line.amounts[0]), _NONE, signs)


def bought_grams(food: Food, line: Ingredient) -> float | None:
    """The weight to buy for a line: as it is stated, or else with its peel and bones."""
    if stated := [amount.quantity for amount in line.amounts if amount.unit == "g"]:
        return stated[0]
    signs = signs_in(line.line) | {line.form}
    variant = _variant(food, line.amounts[0], signs)
    edible = _grams(food, variant, line.amounts, signs)
    is_trimmed = bool(variant in ("canned", "cooked", "frozen", "dried") or "trimmed" in signs)
    return edible and edible / (1 if is_trimmed else 1 - food.refuse)


def _unmeasured(food: Food | None, signs: frozenset[str]) -> Portion:
    """Seasoning to taste and garnishes are left out, and cooking fat is a spoonful."""
    if food and food.group in ("fats", "oils") and "aside" not in signs:
        grams = RULES["fat"]["unmeasured_g"]
        return Portion(food, grams, grams * food.per_gram[""], signs)
    group, rule = food.group if food else "", RULES["unknown"]
    if group in ("spices", "herbs") or not signs.isdisjoint(("aside", "to_taste")):
        return Portion(food, 0, _NONE, signs)
    return Portion(
        None, rule["main_g" if group in rule["main_groups"] else "other_g"], _NONE, signs
    )


def _variant(food: Food, amount: Amount, signs: Set[str]) -> str:
    if found := next((each for each in reversed(list(food.per_gram)) if each in signs), ""):
        return found
    is_spooned = amount.unit == "ml" and amount.quantity < _CUP_ML / 8
    if food.group in ("herbs", "spices") and "dried" in food.per_gram:
        is_dried = "ground" in signs or (is_spooned and signs.isdisjoint(("fresh", "cut")))
        return "dried" if is_dried else ""
    # Canned beans are the usual ones, so the recipe says when they are not.
    return "dried" if "dry" in signs and "dried" in food.per_gram else ""


def _grams(food: Food, variant: str, amounts: tuple[Amount, ...], signs: Set[str]) -> float | None:
    """By weight if the line gives one, then by volume, then by count."""
    by_unit = {amount.unit: amount.quantity for amount in amounts}
    if "g" in by_unit:
        is_trimmed = variant in ("canned", "cooked") or "trimmed" in signs
        return by_unit["g"] * (1 if is_trimmed and "bones" not in signs else 1 - food.refuse)
    if "ml" in by_unit:
        return by_unit["ml"] / _CUP_ML * food.per_cup[variant]
    count, unit = amounts[0].quantity, RULES["same_units"].get(amounts[0].unit, amounts[0].unit)
    if unit in RULES["unit_ml"] and unit not in food.pieces:
        return count * float(RULES["unit_ml"][unit]) / _CUP_ML * food.per_cup[variant]
    each = food.pieces.get(unit or "each", RULES["unit_g"].get(unit, food.pieces.get("each")))
    if each is None:
        return None
    factor = next((factor for size, factor in food.sizes.items() if size in signs), 1)
    return float(count * each * factor * (food.shrinks_to if variant == "cooked" else 1))


def _guessed_grams(amount: Amount) -> float:
    if amount.unit in ("g", "ml"):
        return amount.quantity
    each = RULES["unit_ml"].get(amount.unit) or RULES["unit_g"].get(amount.unit)
    return amount.quantity * float(each or RULES["unknown"]["other_g"])


@lru_cache(maxsize=1 << 14)
def _per_gram(food: Food, variant: str, signs: frozenset[str]) -> Floats:
    """With what a line's words change, where the table has no variant for them."""
    nutrients = food.per_gram[variant].copy()
    kept = 1 - food.rendered * (variant != "cooked")
    for rule in RULES["changes"]:
        is_new = rule["sign"] in signs and rule["sign"] != variant
        if is_new and food.group in rule.get("groups", (food.group,)):
            kept *= rule.get("fat", 1)
            nutrients[SODIUM] *= rule.get("sodium", 1)
            nutrients *= rule.get("all", 1)
    nutrients[ENERGY] -= KCAL_PER_GRAM["fat_g"] * (1 - kept) * nutrients[FAT]
    nutrients[[FAT, SATURATED]] *= kept
    return np.maximum(nutrients, 0)
