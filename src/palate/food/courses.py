"""The kind of dish that a title names, and the course that a recipe is served as.

English puts the dish last in a title and its trimmings after a preposition, so the head of
"Chili Lime Chicken with Rice" is "chicken". Tags settle what the head leaves open, and ingredients
and nutrients outvote it where they clearly disagree: "Apple Enchiladas" is a dessert.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from palate.food.flavour import NO_PANEL, Flavour, Panel
from palate.food.phrases import Phrases
from palate.food.words import Words, listed, singular, word_lists

COURSES = (
    "breakfast",
    "main",
    "side",
    "salad",
    "soup",
    "appetizer",
    "snack",
    "bread",
    "dessert",
    "drink",
    "condiment",
)

# These courses differ only in how a dish is served, so for them a tag outranks the title.
_SERVINGS = ("main", "side", "appetizer", "breakfast", "snack")
# Of several tags, the narrower wins: a soup is often tagged as a main as well.
_TAG_PRIORITY = ("drink", "soup", "dessert", "salad", *_SERVINGS, "bread", "condiment")
_STATED_IN_TITLES = ("breakfast", "appetizer", "dessert")
_CLAUSE_ENDS = ("preposition", "aside")
_LONGEST_TITLE = 300  # The dish is named early, so reading no further bounds the work on any text.
_TOKEN = re.compile(r"[^\W\d_]+|[():;,/&–]")
_IGNORED = re.compile(r"['’\u0300-\u036f]| [ivx]+$")  # Apostrophes, accents and "Pot Pie IX".
_SPELLINGS = {"&": "and", "n": "and"}


@dataclass(frozen=True)
class _Dish:
    """A dish, with its usual course and those that its ingredients can turn it into."""

    name: str
    family: str
    course: str
    sweet: str | None = None
    savoury: str | None = None
    meat: str | None = None
    vague: bool = False


@dataclass(frozen=True)
class _Lexicon:
    """lexicons/courses.toml, parsed. Its comments explain each part."""

    labels: dict[Words, str]
    families: dict[str, str]
    dishes: dict[Words, _Dish]
    titles: Phrases[_Dish | str]
    words: dict[str, set[Words]]


@lru_cache(maxsize=1 << 12)
def standard_course(label: str) -> str | None:
    """One of `COURSES` for a course as people write it, or for the first in a list of them.

    >>> standard_course("Main Dishes"), standard_course("Christmas, Starters")
    ('main', 'appetizer')
    """
    lexicon = _lexicon()
    for part in re.split(r"[,;/&|>\n]|\band\b", label.lower()):
        words = tuple(word for word in _words(part) if (word,) not in lexicon.words["filler"])
        for start in range(len(words)):
            if words[start:] in lexicon.labels:
                return lexicon.labels[words[start:]]
    return None


def dish_of(name: str) -> str | None:
    """The canonical kind of dish that a title names.

    >>> dish_of("Spinach Lasagna Roll Ups"), dish_of("Steak with Garlic Butter")
    ('lasagne', 'steak')
    """
    dish = _head(_words(name))
    return dish.name if dish else None


def dish_names() -> dict[str, str]:
    """Every phrase that names a dish by itself, with that dish."""
    return {
        " ".join(words): dish.name for words, dish in _lexicon().dishes.items() if not dish.vague
    }


def dish_family(dish: str) -> str:
    """The group of dishes that can stand in for a dish. An unknown dish is its own family."""
    return _lexicon().families.get(dish, dish)


def infer_course(
    name: str | None,
    tags: Sequence[str],
    ingredients: Sequence[str],
    nutrients: Panel = NO_PANEL,
) -> str | None:
    """One of `COURSES`, or None where nothing points to any.

    Whatever is not a dish by itself, from frosting to play dough, is a condiment.

    Args:
        name: The recipe's title.
        tags: Its tags, of which only those that name a course count.
        ingredients: Canonical names, as in `Ingredient.foods`.
        nutrients: In any one amount of the dish, as only their ratios count.
    """
    words = _words(name or "")
    dish = _head(words)
    flavour = Flavour.of(ingredients, nutrients)
    stated = [word for word in words if word in _STATED_IN_TITLES]
    tagged = list(filter(None, map(_tagged_course, stated or tags)))
    if dish is None:
        return _first(tagged) or flavour.course or standard_course(",".join(tags))

    course = _outvoted(_course_of_dish(dish, flavour), dish, words, flavour)
    if course in ("main", "side") and words[-1:] in _lexicon().words["morsels"]:
        course = "appetizer"
    if course in tagged:
        return course
    if dish.vague:
        return _first(tagged) or course
    if course in _SERVINGS:
        return next((serving for serving in (*_SERVINGS, "dessert") if serving in tagged), course)
    return course


@lru_cache(maxsize=1 << 8)  # `infer_course` and `dish_of` parse the same title in turn.
def _head(words: Words) -> _Dish | None:
    """The last dish in the first clause of a title that has one."""
    parts = [part for _, part in _lexicon().titles.scan(words)]
    for part in parts:
        if isinstance(part, _Dish) and part.family == "not food":
            return part

    head: _Dish | None = None
    link = None
    for part, following in pairwise([*parts, "aside"]):
        if isinstance(part, _Dish):
            counts = not part.vague or (head is None and following in _CLAUSE_ENDS)
            if counts and not _is_trimming(part, link, head):
                head, link = part, None
        elif head and part in _CLAUSE_ENDS:
            break
        elif part in _CLAUSE_ENDS or (head and part == "and"):
            link = part
    return head


def _is_trimming(dish: _Dish, link: str | None, head: _Dish | None) -> bool:
    """Whether a dish is only an accompaniment: "pears in syrup", "pork chops and rice"."""
    if link == "and" and head and head.course == "main":
        return dish.course == "side" or dish.family == "sauce"
    return link == "preposition" and dish.course == "condiment"


def _course_of_dish(dish: _Dish, flavour: Flavour) -> str:
    if flavour.is_sweet:
        return dish.sweet or dish.course
    if dish.course == "dessert" and not flavour.leans_savoury:
        return dish.course
    if dish.meat and (flavour.has_protein or (dish.course == "side" and flavour.has_pasta)):
        return dish.meat
    return dish.savoury if dish.savoury and flavour.leans_savoury else dish.course


def _outvoted(course: str, dish: _Dish, title: Words, flavour: Flavour) -> str:
    """The course, unless it cannot be right for what is in the dish."""
    if course == "main" and flavour.is_dessert:
        return "dessert"
    if course == "dessert" and flavour.is_savoury:
        return "main" if flavour.has_protein or flavour.is_hearty else "side"
    if course == "bread" and flavour.is_meal:
        return "main"
    # "Steak sauce" is a sauce, whatever it holds. "Barbecue sauce drummies" is not.
    is_named = course == "condiment" and (dish.family == "not food" or _ends_a_clause(dish, title))
    return "main" if course == "condiment" and flavour.is_meal and not is_named else course


def _ends_a_clause(dish: _Dish, title: Words) -> bool:
    parts = [part for _, part in _lexicon().titles.scan(title)]
    return any(
        part == dish and after in _CLAUSE_ENDS for part, after in pairwise([*parts, "aside"])
    )


def _first(courses: list[str]) -> str | None:
    return next((course for course in _TAG_PRIORITY if course in courses), None)


@lru_cache(maxsize=1 << 12)
def _tagged_course(tag: str) -> str | None:
    return None if _words(tag) in _lexicon().words["loose_tags"] else standard_course(tag)


def _words(text: str) -> Words:
    text = unicodedata.normalize("NFD", text[:_LONGEST_TITLE].lower())
    text = _IGNORED.sub("", text).replace(" - ", "–")
    words = tuple(map(_standard_form, _TOKEN.findall(text)))
    return words[:-1] if len(words) > 1 and words[-1] == "recipe" else words


@lru_cache(maxsize=1 << 15)
def _standard_form(token: str) -> str:
    return _SPELLINGS.get(token) or singular(token)


def _entries(text: str) -> list[str]:
    return listed(text.replace(",\n", ", "))


def _meanings(lists: Mapping[str, str]) -> dict[Words, str]:
    return {_words(entry): meaning for meaning, text in lists.items() for entry in _entries(text)}


@cache
def _lexicon() -> _Lexicon:
    lists = word_lists("courses.toml")
    dishes: dict[Words, _Dish] = {}
    for group in lists["groups"]:
        courses = {key: value for key, value in group.items() if key != "families"}
        for family, text in group["families"].items():
            for entry in _entries(text):
                names = entry.split(", ")
                dishes |= dict.fromkeys(map(_words, names), _Dish(names[0], family, **courses))
    return _Lexicon(
        labels=_meanings(lists["labels"]),
        families={dish.name: dish.family for dish in dishes.values()},
        dishes=dishes,
        titles=Phrases({**_meanings(lists["grammar"]), **dishes}),
        words={name: set(map(_words, _entries(text))) for name, text in lists["words"].items()},
    )
