"""A data set as arrays: all that a model may see."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from palate.scoring.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Graph:
    """Users, recipes and entities, each numbered from zero."""

    shape: tuple[int, int]
    """How many users and recipes."""
    relations: Mapping[str, sparse.csr_array]
    """For each relation in the data, a (recipes, entities) matrix of ones."""
    nutrients: Floats
    """(recipes, nutrients) amounts, with NaN for unknown."""

    # One entry for each interaction:
    users: Ints
    recipes: Ints
    weights: Floats
    """How much of a like it is, from 0 to 1."""
    days: Floats
    """How long before the latest interaction it happened; NaN without a date."""
    held_out: Flags
    """Whether it is a validation row."""

    @cached_property
    def likes(self) -> sparse.csr_array:
        """(users, recipes) edge weights."""
        return self.matrix(self.weights)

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
        arrays = {name: getattr(self, name) for name in self._array_fields()}
        for name, matrix in self.relations.items():
            arrays[f"relations/{name}"] = np.stack(matrix.nonzero())
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        with np.load(path) as file:
            arrays = dict(file)
        users, recipes = arrays.pop("shape").tolist()
        relations = {
            key.removeprefix("relations/"): incidence(*arrays.pop(key), recipe_count=recipes)
            for key in list(arrays)
            if key.startswith("relations/")
        }
        return cls((users, recipes), relations, **arrays)

    @classmethod
    def _array_fields(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.name != "relations"]


_INTERACTION_FIELDS = ("users", "recipes", "weights", "days", "held_out")


def incidence(recipes: Ints, entities: Ints, recipe_count: int) -> sparse.csr_array:
    """A (recipes, entities) matrix with a one for each pair."""
    shape = (recipe_count, int(entities.max()) + 1)
    return sparse.csr_array((np.ones(len(recipes), np.float32), (recipes, entities)), shape)
