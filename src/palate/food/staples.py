"""The protein and the starch that a dish is built on."""

from functools import cache, lru_cache

from palate.food.phrases import Phrases
from palate.food.words import listed, word_lists, words_of

_LISTS = word_lists("staples.toml")

PROTEINS: tuple[str, ...] = tuple(_LISTS["proteins"])
STARCHES: tuple[str, ...] = tuple(_LISTS["starches"])
"""Both are in priority order: if a dish has several, the first listed is its main one."""
SEASONING = "seasoning"
PLAIN = frozenset(listed(_LISTS["words"]["plain"]))
"""A dish with only these and a starch is plain noodles or dough, and not a meal."""


@lru_cache(maxsize=1 << 15)
def staple_of(ingredient: str) -> str | None:
    """One of `PROTEINS` or `STARCHES`, or `SEASONING`, for an ingredient's name.

    >>> staple_of("chicken thigh"), staple_of("chicken broth"), staple_of("green bean")
    ('chicken', 'seasoning', None)
    """
    found = [kind for _, kind in _phrases().scan(words_of(ingredient)) if kind]
    return found[-1] if found and found[-1] != "neither" else None


@cache
def _phrases() -> Phrases[str]:
    kinds = _LISTS["proteins"] | _LISTS["starches"] | _LISTS["others"]
    return Phrases({words_of(name): kind for kind, text in kinds.items() for name in listed(text)})
