"""Recipes as TF-IDF vectors of their terms."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from palate.data.places import places
from palate.scoring.arrays import Floats, Ints, Rows


@dataclass(frozen=True, eq=False)
class Content:
    """A sparse (recipes, terms) matrix whose rows have unit length, or are empty."""

    rows: Rows
    weights: Floats
    width: int

    def take(self, recipes: Ints) -> Self:
        entries = self.rows.places(recipes)
        rows = Rows(entries.offsets, self.rows.items[entries.items])
        return type(self)(rows, self.weights[entries.items], self.width)

    def cosines(self, recipe: int) -> Floats:
        """Every recipe's cosine with one of them."""
        span = self.rows.span(recipe)
        dense = np.zeros(self.width, np.float32)
        dense[self.rows.items[span]] = self.weights[span]
        return self.rows.sums(dense.take(self.rows.items) * self.weights)

    def times(self, matrix: Floats) -> Floats:
        """The product with a matrix that has a row for each of the first so many terms."""
        product = np.zeros((len(self.rows), matrix.shape[1]), np.float32)
        for recipe, row in enumerate(product):
            span = self.rows.span(recipe)
            mapped = self.rows.items[span] < len(matrix)
            row += self.weights[span][mapped] @ matrix[self.rows.items[span][mapped]]
        return product


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms that at least two recipes share, the commonest first."""

    terms: pl.Series
    rarities: Floats

    @classmethod
    def of(cls, terms: pl.Series) -> Self:
        """`terms` has a list for each recipe."""
        counts = terms.explode().drop_nulls().value_counts(name="count").filter(pl.col("count") > 1)
        counts = counts.sort("count", terms.name, descending=[True, False])
        rarities = np.log(len(terms) / counts["count"].to_numpy()) + 1
        return cls(counts[terms.name], rarities.astype(np.float32))

    def encode(self, terms: pl.Series) -> Content:
        columns = places(terms.explode(empty_as_null=False, keep_nulls=False), self.terms)
        ends = terms.list.len().fill_null(0).to_numpy().cumsum(dtype=int)
        rows = Rows(np.concatenate([[0], ends]), columns).where(columns >= 0)
        weights = self.rarities[rows.items]
        weights /= np.sqrt(rows.sums(weights**2)).repeat(rows.sizes)
        return Content(rows, weights, len(self.terms))
