"""From what a cook typed to the things to look for and the filters to apply."""

import re
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import pairwise

from palate.food.restrictions import foods_named
from palate.food.words import Words, listed
from palate.ranking.search.exclusions import negated_places, with_dish_split
from palate.ranking.search.index import TextIndex, words_in
from palate.ranking.search.lexicon import (
    Meaning,
    is_culinary,
    is_english,
    is_food,
    phrases,
)
from palate.ranking.search.spelling import respelled

QUICK_MINUTES = 30
CHATTY_FILLERS = 3
"""With so much filler a query is a sentence, and its words that are not of food are optional."""

_REWRITES = [
    (re.compile(r"\bveggie(?= +(?!and|or|with|in|for|on)\w)"), "vegetarian"),  # Before a dish.
    (re.compile(r"\bsweets\b"), "dessert"),
    (re.compile(r"(?<!\S)-(?=[^\W\d])"), "no "),  # "Fudge -marshmallow".
    (re.compile(r"(?<=[^\W\d]{2}) *[/+] *(?=[^\W\d]{2})"), " and "),  # "Nuts/eggs", not "w/o".
    (re.compile(r"\b(allerg|intoleran)\w* *(:|=|include\w*)"), " allergic to "),
    (re.compile(r"[:=?] *no(?= *([.,;!]|$))"), " not ok,"),  # "Nuts: no".
]
"""For what is lost once a text is cut into singular words."""
_NUMBERS = {
    "half an": 0.5,
    "an": 1,
    "one": 1,
    "two": 2,
    "five": 5,
    "ten": 10,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
}
_LIMIT = re.compile(
    rf"(?:\b(?:no|not) (?:more|longer) than )?\b(\d{{1,4}}(?:\.\d+)?|{'|'.join(_NUMBERS)})[ -]*"
    r"(?:(min)(?:ute)?|(h)(?:ou)?r|k?(cal)(?:orie)?)s?\b(?: or (?:less|under|fewer)| max)?"
)


class Need(Enum):
    """The value is the share of its score that a concept adds."""

    REQUIRED = 1
    PREFERRED = 0.9
    """Matches without it follow those with it: the "braised" of "braised beef"."""
    ASIDE = 0.2
    """It little more than breaks ties: the "party" of "a dip for a party"."""


@dataclass(frozen=True)
class Concept:
    """One thing to look for, such as "sweet potato"."""

    words: Words
    completions: Words = ()
    """What an unfinished word may be the start of."""
    is_ingredient: bool = False
    """It was asked for as one: "with bread"."""
    need: Need = Need.REQUIRED

    def __str__(self) -> str:
        return " ".join(self.words)


@dataclass
class Understanding:
    concepts: list[Concept] = field(default_factory=list)
    unwanted: list[Concept] = field(default_factory=list)
    """What is negated but is no food: "not fried"."""
    avoid: list[str] = field(default_factory=list)
    diets: list[str] = field(default_factory=list)
    courses: list[str] = field(default_factory=list)
    qualities: list[str] = field(default_factory=list)
    minutes: float | None = None
    calories: float | None = None
    is_pantry: bool = False
    """The concepts are what the cook has, and a recipe need not use them all."""
    is_leftover: bool = False


def understand(text: str, index: TextIndex, *, is_pantry: bool = False) -> Understanding:
    found = Understanding(is_pantry=is_pantry)
    text = text.lower()
    for pattern, meant in _REWRITES:
        text = pattern.sub(meant, text)
    words, completions = respelled(words_in(_without_limits(text, found)), index)
    scanned = [*phrases().scan(words), (len(words), None)]
    parts = [
        (words[start:end], meaning or Meaning("thing"))
        for (start, meaning), (end, _) in pairwise(scanned)
    ]
    parts = with_dish_split(parts)
    negated, link = negated_places(parts), ""
    is_chatty = (
        sum(meaning.role in ("filler", "article", "likewise", "purpose") for _, meaning in parts)
        >= CHATTY_FILLERS
    )
    for at, (phrase, meaning) in enumerate(parts):
        link = meaning.role if meaning.role in ("with", "purpose") else link
        own = completions.get(" ".join(phrase), ())
        if {at, at + 1} <= negated and not is_culinary(phrase):
            continue  # The "canned" of "without canned soup".
        if at in negated:
            _leave_out(Concept(phrase, own, is_ingredient=True), meaning, found)
        elif meaning.role == "thing":
            need = Need.REQUIRED
            if link == "purpose" or (is_chatty and not is_culinary(phrase)):
                need = Need.ASIDE
            elif not (own or is_culinary(phrase)) and is_english(phrase[0]):
                need = Need.PREFERRED
            found.concepts.append(Concept(phrase, own, link == "with", need))
        else:
            _note(meaning, found)
    if "sugar" in found.avoid:  # A cake mix does not list its sugar.
        _note(Meaning("qualities", "low sugar"), found)
    if all(each.need is not Need.REQUIRED for each in found.concepts):
        found.concepts = [replace(each, need=_need_alone(each, found)) for each in found.concepts]
    # "Eggs, spinach, feta" is a list of what there is.
    is_list = words.count(",") > 1 and len(found.concepts) > 1
    found.is_pantry |= is_list and all(foods_named(str(each)) for each in found.concepts)
    return found


def _need_alone(concept: Concept, found: Understanding) -> Need:
    """With nothing else to go by, "ideas for salmon" wants salmon, and "dinner for two" dinner."""
    if "side" in found.courses or any(is_culinary(each.words) for each in found.concepts):
        is_wanted = is_culinary(concept.words) and "side" not in found.courses
    else:
        is_wanted = not (found.courses or found.diets or found.qualities)
    return Need.REQUIRED if is_wanted else concept.need


def _without_limits(text: str, found: Understanding) -> str:
    for limit in _LIMIT.finditer(text):
        amount = _NUMBERS.get(limit[1]) or float(limit[1])
        if limit[4]:
            found.calories = amount
        else:  # The parts of "1 hour 30 minutes" add up.
            found.minutes = (found.minutes or 0) + amount * (60 if limit[3] else 1)
    return _LIMIT.sub(" ", text)


def _leave_out(concept: Concept, meaning: Meaning, found: Understanding) -> None:
    if meaning.role == "courses":
        found.courses += (f"no-{course}" for course in listed(meaning.value))
    elif meaning.role == "thing" and is_food(concept.words):
        found.avoid.append(str(concept))
    elif meaning.role == "thing":
        found.unwanted.append(concept)


def _note(meaning: Meaning, found: Understanding) -> None:
    lists = {
        "diets": found.diets,
        "avoided": found.avoid,
        "courses": found.courses,
        "qualities": found.qualities,
    }
    if meaning.role in lists:
        lists[meaning.role] += (
            each for each in listed(meaning.value) if each not in lists[meaning.role]
        )
    elif meaning.role == "quick" and found.minutes is None:
        found.minutes = QUICK_MINUTES
    found.is_pantry |= meaning.role == "pantry"
    found.is_leftover |= meaning.role == "leftover"
