"""Recipes as TF-IDF vectors of their terms."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from palate.data.ids import indices_of
from palate.scoring.arrays import Csr, Floats, Ints


@dataclass(frozen=True, eq=False)
class Content:
    """A sparse (recipes, terms) matrix whose rows have unit length, or are empty."""

    rows: Csr
    weights: Floats
    width: int

    def take(self, recipes: Ints) -> Self:
        entries = self.rows.positions(recipes)
        rows = Csr(entries.offsets, self.rows.items[entries.items])
        return type(self)(rows, self.weights[entries.items], self.width)

    def cosines(self, recipe: int) -> Floats:
        """Every recipe's cosine with one of them."""
        span = self.rows.span(recipe)
        dense = np.zeros(self.width, np.float32)
        dense[self.rows.items[span]] = self.weights[span]
        return self.rows.sums(dense.take(self.rows.items) * self.weights)

    def times(self, matrix: Floats) -> Floats:
        """The product with a matrix that has rows for the commonest terms. The rest count as 0."""
        product = np.zeros((len(self.rows), matrix.shape[1]), np.float32)
        for recipe, row in enumerate(product):
            span = self.rows.span(recipe)
            mapped = self.rows.items[span] < len(matrix)
            row += self.weights[span][mapped] @ matrix[self.rows.items[span][mapped]]
        return product


@dataclass(frozen=True, eq=False)
class Tfidf:
    """A fitted TF-IDF. Its terms are those that two or more recipes have, the commonest first."""

    terms: pl.Series
    idf: Floats

    @classmethod
    def of(cls, terms: pl.Series) -> Self:
        """`terms` has a list for each recipe."""
        counts = terms.explode().drop_nulls().value_counts(name="count").filter(pl.col("count") > 1)
        counts = counts.sort("count", terms.name, descending=[True, False])
        idf = np.log(len(terms) / counts["count"].to_numpy()) + 1
        return cls(counts[terms.name], idf.astype(np.float32))

    def encode(self, terms: pl.Series) -> Content:
        columns = indices_of(terms.explode(empty_as_null=False, keep_nulls=False), self.terms)
        ends = terms.list.len().fill_null(0).to_numpy().cumsum(dtype=int)
        rows = Csr(np.concatenate([[0], ends]), columns).where(columns >= 0)
        weights = self.idf[rows.items]
        weights /= np.sqrt(rows.sums(weights**2)).repeat(rows.sizes)
        return Content(rows, weights, len(self.terms))
