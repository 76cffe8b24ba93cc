"""Normalising a line's quantities and units, so that their spelling never changes its allergens."""

import re
from functools import cache

from palate.food.screening.vocabulary import Role, Term, line_vocabulary, rule_words
from palate.food.words import NUMBER, Words, listed, plain_words, word_lists

_PLURAL_GRAMS = re.compile(r"(?<![a-z])grams(?= +flour)", re.IGNORECASE)
_JAR_SIZES = ("pint", "quart")  # "5 pint jars" is equipment.

# A line is searched for measures as a string with one letter for each term: a(mount), u(nit),
# s(ize), j(oiner) or c(loser). A measure that opens the line takes its closing marks too.
_MEASURE = re.compile(r"^s*(?:u[usjc]*)?a(?:[ausjc]*[au])?c*|a(?:[ausjc]*[au])?")
_LINKS = {
    "s": ("a", "about", "approx", "approximately"),
    "j": ("(", "/", "+", " - ", "and", "or", "plus", "to", "x"),
    "c": (")", ",", ";"),
}
_IN_MEASURES = (Role.FILLER, Role.AND, Role.OR, Role.BREAK)


def line_words(line: str) -> Words:
    """The line's `plain_words`, with "g" in place of any unit that follows a number.

    A unit can then never start the name of a food: "200 grams flour" is not gram flour, and
    "1 cup noodles" is not Cup Noodles.
    """
    words = list(plain_words(_PLURAL_GRAMS.sub("g", line)))
    numbers, units = rule_words("measures", "numbers"), _units()
    between = rule_words("measures", "sizes") | {" - "}
    counting = False
    for at, word in enumerate(words):
        if counting and word in units and word not in _JAR_SIZES:
            words[at] = "g"
        counting = word in numbers or word in (NUMBER, "a") or (counting and word in between)
    return tuple(words)


def line_terms(words: Words) -> list[Term | None]:
    """The terms of a line, with a single `Role.AMOUNT` for each whole measure.

    The "/" of "1 cup/120 g gluten-free flour" is then not read as "or".
    """
    scanned = list(line_vocabulary().scan(words))
    terms = [term for _, term in scanned]
    shape = "".join(_letter(words[start], term) for start, term in scanned)
    for measure in reversed(list(_MEASURE.finditer(shape))):
        terms[measure.start() : measure.end()] = [Role.AMOUNT]
    return terms


def _letter(word: str, term: Term | None) -> str:
    if term is Role.AMOUNT:
        return "a"
    return _letters().get(word, "-") if term in _IN_MEASURES else "-"


@cache
def _letters() -> dict[str, str]:
    containers = listed(word_lists("amounts.toml")["words"]["pieces"])
    return (
        dict.fromkeys(rule_words("measures", "sizes"), "s")
        | dict.fromkeys([*_units(), *containers], "u")
        | {word: letter for letter, words in _LINKS.items() for word in words}
    )


@cache
def _units() -> frozenset[str]:
    lists = word_lists("amounts.toml")
    known = (lists["mass"] | lists["volume"]).items()
    spellings = (word for unit, (_, others) in known for word in (unit, *listed(others)))
    return rule_words("measures", "units").union(spellings)
