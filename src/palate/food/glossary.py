"""What a catalogue's owner says that words and lines mean, where palate cannot read them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from palate.food.ingredients import LONGEST_LINE, Ingredient, parse_ingredient
from palate.food.phrases import Phrases
from palate.food.screening.lines import Reading
from palate.food.words import NUMBER, Tokens, Words, tokens_of

_STAND_INS = {"nothing": "brand", "equipment": "bowl"}
"""The two meanings that are no food, each with a word that the lexicon reads so."""


@dataclass(frozen=True, eq=False)
class Glossary:
    meanings: Mapping[str, str] = field(default_factory=dict)
    """From a word, a phrase or a whole line to foods that palate knows, or to a stand-in's key."""

    def plus(self, other: Self) -> Self:
        """With the other's entries, which win."""
        return type(self)({**self.meanings, **other.meanings}) if other.meanings else self

    def parse(self, line: str) -> Ingredient:
        """The line, with the `reading` and `unread` that it has once its words are explained.

        It may still have all that it has without the glossary, and all that each meaning has.
        """
        own, explained = parse_ingredient(line), self.explained(line)
        if explained is line or len(line) > LONGEST_LINE:
            return own
        meant = parse_ingredient(explained)
        reading = Reading() if explained == _STAND_INS["nothing"] else meant.reading
        possible = self.foods_in(line).union(
            reading.possible_foods, own.reading.foods, own.reading.possible_foods
        )
        reading = replace(reading, possible_foods=possible - reading.foods)
        return replace(own, unread=meant.unread, reading=reading)

    def explained(self, text: str) -> str:
        """The text with each entry replaced by its meaning, or the same object if it has none."""
        if not self.meanings:
            return text
        tokens = tokens_of(text)
        found, parts = list(self._entries_in(tokens)), tokens.parts
        for start, end, meaning in reversed(found):
            parts[2 * start + 1 : 2 * end] = [f" {meaning} "]
        return "".join(parts).strip(" .*") if found else text

    def foods_in(self, text: str) -> frozenset[str]:
        """What the meanings of its entries have, each read alone so that nothing cancels it."""
        if not self.meanings:
            return frozenset()
        meanings = (meaning for *_, meaning in self._entries_in(tokens_of(text)))
        return frozenset[str]().union(*(parse_ingredient(each).reading.foods for each in meanings))

    def _entries_in(self, tokens: Tokens) -> Iterator[tuple[int, int, str]]:
        for start, entry in self._phrases.scan(tokens.words):
            length, meanings = entry or (0, {})
            if meaning := meanings.get(_numbers(tokens, start, start + length)):
                yield start, start + length, meaning

    @cached_property
    def _phrases(self) -> Phrases[tuple[int, dict[Words, str]]]:
        """From an entry's words to their count, and to the meaning for each set of numbers."""
        entries: dict[Words, dict[Words, str]] = {}
        for text, means in self.meanings.items():
            words, numbers = key_of(text)
            entries.setdefault(words, {})[numbers] = in_words(means)
        return Phrases({words: (len(words), meanings) for words, meanings in entries.items()})


NO_GLOSSARY = Glossary()


def key_of(text: str) -> tuple[Words, Words]:
    """What tells one entry from another: its plain words, and its numbers."""
    tokens = tokens_of(text)
    return tokens.words, _numbers(tokens, 0, len(tokens.words))


def _numbers(tokens: Tokens, start: int, end: int) -> Words:
    """The 5 of "Sauce No. 5". A number at the start is an amount, and may be any."""
    numbers = (at for at in range(start + 1, end) if tokens.words[at] == NUMBER)
    return tuple(tokens.written(at, at + 1) for at in numbers)


def in_words(meaning: str) -> str:
    return _STAND_INS.get(meaning.lower(), meaning)


def is_understood(meaning: str) -> bool:
    parsed = parse_ingredient(meaning)
    return meaning.lower() in _STAND_INS or (parsed.recognised and parsed.kind != "heading")
