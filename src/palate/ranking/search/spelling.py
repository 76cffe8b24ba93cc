"""Mending typos in a search, and completing its unfinished words."""

from bisect import bisect_left
from functools import cache
from itertools import takewhile

from rapidfuzz import process
from rapidfuzz.distance import OSA

from palate.food.words import Words
from palate.ranking.search.index import TextIndex
from palate.ranking.search.lexicon import (
    is_english,
    is_food,
    meanings,
    phrases,
)

SHORT_WORD = 5
"""One no longer than this is never taken for a word of the grammar: "super" is not "supper"."""
SHORTEST_CORRECTED, LONG_WORD = 4, 7
"""A word of the first length may have one letter wrong, and one of the second two."""
TYPO_RARITY = 20
"""A word that the recipes have is still a typo if it is this much rarer than a near one."""
LONGEST_KEYWORDS = 3
"""In a longer query, an English word is taken at its word: "keep" is not "kelp"."""
MOST_COMPLETIONS = 20


def respelled(words: Words, index: TextIndex) -> tuple[Words, dict[str, Words]]:
    """The words as they were meant, and what any unfinished one may be the start of."""
    words = tuple(part for word in words for part in _joined().get(word, (word,)))
    unknown = (word for word in words if not (index.frequencies[word] or is_english(word)))
    completions = {word: _completions(word, index) for word in (*unknown, *words[-1:])}
    # A word of a known phrase is no typo: "tree nuts" is not "free nuts".
    loose = {start for start, meaning in phrases().scan(words) if meaning is None}
    is_sentence = len(words) > LONGEST_KEYWORDS
    words = tuple(
        _corrected(word, index, is_sentence) if at in loose and not completions.get(word) else word
        for at, word in enumerate(words)
    )
    return words, completions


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
    if is_short or (is_english(word) and (frequencies[word] or is_sentence)):
        return word
    most = 1 + (len(word) >= LONG_WORD and not frequencies[word] and not is_english(word))
    near = [
        (distance, other[0] != word[0], -frequencies[other], other)
        for choices in (index.vocabulary, _lexicon_list())
        for other, distance, _ in process.extract(
            word, choices, scorer=OSA.distance, score_cutoff=most, limit=None
        )
        if (frequencies[other] or len(word) > SHORT_WORD or is_food((other,)))
        and other != word
        and frequencies[other] >= TYPO_RARITY * frequencies[word]
    ]
    return min(near)[-1] if near else word


@cache
def _lexicon_words() -> frozenset[str]:
    """The words that mean something by themselves, or are part of the grammar."""
    return frozenset(
        word
        for phrase, meaning in meanings().items()
        if len(phrase) == 1 or meaning.role != "thing"
        for word in phrase
    )


@cache
def _lexicon_list() -> list[str]:
    return sorted(_lexicon_words())


@cache
def _joined() -> dict[str, Words]:
    """For a phrase that is typed as one word: "sweetpotato"."""
    pairs = (phrase for phrase in meanings() if len(phrase) == 2)
    return {
        "".join(pair): pair
        for pair in pairs
        if ("".join(pair),) not in meanings() and not is_english("".join(pair))
    }
