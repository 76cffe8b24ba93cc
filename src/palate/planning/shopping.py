"""From recipes' lines to things to buy, each in the unit that a shop sells it in.

food/lexicons/shopping.toml says what is sold how, and where.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import ceil
from typing import NamedTuple

import numpy as np
import polars as pl

from palate.food.amounts import MEASURES, Amount, totals, unit_words
from palate.food.ingredients import Ingredient, parse_ingredient
from palate.food.nutrition.foods import RULES, Food, food_named
from palate.food.nutrition.portions import bought_grams, signs_in
from palate.food.words import listed, word_lists
from palate.planning.plan import Purchase
from palate.scoring.arrays import Floats

_LISTS = word_lists("shopping.toml")
STAPLES, OTHER = "Staples", "Other"
AISLES = (*_LISTS["aisles"], OTHER, STAPLES)
_CUP_ML, _POUND_G = MEASURES["cup"].size, MEASURES["lb"].size
_CONTAINER = re.compile(r"\b(cans?|canned|tins?|jars?)\b", re.IGNORECASE)
_PRESERVED = re.compile(rf"\b({_LISTS['words']['preserved']})\b", re.IGNORECASE)
SAMPLED_RECIPES = 1000
MOST_KEPT_G = 500
"""A kitchen cannot be assumed to have more than this of a staple."""
SHORTFALL = 0.08
"""The share of one onion or one can that a cook can do without, to spare buying another."""


@cache
def _named(*path: str) -> frozenset[str]:
    """A list of shopping.toml, by its keys. One that is not there is empty."""
    entry = _LISTS
    for key in path[:-1]:
        entry = entry[key]
    return frozenset(listed(entry.get(path[-1], "")))


class _Item(NamedTuple):
    """Needs for the same item make one line of the list."""

    name: str
    form: str
    """Canned, cooked, dried or frozen, where that makes it another thing to buy."""


@dataclass(frozen=True)
class _Need:
    recipe_id: str
    line: Ingredient
    food: Food | None
    amount: Amount | None
    """As the line has it, times the batch. So are `grams`, if they can be told."""
    grams: float | None
    part: str = ""
    """Such as "lemon juice", for a need that is met by buying lemons."""


def shopping_list(
    recipes: pl.DataFrame, batches: Sequence[float], pantry: Iterable[str] = (), *, metric: bool
) -> tuple[Purchase, ...]:
    """What so many batches of each recipe take, by aisle and with the staples last."""
    needs: dict[_Item, list[_Need]] = defaultdict(list)
    for (recipe_id, lines), batch in zip(
        recipes["recipe_id", "ingredients"].rows(), batches, strict=True
    ):
        for line in lines or ():
            for item, need in _needs(recipe_id, parse_ingredient(line), batch):
                needs[item].append(need)
    at_home = list(map(pantry_name, pantry))
    purchases = [_purchase(item, own, metric, at_home) for item, own in needs.items()]
    return tuple(sorted(purchases, key=lambda each: (AISLES.index(each.aisle), each.name)))


def is_metric(recipes: pl.DataFrame) -> bool:
    """Whether a collection weighs in grams at least as often as in pounds and ounces."""
    lines = recipes["ingredients"].head(SAMPLED_RECIPES).explode().str.to_lowercase()
    grams, pounds = (
        lines.str.contains(rf"[\d¼-¾] ?({units})s?\b").sum()
        for units in ("g|kg|gram", "oz|lb|ounce|pound")
    )
    return grams >= max(pounds, 1)


def pantry_name(term: str) -> str:
    """As recipes' ingredients are named: "2 Aubergines" is "eggplant"."""
    return next(iter(parse_ingredient(term).foods), term.lower())


def perishables_in(recipes: pl.DataFrame) -> Floats:
    """(recipes, perishables): 1 where a recipe's `ingredient_names` have one, fresh."""
    names = pl.col("ingredient_names").list.join("\n")
    lines = pl.col("ingredients").list.join("\n").str.to_lowercase()
    uses = (
        names.str.contains(rf"(?m)\b{food}$")
        & ~lines.str.contains(rf"(dried|ground|frozen) (\w+ )?{food}")
        for food in sorted(_named("words", "perishables"))
    )
    found = recipes.select(each.fill_null(False).alias(str(at)) for at, each in enumerate(uses))
    return found.to_numpy().astype(np.float64)


def _needs(recipe_id: str, line: Ingredient, batch: float) -> Iterator[tuple[_Item, _Need]]:
    """In "1 tsp salt and pepper" the amount is known only to be the first food's."""
    names = line.foods or ((line.line,) if line.amounts and line.kind == "food" else ())
    for place, name in enumerate(names):
        if name in unit_words("on_tap"):
            continue
        food = food_named(name, line.name) if line.foods else None
        is_measured = bool(line.amounts) and (not place or name in _LISTS["parts"])
        amount = line.amounts[0].times(batch) if is_measured else None
        grams = bought_grams(food, line) if food and amount else None
        need = _Need(recipe_id, line, food, amount, grams and grams * batch)
        if name in _LISTS["parts"]:
            whole = _LISTS["parts"][name][0]
            yield _Item(whole, ""), replace(need, food=food_named(whole), part=name)
        else:
            yield _Item(_qualified(name, line), _form(name, food, line)), need


