"""The amount in an ingredient line, and sums of amounts as a cook would write them."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

from palate.food.words import Words, listed, singular, word_lists

_LISTS = word_lists("amounts.toml")
_WORDS = {name: frozenset(listed(text)) for name, text in _LISTS["words"].items()}
_MEASURES = _LISTS["mass"] | _LISTS["volume"]
_SIZES: dict[str, float] = {unit: size for unit, (size, _) in _MEASURES.items()}
_BASES = dict.fromkeys(_LISTS["mass"], "g") | dict.fromkeys(_LISTS["volume"], "ml")
_SPELLINGS = {
    spelling: unit
    for unit, (_, others) in _MEASURES.items()
    for spelling in (unit, *listed(others))
}
_FORMS = {word: form for form, text in _LISTS["forms"].items() for word in listed(text)}

ON_TAP, FRUIT_PARTS = _WORDS["on_tap"], _WORDS["fruit_parts"]

_LONGEST_LINE = 200  # The amount comes early, so reading no further bounds the work on any line.
_FRACTION = re.compile(r"[¼-¾⅐-⅞]")
_NUMBER = (
    r"(?:\d{1,3}(?:[ -]| and ))?\d{1,2}/[1-9]\d?|[1-9]\d?,\d{3}|\d{1,5}(?:[.,]\d{1,9})?|\.\d{1,3}"
)
_UP_TO = r" ?(?:-|–|to|or) ?"
_QUANTITY = re.compile(
    rf"(?<![\d./])(?:(?:{_NUMBER}){_UP_TO})??({_NUMBER})(?![\d/%]|[.,]\d|{_UP_TO}\d| \d+/)"
)
"""A number or a range, taken whole: not the 1 of "1 1/2", "1.5" or "1%"."""
_DOTTED_THOUSANDS = re.compile(r"(?<![\d.])([1-9])\.(\d{3})(?= ?(?:g|ml)\b)")
_SECOND_PART = re.compile(
    r" ?(?:[a-z]+\.?,? (?:plus|\+)|(?:lbs?|pounds?)\.?(?= \d+ ?o[zu])) (?=\d)"
)
"""Matches the text between the two numbers of "1 cup plus 2 tbsp" or "1 lb 2 oz"."""
_WORD = re.compile(r"[^\W\d_]+")
_SPOONED = 59
"""Under this many ml, a quarter of a cup, even a metric kitchen uses spoons."""
_FINELY_MEASURED = 50
"""Over this many g or ml, amounts are rounded up to a multiple of five."""


@dataclass(frozen=True)
class Amount:
    quantity: float
    unit: str = ""
    """g, ml, a piece such as "clove", or nothing for a plain count."""
    form: str = ""
    """Such as "canned" or "cooked"."""
    metric: bool = False
    """Whether the recipe wrote it in metric units."""

    def times(self, factor: float) -> Self:
        return replace(self, quantity=self.quantity * factor)

    def __str__(self) -> str:
        """Rounded up to what can be measured or bought."""
        unit = self._shown_unit()
        quantity = self.quantity / _SIZES.get(unit, 1)
        if unit in ("kg", "l"):
            figure = f"{_rounded_up(quantity, 20):g}"
        elif unit in _WORDS["metric"] or unit not in _SIZES:
            coarse = unit in _SIZES and quantity > _FINELY_MEASURED
            figure = f"{_rounded_up(quantity, 1 / 5 if coarse else 1):.0f}"
        else:
            figure = _as_fraction(_rounded_up(quantity, 8 if quantity < 0.25 else 4))
        if unit in (*_WORDS["pieces"], "cup") and quantity > 1 and figure != "1":
            unit = re.sub("f$", "ve", unit) + ("es" if unit.endswith(("h", "x")) else "s")
        return " ".join(filter(None, (figure, unit, self.form)))

    def _shown_unit(self) -> str:
        if self.unit == "g":
            ladder = ["kg", "g"] if self.metric else ["lb", "oz"]
        elif self.unit != "ml":
            return self.unit
        elif self.quantity < _SPOONED:
            ladder = ["tbsp", "tsp"]
        else:
            ladder = ["l", "ml"] if self.metric else ["cup"]
        return next((unit for unit in ladder if self.quantity > 0.999 * _SIZES[unit]), ladder[-1])


def amount_of(line: str) -> Amount | None:
    """The first amount in a line. Of a range, it is the upper end.

    >>> str(amount_of("2 (14 ounce) cans tomatoes")), str(amount_of("1½ cups cooked rice"))
    ('1 3/4 lb canned', '1 1/2 cups cooked')
    """
    text = _plain(line[:_LONGEST_LINE])
    found = _QUANTITY.search(text)
    if found is None or not (quantity := _value(found[1])):
        return None
    before, after = text[: found.start()], text[found.end() :]
    words = _words(after.partition(",")[0])
    form = next((_FORMS[word] for word in (*_words(before), *words) if word in _FORMS), "")

    unit = _measure(words)
    if size := _QUANTITY.match(after.lstrip(" (x×")):  # "2 (14 oz) cans" is twice 14 oz.
        unit = _measure(_words(size.string[size.end() :]))
        quantity *= _value(size[1]) if unit else 1
    elif _WORDS["lengths"].intersection(words[:1]):
        return None
    if unit:
        first = Amount(quantity * _SIZES[unit], _BASES[unit], form, unit in _WORDS["metric"])
        return _with_second_part(first, after)
    if before and not before.endswith((" of ", ": ")):  # As in "Chinese 5 spice".
        return None
    piece = _piece(words)
    return Amount(quantity, piece, "" if piece in _FORMS else form)


def totals(amounts: Iterable[Amount]) -> list[Amount]:
    """One sum for each unit and form. It is metric if any of its terms is."""
    alike = defaultdict(list)
    for amount in amounts:
        alike[amount.unit, amount.form].append(amount)
    return [
        Amount(math.fsum(a.quantity for a in terms), unit, form, any(a.metric for a in terms))
        for (unit, form), terms in sorted(alike.items())
    ]


def _with_second_part(first: Amount, after: str) -> Amount:
    joint = _SECOND_PART.match(after)
    second = amount_of(after[joint.end() :]) if joint else None
    # "1 lb 16 oz" gives one weight twice.
    if second and second.unit == first.unit and second.quantity < 0.99 * first.quantity:
        return replace(first, quantity=first.quantity + second.quantity)
    return first


def _plain(line: str) -> str:
    spaced = _FRACTION.sub(r" \g<0>", line)
    text = unicodedata.normalize("NFKC", spaced).replace("\u2044", "/")
    text = text.replace(" T ", " tbsp ").replace(" t ", " tsp ")  # They differ only in case.
    return _DOTTED_THOUSANDS.sub(r"\1\2", " ".join(text.lower().split())).lstrip("-*•▢ ")


def _value(number: str) -> float:
    if "/" in number:
        return float(sum(map(Fraction, re.split(r" and |[ -]", number))))
    thousands = re.fullmatch(r"[1-9]\d?,\d{3}", number)
    return float(number.replace(",", "" if thousands else "."))


def _words(text: str) -> Words:
    words = map(singular, _WORD.findall(text))
    return tuple(word for word in words if word not in _WORDS["sizes"])


def _measure(words: Words) -> str | None:
    return _SPELLINGS.get(" ".join(words[:2])) or _SPELLINGS.get(" ".join(words[:1]))


def _piece(words: Words) -> str:
    """The counting unit, before or after the food: "2 cloves garlic", "2 garlic cloves"."""
    return next((word for word in words[:2] if word in _WORDS["pieces"]), "")


def _rounded_up(quantity: float, parts: float) -> float:
    """Round up to a positive multiple of 1 / `parts`, ignoring a tiny excess from rounding."""
    return max(1, math.ceil(quantity * parts - 0.02)) / parts


def _as_fraction(quantity: float) -> str:
    whole, part = divmod(Fraction(quantity), 1)
    return " ".join(str(term) for term in (whole, part) if term)
