"""A plan's ingredients, merged and scaled."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import polars as pl

from palate.food.amounts import FRUIT_PARTS, ON_TAP, Amount, amount_of, totals
from palate.food.ingredients import ingredient_names
from palate.planning.plan import Purchase
from palate.scoring.arrays import Floats


@dataclass(frozen=True)
class _Need:
    recipe_id: str
    line: str
    amount: Amount | None


def shopping_list(recipes: pl.DataFrame, servings: Floats) -> tuple[Purchase, ...]:
    """What so many servings of each recipe take. One that states no yield is made as written."""
    needs: dict[str, list[_Need]] = defaultdict(list)
    rows = recipes["recipe_id", "ingredients", "servings"].rows()
    for (recipe_id, lines, makes), wanted in zip(rows, servings.tolist(), strict=True):
        for line in lines or ():
            for name, amount in _foods(line):
                scaled = amount and amount.times(wanted / makes if makes else 1)
                needs[name].append(_Need(recipe_id, line, scaled))
    amounts = [need.amount for each in needs.values() for need in each if need.amount]
    weights = [amount.metric for amount in amounts if amount.unit == "g"]
    metric = 2 * sum(weights) > len(weights)
    return tuple(_purchase(name, needs[name], metric) for name in sorted(needs.keys() - ON_TAP))


def _foods(line: str) -> Iterator[tuple[str, Amount | None]]:
    """In "1 tsp salt and pepper", the amount is known only to be the first food's."""
    amount, names = amount_of(line), ingredient_names(line)
    if amount and not amount.unit:
        names = tuple(dict.fromkeys(map(_whole, names)))
    if amount and not names:
        names = (line,)
    for place, name in enumerate(names):
        yield name, None if place else amount


def _whole(name: str) -> str:
    fruit, _, part = name.rpartition(" ")
    return fruit if fruit and part in FRUIT_PARTS else name


def _purchase(name: str, needs: list[_Need], metric: bool) -> Purchase:
    amounts = [
        replace(
            amount,
            metric=metric or amount.metric,
            # What the name says is not said again: "bay leaf: 2", not "bay leaf: 2 leaves".
            unit="" if name.endswith(f" {amount.unit}") else amount.unit,
            form="" if amount.form in name else amount.form,
        )
        for amount in (need.amount for need in needs)
        if amount
    ]
    unmeasured = ["some more"] if 0 < len(amounts) < len(needs) else []
    return Purchase(
        name=name,
        amounts=(*map(str, totals(amounts)), *unmeasured),
        recipe_ids=tuple(dict.fromkeys(need.recipe_id for need in needs)),
        lines=tuple(dict.fromkeys(need.line for need in needs)),
    )