def _qualified(name: str, line: Ingredient) -> str:
    """With the words that canonical names drop, but that choose a product: "unsalted butter"."""
    written = re.split(r"[,(]| or ", line.line.lower().replace("-", " "))[0]
    said = name.replace("-", " ")
    words = sorted(_named("words", "qualifiers")) if len(line.foods) == 1 else ()
    return " ".join(
        [*(word for word in words if re.search(rf"\b{word}\b", written) and word not in said), name]
    )


def _form(name: str, food: Food | None, line: Ingredient) -> str:
    form, signs = line.form, signs_in(line.line)
    if food is None:
        return form * (form != "fresh")
    if food.group == "herbs" or food.name == "ginger":
        is_spooned = any(
            each.unit in ("ml", "pinch", "dash") and each.quantity < _CUP_ML / 8
            for each in line.amounts
        )
        is_fresh = (
            "fresh" in line.line.lower()
            or "cut" in signs
            or food.name in _named("words", "fresh_herbs")
        )
        return "dried" * (form == "dried" or "ground" in signs or (is_spooned and not is_fresh))
    if food.group in ("vegetables", "fruit") and not form and _PRESERVED.search(line.line):
        return "canned"
    if food.name in _named("sold", "canned") and form not in ("dried", "frozen", "fresh"):
        return "dried" if "dry" in signs and "dried" in food.per_gram else "canned"
    if food.group in ("spices", "sauces", "drinks") or food.name in _named("staples", "foods"):
        return ""  # Broth is broth, in a can or not.
    if form == "cooked" and food.group not in ("grains", "meat", "fish", "pulses"):
        return ""  # Cooked spinach and boiled eggs are bought raw.
    if form == "frozen" and food.group in ("dairy", "fats"):
        return ""  # The cook freezes it.
    is_usual = form == "fresh" or (form == "dried" and _is_dry(food)) or form in name
    return "" if is_usual else form


def _is_dry(food: Food) -> bool:
    return food.group in ("grains", "baked") or food.name in _named("aisles", "Dry goods", "foods")


def _purchase(item: _Item, needs: list[_Need], metric: bool, at_home: Collection[str]) -> Purchase:
    food = needs[0].food
    aisle = _aisle(item, food, sum(need.grams or 0 for need in needs))
    measured = [need for need in needs if need.amount]
    if (
        aisle == STAPLES
        or food is None
        or any(need.grams is None and not need.part for need in measured)
    ):
        amounts = _as_written(item, measured, metric, aisle)
    else:
        amounts = [_as_sold(item, food, needs, metric)]
    shown = [each for each in amounts if each]
    return Purchase(
        name=item.name
        if item.form in item.name or _goes_unsaid(item, food)
        else f"{item.form} {item.name}",
        amounts=tuple(each.text for each in shown),
        recipe_ids=tuple(dict.fromkeys(need.recipe_id for need in needs)),
        lines=tuple(dict.fromkeys(need.line.line for need in needs)),
        aisle=aisle,
        at_home=item.name in at_home,
        quantity=0 if aisle == STAPLES else round(sum(each.size for each in shown), 2),
    )


def _goes_unsaid(item: _Item, food: Food | None) -> bool:
    """Tomato paste is always canned, but beans need not be."""
    is_usual = (
        food is not None
        and food.group not in ("pulses", "fish")
        and food.name in _named("sold", "canned")
    )
    return is_usual and item.form == "canned"


def _aisle(item: _Item, food: Food | None, grams: float) -> str:
    if food is None:
        return OTHER
    is_kept = food.group in _named("staples", "groups") and food.name not in _named(
        "staples", "except"
    )
    is_dried_herb = item.form == "dried" and (food.group == "herbs" or food.name == "ginger")
    if (
        is_kept or is_dried_herb or food.name in _named("staples", "foods")
    ) and grams <= MOST_KEPT_G:
        return STAPLES
    for key, name in (("forms", item.form), ("foods", food.name), ("groups", food.group)):
        for aisle in _LISTS["aisles"]:
            if name in _named("aisles", aisle, key):
                return str(aisle)
    return OTHER


class _Quantity(NamedTuple):
    text: str
    size: float
    """In grams where those can be told, so that two lists can be compared."""


