"""Tokenising and normalising text, and loading the word lists in lexicons/."""

import html
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

Words = tuple[str, ...]

NUMBER = "number"
"""The token that `plain_words` puts in place of any number."""

# Letters are defined by exclusion because \w leaves out the vowel signs of Indic scripts and Thai.
_LETTERS = r"[^\x00-@\[-`{-¿×\d\s\u2000-\u2bff\u3000-\u3004\ufe00-\ufeff\U0001f000-\U0001faff]+"
_NAME_WORD = re.compile(rf"{_LETTERS}(?:'{_LETTERS})*|[&®%]")
FIGURE = r"(?:\d+(?:[ -]| and | & ))?\d+ ?/ ?\d\d?(?!\d)|\d+(?:[.,]\d+)*|(?<![A-Za-z])\.\d+"
"""One number: "1 1/2", "1,200" or ".5"."""
_MARKS = "\n\r\v\f|^•·▢"
_SEPARATOR = rf"[{_MARKS}]| \* |\.(?<=[A-Za-z]{{3}}\.)(?<!Mrs\.)(?= +\w)"
"""Marks that separate items, so that "almonds | milk" is not read as almond milk."""
_TOKEN = re.compile(
    rf"""({_LETTERS}(?:'[sS]\b)?|(?:{FIGURE})(?: ?- ?(?:{FIGURE}))?|[,;:()\[\]<>{{}}&+%×/]| - """
    rf"""|(?<=\d)"|{_SEPARATOR})"""
)
_SIGNS = {"&": "and", "%": "percent", "×": "x", '"': "inch", "{": "(", "}": ")"}
_SIGNS |= dict.fromkeys((*_MARKS, " * ", "."), ";")
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_PUNCTUATION = str.maketrans(
    "【】「」’\u2018″”“–—\u2011™、\u2044\u2215", '()()\'\'"""---®,//', _INVISIBLE
)
_ENTITY = re.compile(r"&#?\w{1,8};")
_NON_ASCII = re.compile(r"[^\x00-\x7f]{1,64}")  # Normalising is quadratic in a run of accents.
_ACCENT = re.compile(r"[\u0300-\u036f]")
_PICTURE = re.compile(r"[\U0001f000-\U0001faff]")
_FRACTION = re.compile(r"[¼-¾⅐-⅞]")
_LONGEST_PLURAL = 12
_LONGEST_WORD = 64
_ENDINGS = ("ed", "ing", "y", "ish", "less", "ly", "er", "est", "ness", "ful", "able")


class Tokens(NamedTuple):
    """A text, cut into its words, numbers and separators."""

    parts: list[str]
    """As written. Token i is at 2i + 1, between the spaces or marks on either side of it."""
    words: Words
    """Each token in lower case, singular and standard spelling, without accents or possessives."""

    def written(self, start: int, end: int) -> str:
        """The text from one token up to another."""
        return "".join(self.parts[2 * start + 1 : 2 * end])

    def joined(self, tokens: Sequence[int]) -> str:
        """Some of the tokens, with a space wherever others are left out."""
        if not tokens or tokens[-1] - tokens[0] == len(tokens) - 1:
            return self.written(tokens[0], tokens[-1] + 1) if tokens else ""
        text, previous = "", -2
        for at in tokens:
            gap = self.parts[2 * at] if at == previous + 1 else " " * (self.words[at] != ",")
            text, previous = text + gap + self.parts[2 * at + 1], at
        return text.strip()

    def is_plural(self, at: int) -> bool:
        written = self.parts[2 * at + 1]
        return written[-1] in "sS" and "'" not in written and self.words[at][-1] != "s"


def tokens_of(text: str) -> Tokens:
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = text.replace("â„¢", " ")  # Mojibake for ™, which ftfy misses after a letter.
        text = _NON_ASCII.sub(lambda run: _normalised(run[0]), text).replace("  ", " ")
    parts = _TOKEN.split(text.strip(f"{_MARKS}* "))
    return Tokens(parts, tuple(map(_plain_word, parts[1::2])))


def plain_words(text: str) -> Words:
    """The words of `tokens_of`, in which `NUMBER` stands for each number or range.

    >>> plain_words("1 1/2 cups Goat's crème fraîche")
    ('number', 'cup', 'goat', 'creme', 'fraiche')
    """
    return tokens_of(text).words


def words_of(name: str) -> Words:
    """The words of a food's name in their standard form, but with accents, so fit to be shown."""
    return tuple(map(_standard_form, _NAME_WORD.findall(name.lower())))


def with_plain_marks(text: str) -> str:
    """The text with typographic and East Asian punctuation in its usual Western form."""
    return unicodedata.normalize("NFKC", text.translate(_PUNCTUATION)).replace("\u2044", "/")


def singular(word: str) -> str:
    """The singular of a lower-case word, by the rules of English."""
    if len(word) <= 3 or not word.endswith("s"):
        return word
    plurals: dict[str, str] = word_lists()["plurals"]
    endings = (word[-length:] for length in range(_LONGEST_PLURAL, 0, -1))
    ending = next(ending for ending in endings if ending in plurals)
    return word.removesuffix(ending) + plurals[ending]


def stems(word: str) -> Iterator[str]:
    """The word, and all that an ending may have made it from: "nut" for "nutty"."""
    yield word
    for ending in _ENDINGS:
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 2:
            yield from (stem, f"{stem}e")
            if stem[-1] == stem[-2]:
                yield stem[:-1]
            elif stem[-1] == "i":
                yield f"{stem[:-1]}y"


def written_forms(word: str) -> set[str]:
    """The spellings and plurals that a word of `words_of` may have had: "chillies" for "chili"."""
    lists = word_lists()
    stems = {word, *(other for other, usual in lists["spellings"].items() if usual == word)}
    plurals = (
        stem.removesuffix(one) + many
        for stem in stems
        for many, one in lists["plurals"].items()
        if stem.endswith(one)
    )
    return stems.union(plurals, (f"{stem}es" for stem in stems))


def listed(text: str) -> list[str]:
    """The phrases of a word list, which "|" or a new line separates."""
    return [phrase for part in text.replace("\n", "|").split("|") if (phrase := part.strip())]


def lexicon_text(name: str) -> str:
    """The content of a file under lexicons/."""
    return (files("palate.food") / "lexicons" / name).read_text(encoding="utf-8")


@cache
def word_lists(name: str = "ingredient_words.toml") -> dict[str, Any]:
    """A TOML file under lexicons/."""
    return tomllib.loads(lexicon_text(name))


@lru_cache(maxsize=1 << 10)
def _normalised(run: str) -> str:
    text = with_plain_marks(_FRACTION.sub(r" \g<0>", run))  # Or 1½ would become 11/2.
    return _PICTURE.sub(" emoji ", text)  # An emoji may be a food, so keep a token for it.


@lru_cache(maxsize=1 << 16)
def _plain_word(token: str) -> str:
    if token[-1].isdigit():
        return NUMBER
    word = token.lower().removesuffix("'s")
    if not word.isascii():
        word = _ACCENT.sub("", unicodedata.normalize("NFKD", word[:_LONGEST_WORD])) or word
    return _SIGNS.get(word) or _standard_form(word)


@lru_cache(maxsize=1 << 15)
def _standard_form(token: str) -> str:
    word = singular(token)
    spellings: dict[str, str] = word_lists()["spellings"]
    return spellings.get(word, word)
