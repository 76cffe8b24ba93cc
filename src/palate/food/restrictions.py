"""Parsing the allergens, foods and diets that a user types into restrictions.

lexicons/restriction_words.toml has the words.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from palate.errors import PalateError, unknown
from palate.food.hierarchy import ALLERGENS, TAGS, contents, hierarchy, is_allergen, kinds
from palate.food.parsing.names import is_common_ingredient
from palate.food.parsing.vocabulary import rules
from palate.food.phrases import Phrases
from palate.food.words import Words, listed, plain_words, with_plain_marks, word_lists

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
_TYPED_WORD = re.compile(r"\s-\s|[,;:()\[\]/+&]|[^\s,;:()\[\]/+&|.!?_-]+|[|.!?]")
_PLURAL = re.compile(r"(?<!')s$", re.IGNORECASE)


@dataclass(frozen=True)
class Restriction:
    """One thing to avoid. A recipe breaks it by having any of `foods`, or a line with `words`."""

    name: str
    """In the person's own words."""
    foods: frozenset[str] = frozenset()
    words: Words = ()
    is_known: bool = True
    """False if the lexicon lacks one of `words`, which may then be misspelt."""

    def __str__(self) -> str:
        """The name, followed by the foods it was resolved to if they differ: "whey (milk)"."""
        meant = sorted(food.replace("_", " ") for food in self.foods)
        is_plain = meant in ([], [" ".join(plain_words(self.name))])
        return self.name if is_plain else f"{self.name} ({', '.join(meant)})"


class _Role(Enum):
    CONNECTIVE = auto()
    EXCEPTION = auto()
    VARIETY = auto()
    """Narrows a food, and ingredient lines state it: the "sour" of "sour cherries"."""
    STATE = auto()
    """A state that ingredient lines often omit, such as "raw". It cannot narrow a food."""
    PART = auto()
    """A part of a food, such as "juice". The whole food is avoided."""


class _Food(NamedTuple):
    entry: str | None
    """Its name in the hierarchy, if it has one."""
    meant: frozenset[str]
    """The foods to avoid for it. Empty for a vague word, such as "sauce"."""


class _Phrase(NamedTuple):
    typed: str
    words: Words
    meaning: _Food | _Role | None


@lru_cache(maxsize=1 << 12)
def restrictions_in(text: str) -> tuple[Restriction, ...]:
    """Each thing that a word or a phrase asks to avoid.

    >>> [str(each) for each in restrictions_in("no nuts, whey or sour cherries")]
    ['nuts (peanut, tree nut)', 'whey (milk)', 'sour cherries']

    Raises:
        PalateError: The text names no food, or makes an exception.
    """
    phrases = _phrases_in(text)
    if exception := next((p.typed for p in phrases if p.meaning is _Role.EXCEPTION), None):
        raise PalateError(
            f"{text!r} makes an exception with {exception!r}, which palate cannot follow. "
            "Name only the foods to avoid."
        )
    runs = [list(run) for between, run in groupby(phrases, _is_connective) if not between]
    # In "eggs, raw or cooked", the words "raw" and "cooked" name no further food.
    meaningful = [run for run in runs if any(phrase.meaning is not _Role.STATE for phrase in run)]
    is_allergy = not _wording("allergy").isdisjoint(_words(phrases))
    completed = _with_shared_endings(meaningful or runs)
    found = [restriction for run in completed for restriction in _restrictions(run, is_allergy)]
    if not found:
        raise PalateError(f"{text!r} names no food to avoid.")
    return tuple(dict.fromkeys(found))


def foods_named(term: str) -> frozenset[str]:
    """The foods that a single term stands for, or none if the lexicon does not know it.

    >>> sorted(foods_named("Nuts"))
    ['peanut', 'tree_nut']
    """
    words = plain_words(term)
    if words in _table("groups"):
        return _table("groups")[words]
    links, names = hierarchy()
    food = names.get(" ".join(words))
    if food is None and len(words) > 1:  # "Cashew nuts".
        first, last = names.get(" ".join(words[:-1])), foods_named(words[-1])
        food = first if first and not last.isdisjoint(kinds(first)) else None
    if food is None or links[food].vague:
        return frozenset()
    return _table("groups").get((food,), frozenset({food}))


def diet_name(name: str) -> str:
    """The key in `DIETS` for a diet as it was typed.

    Raises:
        PalateError: There is no such diet.
    """
    if is_diet(name):
        return _DIET_SPELLINGS[_letters_of(name)]
    food = _letters_of(name).removesuffix("free")
    if food != _letters_of(name) and foods_named(food):  # Do not suggest a diet for "nut-free".
        raise PalateError(f"Unknown diet {name!r}. Give {food!r} as something to avoid.")
    raise unknown("diet", name, DIETS)