def _as_written(
    item: _Item, needs: list[_Need], metric: bool, aisle: str
) -> list[_Quantity | None]:
    """In the recipes' own units, which are made one where the food's weights allow it."""
    amounts = [replace(need.amount, metric=metric, form="") for need in needs if need.amount]
    summed, food = totals(amounts), needs[0].food if needs else None
    if len(summed) > 1 and food:
        # A pinch or a sprig too few is no loss, so what has no weight is left out.
        grams = sum(need.grams or 0 for need in needs)
        is_weighed = any(amount.unit == "g" for amount in amounts)
        quantity = (
            grams if is_weighed else grams / food.per_cup.get(item.form, food.per_cup[""]) * _CUP_ML
        )
        if grams and (aisle == STAPLES or all(need.grams for need in needs)):
            summed = [Amount(quantity, "g" if is_weighed else "ml", metric=metric)]
    # What the name says is not said again: "bay leaf: 2", not "bay leaf: 2 leaves".
    plain = (
        replace(each, unit="") if item.name.endswith(f" {each.unit}") else each for each in summed
    )
    return [_Quantity(str(each), each.quantity) for each in plain]


def _as_sold(item: _Item, food: Food, needs: list[_Need], metric: bool) -> _Quantity | None:
    """Rounded up. It is None for what is sold by weight, if no recipe says how much."""
    grams = sum(need.grams or 0 for need in needs if not need.part)
    if item.form == "canned":
        return _containers("can", food, needs, metric)
    if any(need.line.unit == "jar" for need in needs):
        return _containers("jar", food, needs, metric)
    if not item.form and not item.name.endswith(("paste", "puree")):
        for unit in ("bunch", "head", "loaf"):
            if size := _LISTS["sold"][unit].get(food.name):
                counts = (
                    need.amount.quantity
                    if need.amount and need.amount.unit == unit
                    else (need.grams or 0) * (1 - food.refuse) / size
                    for need in needs
                )
                return _whole(sum(counts), unit, size)
        if food.name in _named("sold", "each") and "each" in food.pieces:
            return _whole(_count(food, needs), "", food.pieces["each"])
    if not grams:
        return None
    units = {need.amount.unit for need in needs if need.amount}
    is_counted = food.group in ("meat", "fish", "baked") or item.form == "dried" or units == {"ear"}
    if is_counted and len(units) == 1 and units.isdisjoint(("g", "ml")):
        count = sum(need.amount.quantity for need in needs if need.amount)  # Chops, or slices.
        unit = units.pop()
        return _whole(count, "" if item.name.endswith(unit) else unit, grams / count)
    if food.group in ("drinks", "oils") or food.name in _named("sold", "poured"):
        return _volume(grams / food.per_cup[""] * _CUP_ML, metric)
    return _weight(grams, metric)


def _count(food: Food, needs: list[_Need]) -> float:
    """Whole ones, and as many more as the part that takes the most."""
    counts: dict[str, float] = defaultdict(float)
    for need in needs:
        if need.amount and not need.amount.unit:
            counts[need.part] += need.amount.quantity
        elif need.part:
            counts[need.part] += (need.grams or 0) / _LISTS["parts"][need.part][1]
        else:
            counts[""] += (need.grams or 0) * (1 - food.refuse) / food.pieces["each"]
    return counts.pop("", 0) + max(counts.values(), default=0)


def _containers(unit: str, food: Food, needs: list[_Need], metric: bool) -> _Quantity:
    """Of the smallest size that a recipe names, or else of the food's usual one."""
    named = [
        need.line.amounts[0].quantity
        / (1 if need.line.unit in MEASURES else need.line.quantity or 1)
        for need in needs
        if need.amount and need.amount.unit == "g" and _CONTAINER.search(need.line.line)
    ]
    size = min(named, default=food.pieces.get(unit, RULES["unit_g"][unit]))
    cans = _whole(sum(need.grams or 0 for need in needs) / size, unit, size)
    label = (
        f"{round(size, -1):.0f} g"
        if metric
        else f"{round(size / MEASURES['oz'].size * 4) / 4:g} oz"
    )
    return _Quantity(f"{cans.text} ({label})", cans.size)


def _whole(count: float, unit: str, grams_each: float) -> _Quantity:
    whole = max(1, ceil(count - SHORTFALL))
    return _Quantity(str(Amount(whole, unit)), whole * grams_each)


def _weight(grams: float, metric: bool) -> _Quantity:
    if metric:
        step: float = 10 if grams < 100 else 50 if grams < 1000 else 100
    else:
        step = _POUND_G / (16 if grams < _POUND_G else 4)
    return _stepped(Amount(grams, "g", metric=metric), step)


def _volume(ml: float, metric: bool) -> _Quantity:
    if metric:
        return _stepped(Amount(ml, "ml", metric=True), 100 if ml < 500 else 250)
    ounces = ceil(ml / _CUP_ML * 2 - 0.02) * 4
    return _Quantity(f"{ounces} fl oz", ounces / 8 * _CUP_ML)


def _stepped(amount: Amount, step: float) -> _Quantity:
    quantity = max(1, ceil(amount.quantity / step - 0.02)) * step
    return _Quantity(str(replace(amount, quantity=quantity)), quantity)
