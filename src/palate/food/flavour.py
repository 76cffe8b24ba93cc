"""Whether a recipe is sweet, savoury or a meal, by its ingredients and nutrients."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple, Self

from palate.food.hierarchy import hierarchy, kinds
from palate.food.phrases import Phrases
from palate.food.words import listed, plain_words, word_lists

SUGARY, UNSUGARED = 0.25, 0.12
"""Sugar's share of the energy. Most desserts are above the first, and few below the second."""
MEATY = 0.18
"""Most mains have more of their energy than this from protein, and very few desserts."""
_KINDS = {
    **dict.fromkeys(("meat", "fish", "crustacean", "mollusc"), "meat"),
    **dict.fromkeys(("vegetable", "legume", "cheese", "herb", "spice mixture"), "savoury"),
    **dict.fromkeys(("fruit", "sweet course", "candy", "chocolate"), "sweet"),
}


class Panel(NamedTuple):
    calories: float | None = None
    protein_g: float | None = None
    sugar_g: float | None = None

    def share(self, grams: float | None) -> float | None:
        """Of the energy, for protein or sugar."""
        return 4 * grams / self.calories if self.calories and grams is not None else None


NO_PANEL = Panel()


@dataclass(frozen=True, slots=True)
class Flavour:
    counts: Counter[str | None]
    """Of the ingredients, by the `ingredients` lists of lexicons/courses.toml."""
    protein: float | None
    sugar: float | None

    @classmethod
    def of(cls, ingredients: Sequence[str], panel: Panel) -> Self:
        counts = Counter(map(flavour_of, ingredients))
        if counts["savoury"] >= counts["sweet"]:
            counts["meat"] += counts["protein"]
        return cls(counts, panel.share(panel.protein_g), panel.share(panel.sugar_g))

    @property
    def has_protein(self) -> bool:
        return self.counts["meat"] > 0

    @property
    def has_pasta(self) -> bool:
        return self.counts["pasta"] > 0

    @property
    def is_sweet(self) -> bool:
        return self.counts["sweet"] > 2 * self._savoury and not self.is_meal

    @property
    def leans_savoury(self) -> bool:
        return self._savoury > self.counts["sweet"]

    @property
    def is_dessert(self) -> bool:
        """Sweet beyond doubt."""
        sweet = self.counts["sweet"]
        if self.has_protein or (self.protein or 0) >= MEATY:
            return False
        if self.sugar is not None:
            return sweet > self._savoury and self.sugar >= SUGARY
        return sweet > 3 * self._savoury and sweet > 1

    @property
    def is_savoury(self) -> bool:
        """Savoury beyond doubt."""
        if self.sugar is not None:
            return self.leans_savoury and self._savoury > 1 and self.sugar < UNSUGARED
        return self._savoury > 1 + 2 * self.counts["sweet"]

    @property
    def is_meal(self) -> bool:
        """Whether it is built on meat, fish or the like."""
        return self.has_protein and (
            self.leans_savoury if self.protein is None else self.protein >= MEATY
        )

    @property
    def is_hearty(self) -> bool:
        return self.has_pasta or self.counts["savoury"] > 4

    @property
    def course(self) -> str | None:
        """For a recipe whose title names no dish."""
        counts = self.counts
        sweet, savoury = counts["sweet"], counts["savoury"]
        if self.has_protein or (self.has_pasta and savoury >= sweet):
            return "main"
        poured = counts["alcohol"] + counts["mixer"]
        if not counts["flour"] and poured > savoury and 2 * poured >= sweet:
            return "drink"
        if counts["flour"] and counts["leaven"] and sweet <= 1:
            return "bread"
        if sweet > savoury:
            return "dessert"
        if savoury:
            return "side"
        return "bread" if counts["flour"] else None

    @property
    def _savoury(self) -> int:
        return self.counts["savoury"] + self.counts["pasta"] + 2 * self.counts["meat"]


@lru_cache(maxsize=1 << 15)
def flavour_of(name: str) -> str | None:
    """What an ingredient says of its recipe, such as "meat", "savoury" or "sweet"."""
    words = plain_words(name)
    if found := [kind for _, kind in _phrases().scan(words) if kind]:
        return found[-1]
    endings = (" ".join(words[start:]) for start in range(len(words)))
    food = next(filter(None, map(hierarchy().names.get, endings)), None)
    return next((kind for of, kind in _KINDS.items() if food and of in kinds(food)), None)


@cache
def _phrases() -> Phrases[str]:
    lists = word_lists("courses.toml")["ingredients"].items()
    return Phrases({plain_words(name): kind for kind, text in lists for name in listed(text)})
