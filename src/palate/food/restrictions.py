"""What a typed allergen, food or diet stands for."""

from dataclasses import dataclass

from palate.errors import unknown
from palate.food.screening.hierarchy import TAGS, hierarchy, kinds
from palate.food.words import Words, plain_words

_SEAFOOD = frozenset({"fish", "crustacean", "mollusc"})
_LAND_ANIMALS = frozenset({"meat", "pork", "gelatin"})

DIETS: dict[str, frozenset[str]] = {
    "vegan": _LAND_ANIMALS | _SEAFOOD | {"milk", "egg", "honey"},
    "vegetarian": _LAND_ANIMALS | _SEAFOOD,
    "pescatarian": _LAND_ANIMALS,
    "gluten-free": frozenset({"gluten"}),
    "dairy-free": frozenset({"milk"}),
}
"""The tags that each diet rules out."""

_DIET_SPELLINGS = {diet.replace("-", ""): diet for diet in DIETS} | {
    "plantbased": "vegan",
    "veggie": "vegetarian",
    "pescetarian": "pescatarian",
    "gf": "gluten-free",
    "coeliac": "gluten-free",
    "celiac": "gluten-free",
    "milkfree": "dairy-free",
    "nondairy": "dairy-free",
}
_ENDINGS = frozenset({"nut", "seed", "bean", "fish", "meat", "cheese", "product", "allergy"})
# Someone who avoids one of these means more than a line that names it does.
_GROUPS = {
    "nut": frozenset({"peanut", "tree_nut"}),
    "shellfish": _SEAFOOD - {"fish"},
    "seafood": _SEAFOOD,
    "lactose": frozenset({"milk"}),
}


@dataclass(frozen=True)
class Restriction:
    """A recipe breaks it if any of `foods` is among its foods or its possible foods."""

    foods: frozenset[str]
    strict: bool
    """Allergen rules apply: an unreadable recipe breaks it too."""


def resolve(term: str) -> Restriction | None:
    """What avoiding `term` means, or None if the lexicon does not know it.

    >>> sorted(resolve("Nuts").foods)
    ['peanut', 'tree_nut']
    """
    food = _named(plain_words(term))
    if food is None or hierarchy().links[food].vague:
        return None
    if food in _GROUPS:
        return Restriction(_GROUPS[food], strict=True)
    return Restriction(frozenset({food}), strict=not kinds(food).isdisjoint(TAGS))


def diet_name(name: str) -> str:
    """The key in `DIETS` for a diet as it was typed.

    Raises:
        PalateError: There is no such diet.
    """
    spelling = "".join(filter(str.isalnum, name.lower()))
    if spelling not in _DIET_SPELLINGS:
        raise unknown("diet", name, DIETS)
    return _DIET_SPELLINGS[spelling]


def known_terms() -> list[str]:
    """Every term that `resolve` knows, in one spelling each, for suggestions."""
    links, names = hierarchy()
    return sorted(term for term, food in names.items() if not links[food].vague)


def _named(words: Words) -> str | None:
    """The food that words name, as a phrase or with an ending that adds nothing: "cashew nut"."""
    names = hierarchy().names
    if " ".join(words) in names:
        return names[" ".join(words)]
    food = names.get(" ".join(words[:-1]))
    return food if food and words[-1] in _ENDINGS else None
