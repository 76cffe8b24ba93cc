"""What a typed allergen, food or diet stands for."""

from collections.abc import Set
from dataclasses import dataclass

from palate.errors import PalateError, unknown
from palate.food.screening.hierarchy import TAGS, hierarchy, kinds
from palate.food.screening.mentions import mentions
from palate.food.screening.vocabulary import Modifier, line_vocabulary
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
    "coriander": frozenset({"coriander", "cilantro"}),
}
_ALLERGENS = frozenset({*TAGS, "nut", "shellfish", "seafood", "lactose", "wheat"})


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
    return _restriction({food})


def to_avoid(term: str) -> Restriction | None:
    """Like `resolve`, but a phrase about allergens alone stands for all of each.

    Matched only as written, "no nuts" or "gluten-free" would let nearly everything through.

    >>> sorted(to_avoid("raw eggs and dairy").foods)
    ['egg', 'milk']
    """
    words = plain_words(term)
    allergens = None if " ".join(words) in hierarchy().names else _allergens_in(words)
    return _restriction(allergens) if allergens else resolve(term)


def diet_name(name: str) -> str:
    """The key in `DIETS` for a diet as it was typed.

    Raises:
        PalateError: There is no such diet.
    """
    spelling = "".join(filter(str.isalnum, name.lower()))
    if spelling in _DIET_SPELLINGS:
        return _DIET_SPELLINGS[spelling]
    food = spelling.removesuffix("free")
    if food != spelling and resolve(food):  # The nearest diet to "nut-free" is "gluten-free".
        raise PalateError(f"Unknown diet {name!r}. Give {food!r} as something to avoid.")
    raise unknown("diet", name, DIETS)


def known_terms() -> list[str]:
    """Every term that `resolve` knows, in one spelling each, for suggestions."""
    links, names = hierarchy()
    return sorted(term for term, food in names.items() if not links[food].vague)


def _restriction(named: Set[str]) -> Restriction:
    foods = frozenset[str]().union(*(_GROUPS.get(food, {food}) for food in named))
    return Restriction(foods, strict=any(not kinds(food).isdisjoint(TAGS) for food in foods))


def _named(words: Words) -> str | None:
    """The food that words name, as a phrase or with an ending that adds nothing: "cashew nut"."""
    names = hierarchy().names
    if " ".join(words) in names or not words or words[-1] not in _ENDINGS:
        return names.get(" ".join(words))
    return names.get("".join(words)) or names.get(" ".join(words[:-1]))  # "Pea nut" is no pea.


def _allergens_in(words: Words) -> set[str]:
    """Empty if the words name another food too, as "coconut milk" and "vegan egg" do."""
    terms = [term for _, term in line_vocabulary().scan(words)]
    found = mentions(terms)
    if None in terms or any(m.explained or m.cancelled or m.food not in _ALLERGENS for m in found):
        return set()
    ruled_out = (term.cancels for term in terms if isinstance(term, Modifier))
    return {mention.food for mention in found}.union(*ruled_out)