def is_diet(name: str) -> bool:
    return _letters_of(name) in _DIET_SPELLINGS


def known_terms() -> list[str]:
    """Every term that `foods_named` knows, in one spelling each, for suggestions."""
    links, names = hierarchy()
    return sorted(term for term, food in names.items() if not links[food].vague)


def _letters_of(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _phrases_in(text: str) -> list[_Phrase]:
    """The longest known phrases of a text, each with the part of the text that it came from."""
    text, names = with_plain_marks(text).replace("(s)", "s"), hierarchy().names
    spans: list[tuple[str, tuple[int, int]]] = []
    after_plural = False
    for typed in _TYPED_WORD.finditer(text):
        words = plain_words(typed[0]) or ((";",) if typed[0].strip() in "-|.!?" else ())
        is_food = " ".join(words) in names
        if is_food and after_plural:  # "Eggs noodles" is a list, and "egg noodles" is not.
            words = (";", *words)
        after_plural = is_food and _PLURAL.search(typed[0]) is not None and words[-1][-1] != "s"
        spans += [(word, typed.span()) for word in words]
    words = tuple(word for word, _ in spans)
    scanned = [*_vocabulary().scan(words), (len(words), None)]
    return [
        _Phrase(text[spans[start][1][0] : spans[end - 1][1][1]], words[start:end], meaning)
        for (start, meaning), (end, _) in pairwise(scanned)
    ]


def _is_connective(phrase: _Phrase) -> bool:
    return phrase.meaning is _Role.CONNECTIVE


def _with_shared_endings(runs: Sequence[list[_Phrase]]) -> Iterator[list[_Phrase]]:
    """ "Kidney or black beans" names kidney beans, and "red or green lentils" red lentils."""
    for at, run in enumerate(runs):
        longer = next((later for later in runs[at + 1 :] if len(_words(later)) > 1), None)
        if longer is None or len(_words(run)) > 1 or _PLURAL.search(run[0].typed):
            yield run
            continue
        whole = _phrases_in(f"{run[0].typed} {_TYPED_WORD.findall(longer[-1].typed)[-1]}")
        is_name = len(whole) == 1 or is_common_ingredient(" ".join(_words(whole)))
        if isinstance(meaning := run[0].meaning, _Food):
            yield run
            if is_name and not _is_broad(meaning):
                yield whole
        else:
            is_variety = meaning is _Role.VARIETY and isinstance(whole[-1].meaning, _Food)
            yield whole if is_name or is_variety else run


def _restrictions(run: Sequence[_Phrase], is_allergy: bool) -> Iterator[Restriction]:
    """Parse a run of words with no connective: one food, or a list such as "soy dairy eggs"."""
    places = [at for at, phrase in enumerate(run) if isinstance(phrase.meaning, _Food)]
    is_list = len(places) > 2 or (
        len(places) == 2 and not _is_one_food(*(run[at] for at in places))
    )
    if is_allergy and len(places) == 2 and all(_is_broad(_food(run[at])) for at in places):
        is_list = not _is_kind(*(_food(run[at]) for at in places))
    ends = [at + 1 for at in places[:-1]] if is_list else []
    for start, end in pairwise([0, *ends, len(run)]):
        yield _restriction(run[start:end])


def _is_one_food(first: _Phrase, second: _Phrase) -> bool:
    """Whether two food words are one compound, like "coconut milk". If unsure, both are avoided."""
    one, other = _food(first), _food(second)
    if _is_kind(one, other) or is_common_ingredient(" ".join(first.words + second.words)):
        return True
    if other.entry is None:
        return False
    if is_diet(first.typed):  # "Vegan cheese", but not "vegan gluten free".
        return not _is_broad(other)
    if not other.meant:  # "Apple sauce".
        return True
    # "Hemp milk" is a food that a line would name. "Soy dairy" and "peanut milk" are lists.
    explaining = hierarchy().links[other.entry].unless
    is_explained = one.entry is not None and not kinds(one.entry).isdisjoint(explaining)
    if _is_broad(other):
        return is_explained and second.words in (("milk",), ("seed",)) and not _is_broad(one)
    is_product = other.entry in _wording("products") and not (
        _is_allergen(one) and _is_allergen(other)
    )
    return is_explained or is_product or _is_part(second)


def _restriction(run: Sequence[_Phrase]) -> Restriction:
    """The restriction for one food. A qualifier narrows it only if ingredient lines state it."""
    name = " ".join(dict.fromkeys(phrase.typed for phrase in run))
    foods = [phrase for phrase in run if isinstance(phrase.meaning, _Food)]
    if not foods and not _wording("unknown_diets").isdisjoint(_words(run)):
        raise PalateError(f"palate does not know the diet {name!r}. Name the foods to avoid.")
    if not foods:
        return Restriction(name, words=_words(run), is_known=False)
    food = _food(foods[0])
    if any(phrase.meaning is None for phrase in run):
        return Restriction(name, food.meant, _words(run), is_known=False)

    meaningful = [phrase for phrase in run if phrase.meaning not in (_Role.STATE, _Role.PART)]
    if len(foods) == 2 and (_is_kind(food, _food(foods[1])) or _is_part(foods[1])):
        meaningful.remove(foods.pop())  # "Cheddar cheese" is cheddar, and "cumin seeds" is cumin.
    is_imitation = len(foods) == 2 and is_diet(foods[0].typed)
    is_whole = len(meaningful) == 1 or _is_allergen(food) or (_is_broad(food) and len(foods) == 1)
    if is_imitation or not is_whole or not food.meant:
        return Restriction(name, words=_words(meaningful))
    # The lexicon tracks tagged foods through every product made with them, but not the garlic in
    # "garlic bread". So other foods are looked for by name as well.
    is_traced = all(not kinds(each).isdisjoint(TAGS) for each in food.meant)
    return Restriction(name, food.meant, () if is_traced else foods[0].words)


def _is_allergen(food: _Food) -> bool:
    return any(map(is_allergen, food.meant))


def _is_broad(food: _Food) -> bool:
    """Whether it is a category: one of `TAGS`, a class of foods, or a word for several foods."""
    return len(food.meant) > 1 or food.entry in _wording("classes").union(TAGS)


def _is_part(phrase: _Phrase) -> bool:
    return " ".join(phrase.words) in _wording("parts")


def _is_kind(food: _Food, of: _Food) -> bool:
    return bool(food.meant) and all(not of.meant.isdisjoint(kinds(each)) for each in food.meant)


def _food(phrase: _Phrase) -> _Food:
    assert isinstance(phrase.meaning, _Food)
    return phrase.meaning


def _words(phrases: Sequence[_Phrase]) -> Words:
    return tuple(word for phrase in phrases for word in phrase.words)


@cache
def _wording(name: str) -> frozenset[str]:
    return frozenset(listed(word_lists("restriction_words.toml")["wording"][name]))


@cache
def _table(name: str) -> dict[Words, frozenset[str]]:
    rows = word_lists("restriction_words.toml")[name].items()
    return {
        plain_words(phrase): frozenset(listed(foods))
        for phrases, foods in rows
        for phrase in listed(phrases)
    }


@cache
def _vocabulary() -> Phrases[_Food | _Role]:
    """The phrases that a restriction may use. Later lists override earlier ones."""
    dropped, fillers = word_lists()["dropped"], rules("fillers")
    texts = {
        _Role.VARIETY: [
            fillers["states"],
            fillers["varieties"],
            *map(rules("roles").__getitem__, ("ordinary", "usual")),
        ],
        _Role.STATE: [
            dropped[name] for name in ("containers", "sizes", "preparation", "descriptions")
        ],
        _Role.PART: [dropped["portions"], fillers["parts"], fillers["uses"]],
    }
    links, names = hierarchy()
    meanings: dict[Words, _Food | _Role] = {}
    for role, lists in texts.items():
        for words in map(plain_words, listed("\n".join(lists))):
            if names.keys().isdisjoint(words):  # "Lactose free" describes no food here.
                meanings[words] = role
    wider = _table("wholes") | _table("groups")
    for phrase, food in names.items():
        words = tuple(phrase.split())
        own = kinds(food) & _wording("species") or frozenset(() if links[food].vague else [food])
        # "Egg tomato" is a kind of tomato, but as a restriction it more likely lists two foods.
        is_list = (
            len(words) == 2 and words[0] in ALLERGENS and words[0] not in contents(food).certain
        )
        if not (is_list and foods_named(words[1])):
            meanings[words] = _Food(food, wider.get(tuple(food.split()), own))
    for diet in ("vegan", "plant based", "vegetarian", "pescatarian", "pescetarian"):
        wider[plain_words(diet)] = DIETS[diet_name(diet)]
    for words, foods in wider.items():
        meanings[words] = _Food(names.get(" ".join(words)), foods)
    for name, role in (("connectives", _Role.CONNECTIVE), ("exceptions", _Role.EXCEPTION)):
        meanings |= dict.fromkeys(map(plain_words, _wording(name)), role)
    return Phrases(meanings)
