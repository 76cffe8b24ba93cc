"""Finding a food by its words, for the foods and phrases that the lexicon does not trace."""

import unicodedata
from collections import defaultdict
from functools import cache

import polars as pl

from palate.food.words import NUMBER, Words, written_forms

_NO_LETTER = r"[^\p{L}\n]"


def has_phrase(text: pl.Expr, words: Words) -> pl.Expr:
    """Whether the text has these `plain_words` in a row, in any case, number or spelling."""
    # Languages that are written in other alphabets may have no spaces, or many endings.
    edge = (r"(?:^|\P{L})", r"(?:\P{L}|$)") if "".join(words).isascii() else ("", "")
    phrase = f"{_NO_LETTER}*(?:s{_NO_LETTER}+)?".join(map(_pattern, words))
    return text.str.contains(f"(?i){edge[0]}{phrase}{edge[1]}").fill_null(False)


def has_line_with(lines: pl.Expr, words: Words) -> pl.Expr:
    """Whether one line has all the words, in any order: "cherries, sour or sweet"."""
    has_all = pl.all_horizontal(has_phrase(pl.element(), (word,)) for word in words)
    return lines.list.eval(has_all).list.any().fill_null(False)


def _pattern(word: str) -> str:
    if word == NUMBER:
        return r"\d+"
    if word == "and":
        return "(?:and|&)"
    forms = (unicodedata.normalize("NFC", form) for form in sorted(written_forms(word)))
    return f"(?:{'|'.join(''.join(map(_letter, form)) for form in forms)})"


def _letter(letter: str) -> str:
    accented = _accented().get(letter)
    return f"[{letter}{accented}]" if accented else pl.escape_regex(letter)


@cache
def _accented() -> dict[str, str]:
    """For each plain Latin, Greek or Cyrillic letter, its forms with accents."""
    forms: dict[str, str] = defaultdict(str)
    for letter in map(chr, (*range(0xC0, 0x500), *range(0x1E00, 0x1F00))):
        if letter.islower() and (plain := unicodedata.normalize("NFD", letter)[0]) != letter:
            forms[plain] += letter
    return forms
