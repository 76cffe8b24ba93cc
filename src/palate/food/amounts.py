"""Units, amounts, and sums of amounts as a cook would write them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import NamedTuple, Self

from palate.food.words import listed, word_lists

_LISTS = word_lists("amounts.toml")


@cache
def unit_words(name: str) -> frozenset[str]:
    """One list of the `words` of lexicons/amounts.toml."""
    return frozenset(listed(_LISTS["words"][name]))


class Measure(NamedTuple):
    size: float
    base: str
    """The unit of `size`: g or ml."""
    metric: bool


MEASURES = {
    unit: Measure(size, base, unit in unit_words("metric"))
    for kind, base in (("mass", "g"), ("volume", "ml"))
    for unit, (size, _) in _LISTS[kind].items()
}
SPELLINGS = {
    spelling: unit
    for unit, (_, others) in (_LISTS["mass"] | _LISTS["volume"]).items()
    for spelling in (unit, *listed(others))
}
FORMS = {word: form for form, text in _LISTS["forms"].items() for word in listed(text)}

_SIZES = {unit: measure.size for unit, measure in MEASURES.items()}
_SPOONED = 59
"""Under this many ml, a quarter of a cup, even a metric kitchen uses spoons."""
_FINELY_MEASURED = 50
"""Over this many g or ml, amounts are rounded up to a multiple of five."""


@dataclass(frozen=True, slots=True)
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

    def plus(self, other: Self) -> Self:
        return replace(self, quantity=self.quantity + other.quantity)

    def __str__(self) -> str:
        """Rounded up to what can be measured or bought."""
        unit = self._shown_unit()
        quantity = self.quantity / _SIZES.get(unit, 1)
        if unit in ("kg", "l"):
            figure = f"{_rounded_up(quantity, 20):g}"
        elif unit in unit_words("metric") or unit not in _SIZES:
            coarse = unit in _SIZES and quantity > _FINELY_MEASURED
            figure = f"{_rounded_up(quantity, 1 / 5 if coarse else 1):.0f}"
        else:
            figure = _as_fraction(_rounded_up(quantity, 8 if quantity < 0.25 else 4))
        if unit and (unit == "cup" or unit not in _SIZES) and quantity > 1 and figure != "1":
            unit = re.sub("f$", "ve", unit) + ("es" if unit.endswith(("h", "x", "s")) else "s")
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


def totals(amounts: Iterable[Amount]) -> list[Amount]:
    """One sum for each unit and form. It is metric if any of its terms is."""
    alike = defaultdict(list)
    for amount in amounts:
        alike[amount.unit, amount.form].append(amount)
    return [
        Amount(math.fsum(a.quantity for a in terms), unit, form, any(a.metric for a in terms))
        for (unit, form), terms in sorted(alike.items())
    ]


def _rounded_up(quantity: float, parts: float) -> float:
    """Round up to a positive multiple of 1 / `parts`, ignoring a tiny excess from rounding."""
    return max(1, math.ceil(quantity * parts - 0.02)) / parts


def _as_fraction(quantity: float) -> str:
    whole, part = divmod(Fraction(quantity), 1)
    return " ".join(str(term) for term in (whole, part) if term)
