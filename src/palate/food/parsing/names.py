"""From a food as it is written to its canonical name, which the graph and shopping lists use.

A name is what is left once the words known not to be food are gone, so a food that the lexicon
has never heard of, in any language, still gets one.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

from palate.food.phrases import Phrases
from palate.food.words import Words, lexicon_text, listed, word_lists, words_of

_BRAND = "®"


@dataclass(frozen=True)
class _Lexicon:
    """ingredient_names.txt and ingredient_words.toml, parsed. Their comments explain each part."""

    foods: dict[Words, str]
    phrases: Phrases[Words]
    leading: frozenset[Words]
    qualifiers: frozenset[Words]
    families: frozenset[Words]
    mixtures: frozenset[Words]


@lru_cache(maxsize=1 << 16)
def canonical_name(written: str) -> str:
    """It is empty for words that name nothing.

    >>> canonical_name("Bramley apples"), canonical_name("chopped fresh coriander")
    ('apple', 'cilantro')
    """
    return _name(_rewritten(words_of(written)))


def is_common_ingredient(name: str) -> bool:
    """Whether the lexicon lists this name, as it does "coconut milk"."""
    return words_of(name) in _lexicon().foods


@lru_cache(maxsize=1 << 14)
def is_listed(written: str) -> bool:
    """Like `is_common_ingredient`, once words such as "fresh" are gone."""
    return _rewritten(words_of(written)) in _lexicon().foods


def is_mixture(written: str) -> bool:
    """Whether words with an "and" name one food: "macaroni and cheese", "dill and garlic dip"."""
    words, lexicon = _rewritten(words_of(written)), _lexicon()
    last = words[words.index("and") + 1 :] if "and" in words else ()
    return words in lexicon.foods or (last[-1:] in lexicon.mixtures and last not in lexicon.foods)


def _rewritten(words: Words) -> Words:
    """The words with known phrases rewritten, and those that are no part of a name dropped."""
    lexicon = _lexicon()
    kept: list[str] = []
    for start, replacement in lexicon.phrases.scan(words):
        kept += (words[start],) if replacement is None else replacement
    while kept and ((kept[0],) in lexicon.leading):
        del kept[0]
    return tuple(kept)


def _name(item: Words) -> str:
    lexicon = _lexicon()
    if _BRAND in item:
        after_brand = item[len(item) - item[::-1].index(_BRAND) :]
        item = tuple(word for word in item if word != _BRAND)
        if after_brand and after_brand not in lexicon.qualifiers and item not in lexicon.foods:
            item = after_brand
    if item[1:2] == ("of",) and item[:1] in lexicon.qualifiers:
        item = item[2:] + item[:1]  # "Juice of lemons".
    if item in lexicon.foods:
        return lexicon.foods[item]
    if item in lexicon.qualifiers:
        return ""
    endings = [item[start:] for start in range(len(item))]
    if lexicon.families.intersection(endings):
        return next(lexicon.foods[ending] for ending in endings if ending in lexicon.foods)
    return " ".join(item)


def _phrases(text: str) -> frozenset[Words]:
    return frozenset(map(words_of, listed(text)))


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
    return _Lexicon(foods, Phrases(replacements), **classes)
