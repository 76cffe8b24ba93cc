"""Longest-match search for known phrases in a sequence of words."""

from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

from palate.food.words import Words

Meaning = TypeVar("Meaning")


class Phrases(Generic[Meaning]):
    """A trie of words, in which a phrase leads to its meaning."""

    __slots__ = ("_longer", "_meaning")

    def __init__(self, meanings: Mapping[Words, Meaning] | None = None) -> None:
        self._meaning: Meaning | None = None
        self._longer: dict[str, Phrases[Meaning]] = {}
        for phrase, meaning in (meanings or {}).items():
            node = self
            for word in phrase:
                if word not in node._longer:
                    node._longer[word] = Phrases()
                node = node._longer[word]
            node._meaning = meaning

    def scan(self, words: Words) -> Iterator[tuple[int, Meaning | None]]:
        """From left to right, where each longest phrase starts and what it means.

        A word outside any known phrase is yielded with the meaning None.
        """
        first, count, resume = self._longer.get, len(words), 0
        for start, word in enumerate(words):
            if start < resume:
                continue
            node, meaning, end = first(word), None, start + 1
            while node is not None:
                if node._meaning is not None:
                    meaning, resume = node._meaning, end
                node = node._longer.get(words[end]) if node._longer and end < count else None
                end += 1
            yield start, meaning
