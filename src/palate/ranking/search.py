"""Finding recipes by the words of their names and ingredients."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from palate.food.words import singular
from palate.ranking.eligibility import Filter
from palate.scoring.arrays import Flags, Floats
from palate.trained.catalogue import Catalogue, plain

RECIPES_AT_A_TIME = 20_000


@dataclass(frozen=True, eq=False)
class Matches:
    filter: Filter
    """Passes the recipes that have every word, in their name or their ingredients."""
    scores: Floats
    """1 for each word in the name, 1 for the whole name, and less than 1 for popularity."""
    by_name: Flags


@dataclass(frozen=True, eq=False)
class _Postings:
    """The words of some text about each recipe, and the recipes that each is in."""

    words: pl.Series
    recipes: pl.Series
    count: int

    @classmethod
    def of(cls, recipes: pl.DataFrame, text: pl.Expr) -> Self:
        numbered = recipes.with_row_index("recipe")
        parts = [
            part.select("recipe", word=text.str.split(" ")).explode("word").group_by("word").all()
            for part in numbered.iter_slices(RECIPES_AT_A_TIME)
        ]
        found = pl.concat(parts).drop_nulls().group_by("word").agg(pl.col("recipe").explode())
        return cls(" " + plain(found["word"]), found["recipe"], len(recipes))

    def having(self, word: str) -> Flags:
        edge = " " if word.isascii() else ""  # Chinese and Japanese have no spaces.
        matching = self.words.str.contains_any([edge + word, edge + singular(word)])
        flags = np.zeros(self.count, bool)
        flags[self.recipes.filter(matching).explode().drop_nulls().to_numpy()] = True
        return flags


@dataclass(frozen=True, eq=False)
class TextIndex:
    catalogue: Catalogue

    def matches(self, text: str) -> Matches:
        """A word also matches the start of a longer one, so results follow someone's typing."""
        wanted, names = plain(pl.Series([text]))[0], self.catalogue.plain_names
        words, likes = wanted.split(), self.catalogue.like_counts
        passes, hits = np.full(len(names), bool(words)), np.zeros(len(names))
        for word in words:
            in_name = self._names.having(word)
            passes &= in_name | self._ingredients.having(word)
            hits += in_name
        scores = hits + names.eq_missing(wanted).to_numpy() + likes / (likes.max() + 1)
        return Matches(Filter(f"search {text}", passes), scores, hits == len(words))

    @cached_property
    def _names(self) -> _Postings:
        return _Postings.of(self.catalogue.recipes, pl.col("name"))

    @cached_property
    def _ingredients(self) -> _Postings:
        lines = pl.col("ingredients", "ingredient_names").list.join(" ")
        text = pl.concat_str(lines, separator=" ", ignore_nulls=True)
        return _Postings.of(self.catalogue.recipes, text)
