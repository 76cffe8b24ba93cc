"""From what a cook typed to the things to look for and the filters to apply.

food/lexicons/search.toml has the words.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cache
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from palate.food.courses import dish_family, dish_names
from palate.food.hierarchy import is_allergen
from palate.food.parsing.names import is_common_ingredient
from palate.food.phrases import Phrases
from palate.food.restrictions import foods_named
from palate.food.words import Words, lexicon_text, listed, stems, word_lists
from palate.ranking.search.index import TextIndex, food_phrases, words_in

LISTS = word_lists("search.toml")
FOOD_FAMILIES = listed(LISTS["words"]["food_families"])
QUICK_MINUTES = 30
SHORT_WORD = 5
"""One no longer than this is never taken for a word of the grammar: "super" is not "supper"."""
SHORTEST_CORRECTED, LONG_WORD = 4, 7
"""A word of the first length may have one letter wrong, and one of the second two."""
TYPO_RARITY = 20
"""A word that the recipes have is still a typo if it is this much rarer than a near one."""
LONGEST_KEYWORDS = 3
"""In a longer query, an English word is taken at its word: "keep" is not "kelp"."""
MOST_COMPLETIONS = 20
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


class _Meaning(NamedTuple):
    role: str
    """A list of the grammar, a table such as "diets", or "thing" for anything to look for."""
    value: str = ""


_Parts = list[tuple[Words, _Meaning]]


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
    words = words_in(_without_limits(text, found))
    words = tuple(part for word in words for part in _joined().get(word, (word,)))
    unknown = (word for word in words if not (index.frequencies[word] or _is_english(word)))
    completions = {word: _completions(word, index) for word in (*unknown, *words[-1:])}
    # A word of a known phrase is no typo: "tree nuts" is not "free nuts".
    loose = {start for start, meaning in _phrases().scan(words) if meaning is None}
    is_sentence = len(words) > LONGEST_KEYWORDS
    words = tuple(
        _corrected(word, index, is_sentence) if at in loose and not completions.get(word) else word
        for at, word in enumerate(words)
    )

    scanned = [*_phrases().scan(words), (len(words), None)]
    parts = [
        (words[start:end], meaning or _Meaning("thing"))
        for (start, meaning), (end, _) in pairwise(scanned)
    ]
    parts = _with_dish_split(parts)
    negated, link = _negated(parts), ""
    is_chatty = (
        sum(meaning.role in ("filler", "article", "likewise", "purpose") for _, meaning in parts)
        >= CHATTY_FILLERS
    )
    for at, (phrase, meaning) in enumerate(parts):
        link = meaning.role if meaning.role in ("with", "purpose") else link
        own = completions.get(" ".join(phrase), ())
        if {at, at + 1} <= negated and not _is_culinary(phrase):
            continue  # The "canned" of "without canned soup".
        if at in negated:
            _leave_out(Concept(phrase, own, is_ingredient=True), meaning, found)
        elif meaning.role == "thing":
            need = Need.REQUIRED
            if link == "purpose" or (is_chatty and not _is_culinary(phrase)):
                need = Need.ASIDE
            elif not (own or _is_culinary(phrase)) and _is_english(phrase[0]):
                need = Need.PREFERRED
            found.concepts.append(Concept(phrase, own, link == "with", need))
        else:
            _note(meaning, found)
    if "sugar" in found.avoid:  # A cake mix does not list its sugar.
        _note(_Meaning("qualities", "low sugar"), found)
    if all(each.need is not Need.REQUIRED for each in found.concepts):
        found.concepts = [replace(each, need=_need_alone(each, found)) for each in found.concepts]
    # "Eggs, spinach, feta" is a list of what there is.
    is_list = words.count(",") > 1 and len(found.concepts) > 1
    found.is_pantry |= is_list and all(foods_named(str(each)) for each in found.concepts)
    return found


def _need_alone(concept: Concept, found: Understanding) -> Need:
    """With nothing else to go by, "ideas for salmon" wants salmon, and "dinner for two" dinner."""
    if "side" in found.courses or any(_is_culinary(each.words) for each in found.concepts):
        is_wanted = _is_culinary(concept.words) and "side" not in found.courses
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


def _with_dish_split(parts: _Parts) -> _Parts:
    """By itself, "no peanut butter cookies" asks for cookies."""
    if [meaning.role for _, meaning in parts] == ["without", "thing"]:
        words, thing = parts[1]
        if _is_food(words[:-1]) and _is_dish(words[-1:]):
            return [parts[0], (words[:-1], thing), (words[-1:], thing)]
    return parts


def _negated(parts: _Parts) -> set[int]:
    """The places of what is to be left out."""
    negated: set[int] = set()
    for at, (words, (role, _)) in enumerate(parts):
        before, after = range(at - 1, -1, -1), range(at + 1, len(parts))
        if role == "without":  # With nothing after it, as in "eggs I can't eat", it looks back.
            negated.update([*_list_at(parts, after)] or _reacted_to(parts, at))
        elif role == "free":
            negated.update(_list_at(parts, before))
        elif role == "reaction":
            negated.update(_reacted_to(parts, at))
        elif role == "likewise" and (negated or any("free" in each for each, _ in parts[:at])):
            is_last_excluded = at - 1 in negated or not _has_role(parts[:at], "joiner")
            negated.update([] if is_last_excluded else _foods_at(parts, before)[:1])
        elif role == "diets" and words[-1] == "free" and _has_role(parts[:at][-1:], "joiner"):
            negated.update(_foods_at(parts, before[1:]))  # "Nut and dairy free".
    return negated


def _reacted_to(parts: _Parts, at: int) -> list[int]:
    """The foods that a word such as "allergy" is said of. In doubt, it is every allergen named."""
    before, after = (
        _foods_at(parts, list(dropwhile(lambda each: parts[each][1].role == "filler", places)))
        for places in (range(at - 1, -1, -1), range(at + 1, len(parts)))
    )
    allergens = [each for each, (words, _) in enumerate(parts) if _is_allergen(words)]
    sides = [side for side in (before, after) if side and not _is_dish(parts[side[0]][0])]
    with_allergens = [side for side in sides if not set(side).isdisjoint(allergens)]
    return next(iter(with_allergens or sides), allergens or before)


def _foods_at(parts: _Parts, places: Sequence[int]) -> list[int]:
    return [at for at in _list_at(parts, places) if _is_food(parts[at][0])]


def _list_at(parts: _Parts, places: Sequence[int]) -> Iterator[int]:
    """The items of a list that starts at the first of `places`. All but the first must be foods."""
    last, joiner, is_closed = None, None, False
    has_subject = _has_role([p for at, p in enumerate(parts) if at not in places], "thing")
    for at in places:
        words, (role, _) = parts[at]
        if role == "joiner":
            if last is None and words == (",",):
                return
            joiner = words
        elif role in ("thing", "courses") and last is None:
            last, joiner = at, None
            yield at
        elif role == "thing" and joiner and (_is_food(words) or _describes_next(parts, at)):
            if joiner == (",",) and _is_wanted(words, is_closed, has_subject, at < places[0]):
                return
            last, joiner, is_closed = at, None, joiner != (",",)
            yield at
        elif role == "thing" and last == at - 1 and _goes_on(parts[last][0], words):
            last = at
            yield at
        elif role == "thing" and has_subject and _is_allergen(words):
            last = at  # "Cookies no peanuts eggs milk".
            yield at
        elif role not in ("article", "likewise", "with") or (last is not None and not joiner):
            return


def _is_wanted(words: Words, is_closed: bool, has_subject: bool, is_backwards: bool) -> bool:
    """Whether a food beyond a comma ends a list of what is left out.

    It does in "no nuts, cookies", "no nuts or eggs, chicken" and "pasta, nut allergy".
    """
    if _is_allergen(words):
        return is_closed and not has_subject
    return is_closed or _is_dish(words) or (is_backwards and not has_subject and words in dishes())


def _has_role(parts: _Parts, role: str) -> bool:
    return any(meaning.role == role for _, meaning in parts)


def _describes_next(parts: _Parts, at: int) -> bool:
    """As the "raw" of "raw tomatoes" does."""
    following = parts[at + 1][0] if at + 1 < len(parts) else ()
    return not _is_culinary(parts[at][0]) and _is_food(following) and not _is_dish(following)


def _is_allergen(words: Words) -> bool:
    foods = () if _is_dish(words) else foods_named(" ".join(words))
    return any(map(is_allergen, foods))


def _is_dish(words: Words) -> bool:
    return words in dishes() and not is_named_for_food(dishes()[words])


def is_named_for_food(dish: str) -> bool:
    """As "chicken" and "rice" are, and "cake" is not."""
    return dish_family(dish) in FOOD_FAMILIES


def _goes_on(first: Words, second: Words) -> bool:
    """Whether two phrases are one thing, as "canned soup" is and "(no) egg cake" is not."""
    return (
        not _is_culinary(first)
        or second == ("flour",)
        or is_common_ingredient(" ".join(first + second))
    )


def _is_food(words: Words) -> bool:
    return bool(words and foods_named(" ".join(words)))


def _is_culinary(words: Words) -> bool:
    """Whether a phrase is a food, a dish, a method or a cuisine."""
    return words in _meanings() or _is_food(words)


def _leave_out(concept: Concept, meaning: _Meaning, found: Understanding) -> None:
    if meaning.role == "courses":
        found.courses += (f"no-{course}" for course in listed(meaning.value))
    elif meaning.role == "thing" and _is_food(concept.words):
        found.avoid.append(str(concept))
    elif meaning.role == "thing":
        found.unwanted.append(concept)


def _note(meaning: _Meaning, found: Understanding) -> None:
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


def _completions(word: str, index: TextIndex) -> Words:
    """For someone who is still typing. A whole word has none, so "egg" finds no eggplant."""
    if word in _lexicon_words():
        return ()
    vocabulary = index.vocabulary
    if word.isascii():
        rest = map(vocabulary.__getitem__, range(bisect_left(vocabulary, word), len(vocabulary)))
        longer = list(takewhile(lambda each: each.startswith(word), rest))
    else:  # Chinese and Japanese have no spaces.
        return tuple(each for each in vocabulary if word in each and each != word)
    commonest = sorted(longer, key=lambda each: -index.frequencies[each])[:MOST_COMPLETIONS]
    return tuple(each for each in commonest if index.frequencies[each] > index.frequencies[word])


def _corrected(word: str, index: TextIndex, is_sentence: bool) -> str:
    """The nearest word that means something, and of those the commonest."""
    frequencies = index.frequencies
    is_short = len(word) < SHORTEST_CORRECTED or not (word.isalpha() and word.isascii())
    if is_short or (_is_english(word) and (frequencies[word] or is_sentence)):
        return word
    most = 1 + (len(word) >= LONG_WORD and not frequencies[word] and not _is_english(word))
    near = [
        (distance, other[0] != word[0], -frequencies[other], other)
        for choices in (index.vocabulary, _lexicon_list())
        for other, distance, _ in process.extract(
            word, choices, scorer=OSA.distance, score_cutoff=most, limit=None
        )
        if (frequencies[other] or len(word) > SHORT_WORD or _is_food((other,)))
        and other != word
        and frequencies[other] >= TYPO_RARITY * frequencies[word]
    ]
    return min(near)[-1] if near else word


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
def _meanings() -> dict[Words, _Meaning]:
    idioms = map(words_in, listed(LISTS["grammar"]["idioms"]))
    meanings = dict.fromkeys(
        (*food_phrases(), *dishes(), *synonyms(), *related(), *classes()), _Meaning("thing")
    )
    for role, text in LISTS["grammar"].items():
        meanings |= dict.fromkeys(map(words_in, listed(text)), _Meaning(role))
    for table in ("diets", "avoided", "courses", "qualities"):
        for value, text in LISTS[table].items():
            meanings |= dict.fromkeys(map(words_in, listed(text)), _Meaning(table, value))
    return meanings | dict.fromkeys(idioms, _Meaning("thing"))


@cache
def _phrases() -> Phrases[_Meaning]:
    return Phrases(_meanings())


@cache
def _lexicon_words() -> frozenset[str]:
    """The words that mean something by themselves, or are part of the grammar."""
    return frozenset(
        word
        for phrase, meaning in _meanings().items()
        if len(phrase) == 1 or meaning.role != "thing"
        for word in phrase
    )


@cache
def _lexicon_list() -> list[str]:
    return sorted(_lexicon_words())


@cache
def _joined() -> dict[str, Words]:
    """For a phrase that is typed as one word: "sweetpotato"."""
    pairs = (phrase for phrase in _meanings() if len(phrase) == 2)
    return {
        "".join(pair): pair
        for pair in pairs
        if ("".join(pair),) not in _meanings() and not _is_english("".join(pair))
    }


def _is_english(word: str) -> bool:
    return not _english().isdisjoint(stems(word))


@cache
def _english() -> frozenset[str]:
    return frozenset(
        " ".join(lexicon_text(f"english/{file}.txt") for file in ("nouns", "others")).split()
    )
