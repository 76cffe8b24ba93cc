"""Traits: the few terms that say what kind of dish a recipe is, and weighted sets of them.

They are the catalogue's TF-IDF terms, less nutrient levels, filler words and pantry staples.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from palate.food.words import listed, word_lists
from palate.scoring.arrays import (
    Csr,
    Flags,
    Floats,
    Ints,
    best_first,
    distinct,
    pair_keys,
    ranks_in_groups,
    split_keys,
)
from palate.trained.catalogue import Catalogue

MOST_TRAITS = 16
RELATION_WEIGHTS = {
    "word": 1.4,
    "dish": 0.8,
    "family": 0.6,
    "served as": 1.0,
    "cuisine": 1.2,
    "method": 0.8,
    "ingredient": 0.6,
    "tag": 0.6,
    "taste": 0.6,
}
"""A trait's weight is this times a power of its IDF. Other relations give no trait."""
WEAK_WEIGHT = 0.4
IDF_POWER = 1.6
RAREST = 0.0005
"""A term's IDF stops growing below this share of the recipes, so that one odd word is not all."""
CELLS_AT_A_TIME = 1 << 20


@dataclass(frozen=True, eq=False)
class Traits:
    """Each recipe's traits, the heaviest first, as a vector of unit length."""

    terms: Ints
    """(recipes, MOST_TRAITS) rows of `vocabulary`. Its last row pads, with a weight of 0."""
    weights: Floats
    vocabulary: pl.DataFrame
    """The `relation` and the `name` of each term, and whether it is a `weak` word."""

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        parts = catalogue.tfidf.terms.str.splitn(":", 2).struct.rename_fields(["relation", "name"])
        is_weak = pl.col("name").is_in(listed(word_lists("traits.toml")["weak"]))
        vocabulary = parts.struct.unnest().with_columns(
            weak=is_weak & (pl.col("relation") == "word")
        )
        weight = pl.col("relation").replace_strict(RELATION_WEIGHTS, default=0.0)
        weight *= pl.when("weak").then(WEAK_WEIGHT).otherwise(1)
        by_relation = vocabulary.select(weight * ~_is_generic(catalogue)).to_series().to_numpy()
        idf = np.minimum(catalogue.tfidf.idf, 1 - np.log(RAREST))
        of_terms = (by_relation * idf**IDF_POWER).astype(np.float32)

        rows = catalogue.content.rows
        rows = rows.where(of_terms[rows.items] > 0)
        heaviest = np.argsort(-of_terms, kind="stable")
        owners, ranks = split_keys(np.sort(pair_keys(rows.owners, heaviest.argsort()[rows.items])))
        places = np.arange(len(owners)) - rows.offsets[owners]
        kept = places < MOST_TRAITS
        terms = np.full((len(rows), MOST_TRAITS), len(of_terms), np.int32)
        terms[owners[kept], places[kept]] = heaviest[ranks[kept]]
        weights = np.append(of_terms, np.float32(0))[terms]
        weights /= np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-9)
        return cls(terms, weights, pl.concat([vocabulary, vocabulary.clear(1)]))

    @cached_property
    def width(self) -> int:
        return len(self.vocabulary)

    @cached_property
    def described(self) -> Flags:
        """Whether each recipe has any trait."""
        return self.weights[:, 0] > 0

    def are(self, *relations: str) -> Flags:
        """Which terms have one of these relations."""
        return self.vocabulary["relation"].is_in(relations).fill_null(False).to_numpy()

    def entries(self, recipes: Ints) -> tuple[Ints, Ints, Floats]:
        """For each trait of these recipes: its index in `recipes`, its term and its weight."""
        weights = self.weights.take(recipes, axis=0).ravel()
        cells = (weights > 0).nonzero()[0]
        return cells // MOST_TRAITS, self.terms.take(recipes, axis=0).take(cells), weights[cells]

    def postings(self, recipes: Ints) -> Csr:
        """For each term, those of `recipes` that have it, in the order given."""
        places, terms, _ = self.entries(recipes)
        terms, places = split_keys(np.sort(pair_keys(terms, places)))
        return Csr(terms.searchsorted(np.arange(self.width + 1)), recipes[places])

    def cosines(self, recipes: Ints, others: Ints) -> Floats:
        """(recipes, others). It makes a dense vector for each of `recipes`, so give few."""
        own = self.terms[recipes]
        columns = np.zeros(self.width, int)  # Column 0 is for the terms that none of them has.
        columns[own] = np.arange(1, own.size + 1).reshape(own.shape)
        dense = np.zeros((own.size + 1, len(recipes)), np.float32)
        dense[columns[own], np.arange(len(recipes))[:, None]] = self.weights[recipes]
        cosines: Floats = (self.weights[others, None] @ dense[columns[self.terms[others]]])[:, 0].T
        return cosines


