"""From an ingredient line to the names of its foods.

A name is what is left of a line once the words known not to be food are gone, so a food that
the lexicon has never heard of, in any language, still gets one.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from palate.food.phrases import Phrases
from palate.food.words import (
    Words,
    lexicon_text,
    listed,
    with_plain_marks,
    word_lists,
    words_of,
)

_LONGEST_LINE = 500  # The food is named early, so reading no further bounds the work on any line.
_GRAMS = re.compile(r"(?:\d[ -]*grams?|grams)(?= flour)", re.IGNORECASE)
"""A weight of flour, which is not gram flour."""
_REMARK, _BRAND = "<remark>", "®"
_COMMA, _AND, _OR = _JOINERS = "<comma>", "<and>", "<or>"


@dataclass(frozen=True)
class _Lexicon:
    """ingredient_names.txt and ingredient_words.toml, parsed. Their comments explain each part."""

    foods: dict[Words, str]
    phrases: Phrases[Words]
    leading: frozenset[Words]
    qualifiers: frozenset[Words]
    families: frozenset[Words]
    mixtures: frozenset[Words]
    equipment: frozenset[Words]
    unspaced_amount: re.Pattern[str]


@lru_cache(maxsize=1 << 16)
def ingredient_names(line: str) -> tuple[str, ...]:
    """The canonical names of the foods in a line: none for a heading or for equipment.

    >>> ingredient_names("salt and ground black pepper to taste")
    ('salt', 'black pepper')
    >>> ingredient_names("2 cups chicken or vegetable broth")
    ('chicken broth',)
    """
    line = line.strip()[:_LONGEST_LINE]
    if not line.isascii():
        line = with_plain_marks(line)
        line = _lexicon().unspaced_amount.sub(" ", line)
    words = words_of(_GRAMS.sub(" g", line))
    if "(" in words:
        words = _outside_brackets(words)
    if not line[:1].isdigit():
        if line.endswith(":") or (words[:1] == ("for",) and ":" not in words):
            return ()
        if ":" in words:
            # The food may be on either side: "Garnish: parsley", "Salt: 1 tsp".
            return _names(words[words.index(":") :]) or _names(words)
    return _names(words)


def is_common_ingredient(name: str) -> bool:
    """Whether the lexicon lists this name, as it does "coconut milk"."""
    return words_of(name) in _lexicon().foods


def _outside_brackets(words: Words) -> Words:
    kept: list[str] = []
    opened: list[int] = []
    for word in words:
        if word == "(":
            opened.append(len(kept))
        elif word == ")" and opened:
            del kept[opened.pop() :]
        else:
            kept.append(word)
    return tuple(kept)


@lru_cache(maxsize=1 << 16)  # Lines that differ only in their numbers are parsed once.
def _names(words: Words) -> tuple[str, ...]:
    items, gaps = _items(words)
    if len(items) == 1:
        name = _name(items[0])
        return (name,) if name else ()
    return tuple(dict.fromkeys(filter(None, map(_name, _chosen(items, gaps)))))


def _rewritten(words: Words) -> list[str]:
    """The words with known phrases rewritten, and those that are no part of a name dropped."""
    kept: list[str] = []
    for start, replacement in _lexicon().phrases.scan(words):
        kept += (words[start],) if replacement is None else replacement
    return kept


def _items(words: Words) -> tuple[list[Words], list[set[str]]]:
    """The items listed before the first remark, and the joiners that lead up to each."""
    leading = _lexicon().leading
    items: list[Words] = []
    gaps: list[set[str]] = []
    gap = {_AND}  # Empty only while an item is being read.
    for word in _rewritten(words):
        if word == _REMARK:
            if items:
                break
        elif word in _JOINERS:
            gap.add(word)
        elif not gap:
            items[-1] += (word,)
        elif (word,) not in leading:
            gaps.append(gap if items else set())
            items.append((word,))
            gap = set()
    return items, gaps


def _chosen(items: list[Words], gaps: list[set[str]]) -> list[Words]:
    """Every item joined by "and", but only the first of an "or", with shared endings added."""
    lexicon = _lexicon()
    commas = [at for at, gap in enumerate(gaps) if _COMMA in gap]
    if commas and items[commas[0] - 1] not in lexicon.qualifiers:
        # A comma starts a remark, unless a list of foods goes on: "salt, pepper and thyme".
        rest = items[commas[0] :]
        if len(rest) < 2 or rest[0] not in lexicon.foods:
            items, gaps = items[: commas[0]], gaps[: commas[0]]
    if len(items) == 2 and gaps[1] == {_AND}:
        first, last = items
        if last[-1:] in lexicon.mixtures and last not in lexicon.foods:
            return [(*first, "and", *last)]
    # In "chicken, beef or vegetable broth" the comma means "or" too.
    choice = any(_OR in gap for gap in gaps)
    chosen = [item for item, gap in zip(items, gaps, strict=True) if not (choice and gap - {_AND})]
    return [_completed(item, items[-1]) for item in chosen]


def _completed(item: Words, last: Words) -> Words:
    """Add the ending shared with the last item: "chicken or vegetable broth" is chicken broth."""
    lexicon = _lexicon()
    for start in range(1, len(last)):
        if item + last[start:] in lexicon.foods and item != last[:start]:
            return item + last[start:]
    if item in lexicon.qualifiers and last not in lexicon.qualifiers:
        return item + (last[1:] or last)
    return item


def _name(item: Words) -> str:
    lexicon = _lexicon()
    if _BRAND in item:
        after_brand = item[len(item) - item[::-1].index(_BRAND) :]
        item = tuple(word for word in item if word != _BRAND)
        if after_brand and after_brand not in lexicon.qualifiers and item not in lexicon.foods:
            item = after_brand
    if item[1:2] == ("of",) and item[:1] in lexicon.qualifiers:
        item = item[2:] + item[:1]  # "Juice of 1 lemon".
    if item in lexicon.foods:
        return lexicon.foods[item]
    if item in lexicon.qualifiers:
        return ""
    endings = [item[start:] for start in range(len(item))]
    if lexicon.equipment.intersection(endings):
        return ""
    if lexicon.families.intersection(endings):
        return next(lexicon.foods[ending] for ending in endings if ending in lexicon.foods)
    return " ".join(item)


def _phrases(text: str) -> frozenset[Words]:
    return frozenset(words_of(f" {phrase} ") for phrase in listed(text))  # A dash needs its spaces.


@cache
def _lexicon() -> _Lexicon:
    lists = word_lists()
    foods: dict[Words, str] = {}
    for entry in lexicon_text("ingredient_names.txt").splitlines():
        if not entry.startswith("#"):
            foods |= dict.fromkeys(_phrases(entry), entry.partition("|")[0].strip())

    replacements: dict[Words, Words] = {}
    for text in lists["dropped"].values():
        replacements |= dict.fromkeys(_phrases(text), ())
    for meaning, text in lists["rewritten"].items():
        replacements |= dict.fromkeys(_phrases(text), tuple(meaning.split()))
    # Match a name such as "ground beef" as one phrase, or "ground" would be dropped from it.
    fragile = {phrase[0] for phrase in replacements if len(phrase) == 1}
    replacements |= {food: words_of(name) for food, name in foods.items() if fragile & set(food)}
    classes = {name: _phrases(text) for name, text in lists["classes"].items()}
    unspaced_amount = re.compile(lists["patterns"]["unspaced_amount"], re.VERBOSE)
    return _Lexicon(foods, Phrases(replacements), unspaced_amount=unspaced_amount, **classes)
