"""What the words of a search mean. food/lexicons/search.toml has them."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from palate.food.courses import dish_family, dish_names
from palate.food.phrases import Phrases
from palate.food.restrictions import foods_named
from palate.food.words import Words, lexicon_text, listed, stems, word_lists
from palate.ranking.search.index import food_phrases, words_in

LISTS = word_lists("search.toml")
FOOD_FAMILIES = listed(LISTS["words"]["food_families"])


class Meaning(NamedTuple):
    role: str
    """A list of the grammar, a table such as "diets", or "thing" for anything to look for."""
    value: str = ""


@cache
def synonyms() -> dict[Words, tuple[Words, ...]]:
    """For each phrase, the others that mean the same."""
    groups = [list(map(words_in, line.split(", "))) for line in listed(LISTS["synonyms"]["lines"])]
    found: dict[Words, list[Words]] = defaultdict(list)
    for group in groups:
        for phrase in group:
            found[phrase] += (other for other in group if other != phrase)
    return {phrase: tuple(others) for phrase, others in found.items()}


@cache
def related() -> dict[Words, list[Words]]:
    rows = LISTS["related"].items()
    return {
        words_in(key): list(map(words_in, listed(text)))
        for keys, text in rows
        for key in listed(keys)
    }


@cache
def classes() -> dict[Words, list[str]]:
    rows = LISTS["classes"].items()
    return {words_in(name): listed(foods) for names, foods in rows for name in listed(names)}


@cache
def dishes() -> dict[Words, str]:
    return {words_in(name): dish for name, dish in dish_names().items()}


@cache
def meanings() -> dict[Words, Meaning]:
    idioms = map(words_in, listed(LISTS["grammar"]["idioms"]))
    found = dict.fromkeys(
        (*food_phrases(), *dishes(), *synonyms(), *related(), *classes()), Meaning("thing")
    )
    for role, text in LISTS["grammar"].items():
        found |= dict.fromkeys(map(words_in, listed(text)), Meaning(role))
    for table in ("diets", "avoided", "courses", "qualities"):
        for value, text in LISTS[table].items():
            found |= dict.fromkeys(map(words_in, listed(text)), Meaning(table, value))
    return found | dict.fromkeys(idioms, Meaning("thing"))


@cache
def phrases() -> Phrases[Meaning]:
    return Phrases(meanings())


def is_food(words: Words) -> bool:
    return bool(words and foods_named(" ".join(words)))


def is_dish(words: Words) -> bool:
    return words in dishes() and not is_named_for_food(dishes()[words])


def is_named_for_food(dish: str) -> bool:
    """As "chicken" and "rice" are, and "cake" is not."""
    return dish_family(dish) in FOOD_FAMILIES


def is_culinary(words: Words) -> bool:
    """Whether a phrase is a food, a dish, a method or a cuisine."""
    return words in meanings() or is_food(words)


def is_english(word: str) -> bool:
    return not _english().isdisjoint(stems(word))


@cache
def _english() -> frozenset[str]:
    return frozenset(
        " ".join(lexicon_text(f"english/{file}.txt") for file in ("nouns", "others")).split()
    )
