"""Small changes to a recipe's lines, and what each does to its nutrients."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from palate.food.nutrition.estimates import eaten_of
from palate.food.nutrition.foods import Food, food_named
from palate.food.nutrition.portions import Portion
from palate.food.words import listed, word_lists
from palate.scoring.arrays import Floats


class Change(NamedTuple):
    advice: str
    """Such as "halve the salt"."""
    brings: str
    """The food that it puts in, if any."""
    factors: Floats
    """For each of `NUTRIENTS`, the new amount over the old. They can be applied to a label."""


def changes_to(lines: Sequence[str]) -> Iterator[Change]:
    """There are none if the lines give no estimate."""
    if not (eaten := [portion for _, portion in eaten_of(lines)]):
        return
    total = np.sum([each.nutrients for each in eaten], axis=0)
    has = {each.food.name for each in eaten if each.food}
    for rule in word_lists("nutrition/changes.toml")["change"]:
        foods, instead = listed(rule["foods"]), food_named(rule.get("instead", ""))
        changed = [each for each in eaten if each.food and each.food.name in foods]
        if not changed or not has.isdisjoint(listed(rule.get("unless", ""))):
            continue
        added = sum(rule.get("times", 1) * _replaced(each, instead) for each in changed)
        after = total - sum(each.nutrients for each in changed) + added
        factors = np.divide(after, total, out=np.ones_like(total), where=total > 0)
        yield Change(rule["advice"], rule.get("instead", ""), factors.clip(min=0))


def _replaced(old: Portion, instead: Food | None) -> Floats:
    return old.nutrients if instead is None else old.grams * instead.per_gram[""]
