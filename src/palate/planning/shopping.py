"""A plan's ingredients, merged and scaled."""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from palate.food.amounts import ON_TAP, Amount, amount_of, totals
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
            amount, names = amount_of(line), ingredient_names(line)
            amount = amount and amount.times(wanted / makes if makes else 1)
            if amount and not names:
                names = (line,)
            # In "1 tsp salt and pepper", the amount is only known to be the first food's.
            for place, name in enumerate(names):
                needs[name].append(_Need(recipe_id, line, None if place else amount))
    return tuple(_purchase(name, needs[name]) for name in sorted(needs.keys() - ON_TAP))


def _purchase(name: str, needs: list[_Need]) -> Purchase:
    amounts = [str(total) for total in totals(need.amount for need in needs if need.amount)]
    if amounts and not all(need.amount for need in needs):
        amounts.append("some more")
    return Purchase(
        name=name,
        amounts=tuple(amounts),
        recipe_ids=tuple(dict.fromkeys(need.recipe_id for need in needs)),
        lines=tuple(dict.fromkeys(need.line for need in needs)),
    )
