"""What a catalogue's owner says that words and lines mean, where palate cannot read them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from palate.food.ingredients import LONGEST_LINE, Ingredient, parse_ingredient
from palate.food.phrases import Phrases
from palate.food.screening.lines import Reading
from palate.food.words import plain_words, tokens_of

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

        A food that the line names outright may still be in it, whatever an entry says.
        """
        own, explained = parse_ingredient(line), self.explained(line)
        if explained is line or len(line) > LONGEST_LINE:
            return own
        meant = parse_ingredient(explained)
        reading = Reading() if explained == _STAND_INS["nothing"] else meant.reading
        possible = (reading.possible_foods | own.reading.foods) - reading.foods
        return replace(own, unread=meant.unread, reading=replace(reading, possible_foods=possible))

    def explained(self, text: str) -> str:
        """The text with each entry replaced by its meaning, or the same object if it has none."""
        if not self.meanings:
            return text
        parts, words = tokens_of(text)
        found = [(at, entry) for at, entry in self._phrases.scan(words) if entry]
        for at, (length, meaning) in reversed(found):
            parts[2 * at + 1 : 2 * (at + length)] = [f" {meaning} "]
        return "".join(parts).strip(" .*") if found else text

    @cached_property
    def _phrases(self) -> Phrases[tuple[int, str]]:
        entries = ((plain_words(text), means) for text, means in self.meanings.items())
        return Phrases({words: (len(words), in_words(means)) for words, means in entries})


NO_GLOSSARY = Glossary()


def in_words(meaning: str) -> str:
    return _STAND_INS.get(meaning.lower(), meaning)


def is_understood(meaning: str) -> bool:
    parsed = parse_ingredient(meaning)
    return meaning.lower() in _STAND_INS or (parsed.recognised and parsed.kind != "heading")