def _is_generic(catalogue: Catalogue) -> pl.Expr:
    """True for filler, for staples, and for words that mostly name an owner, as in "Ann's Pie"."""
    lists, name = word_lists("traits.toml"), pl.col("name")
    titles = catalogue.recipes["name"].str.to_lowercase()
    owners = titles.str.extract(r"(\w+)['’]s\b").drop_nulls().value_counts(name="count")
    times = name.replace_strict(owners["name"], owners["count"], default=0)
    recipes_with = pl.Series(len(catalogue) / np.exp(catalogue.tfidf.idf - 1))
    is_filler = name.is_in(listed(lists["filler"])) | (2 * times > recipes_with)
    is_staple = name.is_in(listed(lists["pantry"]))
    relation = pl.col("relation")
    return ((relation == "word") & is_filler) | ((relation == "ingredient") & is_staple)


@dataclass(frozen=True, eq=False)
class Profiles:
    """Sparse vectors over traits, such as one for each interest. Entries are sorted by row."""

    rows: Ints
    terms: Ints
    weights: Floats

    @classmethod
    def summed(cls, rows: Ints, terms: Ints, weights: Floats) -> Self:
        """The entries with the same row and term are added up."""
        keys, entries = distinct(pair_keys(rows, terms))
        return cls(*split_keys(keys), np.bincount(entries, weights).astype(np.float32))

    def normalised(self) -> Self:
        norms = np.sqrt(np.bincount(self.rows, self.weights**2)).astype(np.float32)
        return type(self)(self.rows, self.terms, self.weights / norms[self.rows])

    def plus(self, other: Self, rows: int) -> Self:
        """This one's `rows` rows, and then the other's."""
        return type(self)(
            np.concatenate([self.rows, other.rows + rows]),
            np.concatenate([self.terms, other.terms]),
            np.concatenate([self.weights, other.weights]),
        )

    def heaviest(self, count: int) -> tuple[Ints, Ints]:
        """The rows and terms of each row's `count` heaviest positive entries."""
        order = best_first(self.rows, self.weights)
        kept = order[(ranks_in_groups(self.rows) < count) & (self.weights[order] > 0)]
        return self.rows[kept], self.terms[kept]

    def dot(self, traits: Traits, rows: Ints, recipes: Ints) -> Floats:
        """The product of each of the sorted `rows` with its recipe's traits."""
        products, width = np.zeros(len(rows), np.float32), traits.width
        count, step = int(rows[-1]) + 1 if len(rows) else 0, max(1, CELLS_AT_A_TIME // width)
        for first in range(0, count, step):
            last = min(first + step, count)
            own = slice(*self.rows.searchsorted((first, last)))
            asked = slice(*rows.searchsorted((first, last)))
            dense = np.zeros((last - first) * width, np.float32)
            dense[(self.rows[own] - first) * width + self.terms[own]] = self.weights[own]
            cells = traits.terms.take(recipes[asked], 0) + ((rows[asked] - first) * width)[:, None]
            products[asked] = np.vecdot(dense.take(cells), traits.weights.take(recipes[asked], 0))
        return products
