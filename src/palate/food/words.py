"""Tokenising and normalising text, and loading the word lists in lexicons/."""

import html
import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

Words = tuple[str, ...]

NUMBER = "number"
"""The token that `plain_words` puts in place of any number."""

# Letters are defined by exclusion because \w leaves out the vowel signs of Indic scripts and Thai.
_LETTERS = r"[^\x00-`{-¿×\d\s\u2000-\u2bff\u3000-\u3004\ufe00-\ufeff\U0001f000-\U0001faff]+"
_TOKEN = re.compile(rf"{_LETTERS}(?:'{_LETTERS})*|[,;:()\[\]<>&+®]| - |/(?!\d)")
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_PUNCTUATION = str.maketrans("【】「」’–—™、", "()()'--®,", _INVISIBLE)
_ENTITY = re.compile(r"&#?\w{1,8};")
_NON_ASCII = re.compile(r"[^\x00-\x7f]{1,64}")  # Normalising is quadratic in a run of accents.
_ACCENT = re.compile(r"[\u0300-\u036f]")
_PICTURE = re.compile(r"[\U0001f000-\U0001faff]")
_FIGURE = re.compile(r"\d(?:[\d./\u2044 -]*\d)?")
_POSSESSIVE = re.compile(r"'s\b|['®]", re.IGNORECASE)
_MARKS = "\n\r\v\f|^•·▢"
_SEPARATOR = re.compile(rf"[{_MARKS}]| \* |\.(?<=[A-Za-z]{{3}}\.)(?<!Mrs\.)(?= +\w)")
"""Marks that separate items, so that "almonds | milk" is not read as almond milk."""
_LONGEST_PLURAL = 12


def words_of(text: str) -> Words:
    """The words and separators of a text, in lower case, singular and in standard spelling."""
    return tuple(map(_standard_form, _TOKEN.findall(text.lower())))


def plain_words(text: str) -> Words:
    """Like `words_of`, without accents or possessives, and with `NUMBER` for each number.

    >>> plain_words("1 1/2 cups Goat's crème fraîche")
    ('number', 'cup', 'goat', 'creme', 'fraiche')
    """
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace("&", " and ")
    if not text.isascii():
        text = text.replace("â„¢", " ")  # Mojibake for ™, which ftfy misses after a letter.
        text = _NON_ASCII.sub(_unaccented, text)
    if "'" in text or "®" in text:
        text = _POSSESSIVE.sub(" ", text)
    text = _SEPARATOR.sub(";", text.strip(f"{_MARKS}* "))
    return words_of(_FIGURE.sub(f" {NUMBER} ", text).replace("%", " percent "))


def with_plain_marks(text: str) -> str:
    """The text with typographic and East Asian punctuation in its usual Western form."""
    return unicodedata.normalize("NFKC", text.translate(_PUNCTUATION))


def singular(word: str) -> str:
    """The singular of a lower-case word, by the rules of English."""
    if len(word) <= 3 or not word.endswith("s"):
        return word
    plurals: dict[str, str] = word_lists()["plurals"]
    endings = (word[-length:] for length in range(_LONGEST_PLURAL, 0, -1))
    ending = next(ending for ending in endings if ending in plurals)
    return word.removesuffix(ending) + plurals[ending]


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


def _unaccented(run: re.Match[str]) -> str:
    text = _ACCENT.sub("", unicodedata.normalize("NFKD", with_plain_marks(run[0])))
    return _PICTURE.sub(" emoji ", text)  # An emoji may be a food, so keep a token for it.


@lru_cache(maxsize=1 << 15)
def _standard_form(token: str) -> str:
    word = singular(token)
    spellings: dict[str, str] = word_lists()["spellings"]
    return spellings.get(word, word)
