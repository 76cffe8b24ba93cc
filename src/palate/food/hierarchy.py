"""The food ontology: what each food is a kind of, contains and may contain.

lexicons/foods/README.md describes the files.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from palate.food.words import lexicon_text, listed, word_lists

ALLERGENS = (
    "gluten",
    "milk",
    "egg",
    "peanut",
    "tree_nut",
    "soy",
    "fish",
    "crustacean",
    "mollusc",
    "sesame",
    "celery",
    "mustard",
    "lupin",
    "sulphite",
)
"""The 14 allergens that EU food labels must declare."""
TAGS = (*ALLERGENS, "meat", "pork", "alcohol", "honey", "gelatin")
"""The allergens, then the five food groups that diets need besides."""

_FILES = ("animal", "plant", "grain", "sweet", "savoury", "drink")
_SUBSTITUTES = {"milk": "dairy substitute", "meat": "meat substitute", "fish": "meat substitute"}


@dataclass(frozen=True)
class Links:
    """The is-a, contains and may-contain relations shared by the foods of one lexicon entry."""

    is_a: tuple[str, ...] = ()
    has: tuple[str, ...] = ()
    may: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    """After a food of one of these kinds, the word adds nothing: "milk" after "almond"."""
    vague: bool = False
    """The word is no food on its own: "sauce"."""
    general: bool = False
    """Named without more detail, it may be any of its kinds: "fish"."""


class Hierarchy(NamedTuple):
    links: dict[str, Links]
    """By the food's canonical name."""
    names: dict[str, str]
    """The food that each phrase names. Phrases are `plain_words`, joined by spaces."""


class Contents(NamedTuple):
    certain: frozenset[str]
    possible: frozenset[str]


@cache
def hierarchy() -> Hierarchy:
    """The food files, read on first use."""
    links: dict[str, Links] = {}
    names: dict[str, str] = {}
    for shared, synonyms in entries():
        links[synonyms[0]] = shared
        for synonym in synonyms:
            names[synonym.replace("_", " ")] = synonyms[0]
    return Hierarchy(links, names)


def entries() -> Iterator[tuple[Links, list[str]]]:
    """Each food as the files give it: its links and its names, the canonical one first."""
    for file in _FILES:
        text = lexicon_text(f"foods/{file}.txt")
        for entry in text.replace("\n    = ", " = ").replace("\n  ", " | ").splitlines():
            if entry and not entry.startswith("#"):
                heading, _, foods = entry.partition(":")
                shared = _links(heading)
                for food in listed(foods):
                    yield shared, food.split(" = ")


@cache
def kinds(food: str) -> frozenset[str]:
    """The food and its is-a ancestors, such as parmesan, cheese and milk."""
    return frozenset({food}).union(*map(kinds, hierarchy().links[food].is_a))


def is_allergen(food: str) -> bool:
    return not kinds(food).isdisjoint(ALLERGENS)


@cache
def contents(food: str, cancelled: frozenset[str] = frozenset()) -> Contents:
    """Every food and tag in a food, itself included, less any kind of a `cancelled` tag."""
    certain = _reached([food], doubts=False)
    substitutes = [_SUBSTITUTES[tag] for tag in cancelled & certain if tag in _SUBSTITUTES]
    possible = _reached([food, *substitutes], doubts=True)
    links = hierarchy().links
    unspecified = {food}.union(*(links[part].has + links[part].may for part in possible))
    possible = possible.union(*(_varieties(part) for part in unspecified if links[part].general))
    kept = {part for part in possible if cancelled.isdisjoint(kinds(part))}
    if cancelled and food in listed(word_lists("allergen_words.toml")["claims"]["genuine"]):
        kept |= kinds(food) - (cancelled & {"gluten"})
    return Contents(frozenset(kept & certain), frozenset(kept - certain))


def _reached(foods: Iterable[str], *, doubts: bool) -> set[str]:
    reached: set[str] = set()
    waiting = list(foods)
    while waiting:
        food = waiting.pop()
        if food not in reached:
            reached.add(food)
            links = hierarchy().links[food]
            waiting += links.is_a + links.has + (links.may if doubts else ())
    return reached


@cache
def _varieties(general: str) -> frozenset[str]:
    direct = (food for food, links in hierarchy().links.items() if general in links.is_a)
    return frozenset[str]().union(*map(kinds, direct))


def _links(heading: str) -> Links:
    clauses = (clause.partition(" ") for clause in heading.split("; "))
    given = {verb: tuple(foods.split(", ")) for verb, _, foods in clauses}
    return Links(
        is_a=given.get("is", ()),
        has=given.get("has", ()),
        may=given.get("may", ()),
        unless=given.get("unless", ()),
        vague="vague" in given,
        general="general" in given,
    )
