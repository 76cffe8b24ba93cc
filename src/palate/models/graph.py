"""A data set as arrays: all that a model may see."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from palate.scoring.arrays import LIKE_WEIGHT, Flags, Floats, Ints

FOUR_STAR_WEIGHT = 0.75
"""Five stars, and a like with no stars, weigh 1."""


def worth_in_likes(weights: Floats) -> Floats:
    """1 for the edge of a like, and its own weight for a weaker one."""
    return np.where(weights >= LIKE_WEIGHT, 1, weights)


@dataclass(frozen=True, eq=False)
class Graph:
    """Users, recipes and entities, each numbered from zero."""

    shape: tuple[int, int]
    """How many users and recipes."""
    relations: Mapping[str, sparse.csr_array]
    """For each relation in the data, a (recipes, entities) matrix of ones."""
    content: sparse.csr_array
    """(recipes, terms) TF-IDF, with the commonest terms first."""
    nutrients: Floats
    """(recipes, nutrients) amounts, with NaN for unknown."""

    # One entry for each interaction:
    users: Ints
    recipes: Ints
    weights: Floats
    """How much of a like it is, from 0 to 1."""
    ages: Floats
    """The share of the interactions that came later; NaN without a date."""
    held_out: Flags
    """Whether it is a validation row."""

    @cached_property
    def likes(self) -> sparse.csr_array:
        """(users, recipes) edge weights."""
        return self.matrix(self.weights)

    @cached_property
    def like_counts(self) -> Ints:
        """How many users like each recipe. Weaker events count as that part of a like."""
        worth = worth_in_likes(self.likes.data)
        return np.bincount(self.likes.indices, worth, self.shape[1]).round().astype(np.int64)

    def has_entity(self) -> sparse.csr_array:
        """(recipes, the entities of all relations)."""
        return sparse.hstack(list(self.relations.values()), format="csr")

    def freshness(self, half_life: float) -> Floats:
        """For each interaction, 1 if it is the latest, halving with age. Undated is oldest."""
        ages = np.nan_to_num(self.ages, nan=1)
        freshness: Floats = 0.5 ** ((ages - ages.min(initial=1)) / half_life)
        return freshness

    def covariance(self, recipe_vectors: Floats) -> Floats:
        """The covariance of vectors over the recipes, counting each by its likes."""
        shares = (self.like_counts + 1) / (self.like_counts + 1).sum()
        deviations = recipe_vectors - (shares @ recipe_vectors).astype(np.float32)
        deviations *= np.sqrt(shares)[:, None]
        covariance: Floats = deviations.T @ deviations
        return covariance

    def matrix(self, values: Floats | Flags) -> sparse.csr_array:
        """A value for each interaction as a (users, recipes) matrix, without the zeros."""
        kept = values != 0
        cells = (self.users[kept], self.recipes[kept])
        return sparse.csr_array((values[kept].astype(np.float32), cells), self.shape)

    def without_validation(self) -> Self:
        kept = ~self.held_out
        columns: dict[str, Any] = {name: getattr(self, name)[kept] for name in _INTERACTION_FIELDS}
        return replace(self, **columns)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an `.npz`, to train on a machine that has only torch, numpy and scipy."""
        arrays = {
            name: getattr(self, name) for name in ("shape", "nutrients", *_INTERACTION_FIELDS)
        }
        for name, matrix in {**self.relations, "content": self.content}.items():
            arrays |= {f"{name}.{part}": getattr(matrix, part) for part in _MATRIX_PARTS}
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        with np.load(path) as file:
            arrays = dict(file)
        matrices = {}
        for name in [key.removesuffix(".data") for key in arrays if key.endswith(".data")]:
            data, indices, indptr, shape = (arrays.pop(f"{name}.{part}") for part in _MATRIX_PARTS)
            matrices[name] = sparse.csr_array((data, indices, indptr), tuple(shape))
        content = matrices.pop("content")
        return cls(tuple(arrays.pop("shape").tolist()), matrices, content, **arrays)


_INTERACTION_FIELDS = ("users", "recipes", "weights", "ages", "held_out")
_MATRIX_PARTS = ("data", "indices", "indptr", "shape")
