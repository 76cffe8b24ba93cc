"""Finding recipes by the words of their names and ingredients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from palate.food.ingredients import singular
from palate.ranking.catalogue import Catalogue, plain
from palate.ranking.filters import Filter
from palate.scoring.arrays import Flags, Floats


@dataclass(frozen=True, eq=False)
class Matches:
    filter: Filter
    """Passes the recipes that have every word, in their name or their ingredients."""
    scores: Floats
    """1 for each word in the name, 1 for the whole name, and less than 1 for popularity."""
    by_name: Flags


@dataclass(frozen=True, eq=False)
class Search:
    catalogue: Catalogue

    def matches(self, text: str) -> Matches:
        """A word also matches the start of a longer one, so results follow someone's typing."""
        wanted, names = plain(pl.Series([text]))[0], self.catalogue.plain_names
        words, likes = wanted.split(), self.catalogue.like_counts
        passes, hits = np.full(len(names), bool(words)), np.zeros(len(names))
        for word in words:
            in_name = _having(self._names, word)
            passes &= in_name | _having(self._ingredients, word)
            hits += in_name
        scores = hits + names.eq_missing(wanted).to_numpy() + likes / (likes.max() + 1)
        return Matches(Filter(f"search {text}", passes), scores, hits == len(words))

    @cached_property
    def _names(self) -> pl.Series:
        return " " + self.catalogue.plain_names.fill_null("")

    @cached_property
    def _ingredients(self) -> pl.Series:
        recipes = self.catalogue.recipes
        written, named = (recipes[c].list.join(" ") for c in ("ingredients", "ingredient_names"))
        return " " + plain(written.fill_null("") + " " + named)


def _having(texts: pl.Series, word: str) -> Flags:
    edge = " " if word.isascii() else ""  # Chinese and Japanese have no spaces.
    return texts.str.contains_any([edge + word, edge + singular(word)]).to_numpy()
