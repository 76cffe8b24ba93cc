"""From a parsed line to a food with its nutrients and household weights.

lexicons/nutrition/README.md describes the files.
"""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from palate.food.hierarchy import hierarchy
from palate.food.nutrients import NUTRIENTS
from palate.food.parsing.names import canonical_name
from palate.food.words import Words, lexicon_text, listed, plain_words, word_lists
from palate.scoring.arrays import Floats

RULES = word_lists("nutrition/rules.toml")
_LONGEST_NAME = 12
_CUP_OF_PIECES_G = 140
"""For a food that USDA gives no volume, such as a steak."""


@dataclass(frozen=True, eq=False)
class Food:
    name: str
    group: str
    per_gram: Mapping[str, Floats]
    """`NUTRIENTS` of each variant, such as "cooked". The usual one is first, under ""."""
    per_cup: Mapping[str, float]
    """Grams, for each variant."""
    pieces: Mapping[str, float]
    """The edible grams of a "slice" or a "can", and of "each" for a plain count."""
    refuse: float
    """The share of its bought weight that is peel, stone, bone or shell."""
    rendered: float
    """The share of its fat that is left in the pan."""
    shrinks_to: float
    """A cooked piece's weight over a raw one's."""
    sizes: Mapping[str, float]
    """The weight of a "small" or "large" one over that of a plain one."""


def entries() -> Iterator[tuple[str, list[str], list[list[str]]]]:
    """Each line of foods.txt: its group, its names, and the words of each clause."""
    group = ""
    for line in lexicon_text("nutrition/foods.txt").splitlines():
        if line.startswith("["):
            group = line.strip("[]")
        elif line:
            names, _, clauses = line.partition(": ")
            yield group, listed(names), [clause.split() for clause in clauses.split("; ")]


@cache
def _foods() -> dict[Words, Food]:
    usda = {
        row["id"]: row for row in csv.DictReader(lexicon_text("nutrition/usda.csv").split("\n"))
    }
    foods = [(names, _food(group, names[0], rest, usda)) for group, names, rest in entries()]
    written = {plain_words(name): food for names, food in foods for name in names}
    canonical = {plain_words(canonical_name(name)): food for names, food in foods for name in names}
    return canonical | written


def _food(group: str, name: str, clauses: list[list[str]], usda: dict[str, dict[str, str]]) -> Food:
    variants = {"": clauses[0]} | {key: rest for key, *rest in clauses[1:] if rest[0][0] == "#"}
    figures = {key: float(rest[0]) for key, *rest in clauses[1:] if rest[0][0] != "#"}
    rows = {key: usda[words[0][1:]] for key, words in variants.items()}
    cup = figures.pop("cup", None) or float(rows[""]["cup_g"] or _CUP_OF_PIECES_G)
    # A dried or cooked food packs differently, so USDA's own cup wins there.
    own = {key: float(row["cup_g"]) for key, row in rows.items() if row["cup_g"]}
    per_gram = {key: _blend(words, usda) for key, words in variants.items()}
    for nutrient in figures.keys() & NUTRIENTS:
        per_gram[""][NUTRIENTS.index(nutrient)] = figures.pop(nutrient) / 100
    return Food(
        name,
        group,
        per_gram,
        {key: own.get(key, cup) if key in ("cooked", "dried") else cup for key in variants},
        refuse=figures.pop("refuse", 0) / 100,
        rendered=figures.pop("rendered", 0),
        shrinks_to=figures.pop("shrinks_to", 1),
        sizes={size: figures.pop(size, usual) for size, usual in RULES["sizes"].items()},
        pieces=figures,
    )


def _blend(words: list[str], usda: dict[str, dict[str, str]]) -> Floats:
    """Of "#01001", or of foods with their shares: "#01001 0.4 + #02047 0.1"."""
    total = np.zeros(len(NUTRIENTS))
    for part in " ".join(words).split(" + "):
        food, _, share = part.partition(" ")
        per_100_g = [float(usda[food[1:]][nutrient] or 0) for nutrient in NUTRIENTS]
        total += np.multiply(per_100_g, float(share or 1) / 100)
    return total


@lru_cache(maxsize=1 << 16)
def food_named(name: str, written: str = "") -> Food | None:
    """For a canonical name. The `written` one can be more exact: "kosher salt" for "salt"."""
    words = plain_words(name)[-_LONGEST_NAME:]
    as_written = plain_words(written)
    key = _longest_ending(as_written[-_LONGEST_NAME:])
    if key[-1:] == words[-1:] and len(key) > max(1, len(_longest_ending(words))):
        return _foods()[key]
    return _food_of(words)


def _food_of(words: Words) -> Food | None:
    if not words:
        return None
    if words[-1] in RULES["shapes"] and len(_longest_ending(words)) < 2:  # "Goat meat".
        return _food_of(words[:-1]) or _with_ending(words)
    is_food = words[-1] in hierarchy().names  # The last word of "pineapple tidbit" is not.
    return _with_ending(words) or (None if is_food else _food_of(words[:-1]))


def _longest_ending(words: Words) -> Words:
    return next((words[at:] for at in range(len(words)) if words[at:] in _foods()), ())


def _with_ending(words: Words) -> Food | None:
    """The food of the longest ending that is listed here, or that is a kind of a listed food."""
    for at in range(len(words)):
        if ending := _foods().get(words[at:]):
            return ending
        known = hierarchy().names.get(" ".join(words[at:]))
        is_last_word_enough = words[-1:] in _foods() and plain_words(known or "") not in _foods()
        if known and not is_last_word_enough and (food := _nearest_kind(known)):
            return food
    return None


@cache
def _nearest_kind(food: str) -> Food | None:
    waiting = [food]
    for each in waiting:
        if found := _foods().get(plain_words(each)):
            return found
        waiting += hierarchy().links[each].is_a
    return None
