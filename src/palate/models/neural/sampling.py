"""Batches of likes, each with a recipe that its user did not like."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from palate.models.neural.operators import select
from palate.models.neural.settings import NetworkSettings
from palate.scoring.arrays import Flags, Ints

SMALLEST_DEFAULT_BATCH = 2048
MOST_DEFAULT_STEPS = 100
"""Each step propagates over the whole graph, so a fixed batch would make an epoch quadratic."""
REDRAWS = 30
"""The most draws for a negative. A user who likes everything has none."""


@dataclass(frozen=True)
class Nodes:
    """The users, or the recipes, of one step."""

    needed: Tensor | None
    """The distinct nodes whose vectors the step needs; None for all of them."""
    contrasted: Tensor
    """The first few distinct nodes of the batch's likes."""
    contrasted_rows: Tensor
    """Their rows among the needed ones."""

    def contrasted_in(self, *views: Tensor) -> Tensor:
        """The contrasted nodes' vectors in each of these views of the needed nodes, stacked."""
        return torch.cat([select(view, self.contrasted_rows) for view in views])


@dataclass(frozen=True)
class Batch:
    users: Nodes
    recipes: Nodes
    triples: Tensor | None = None
    """(3, likes): a user, their liked recipe and a negative, as rows among the needed nodes."""


def needed(batch: Batch | None) -> tuple[Tensor | None, Tensor | None]:
    """The users and the recipes that a network's output must cover, in order; None for all."""
    return (batch.users.needed, batch.recipes.needed) if batch else (None, None)


class Sampler:
    def __init__(
        self, likes: sparse.csr_array, settings: NetworkSettings, device: torch.device
    ) -> None:
        self._recipe_count = likes.shape[1]
        self._users, self._recipes = likes.nonzero()
        self._cells = np.sort(self._cell(self._users, self._recipes))
        default = max(SMALLEST_DEFAULT_BATCH, likes.nnz // MOST_DEFAULT_STEPS)
        self._size = min(settings.batch_size or default, likes.nnz)
        self._contrast_size = settings.contrast_size
        self._device = device

    def epoch(self, rng: np.random.Generator) -> Iterator[Batch]:
        """Every like once, in a random order, each with a negative."""
        order = rng.permutation(len(self._users))
        for start in range(0, len(order), self._size):
            likes = order[start : start + self._size]
            users, liked = self._users[likes], self._recipes[likes]
            needed_users, user_rows = np.unique(users, return_inverse=True)
            pairs = np.stack([liked, self.negatives(users, rng)])
            needed_recipes, recipe_rows = np.unique(pairs, return_inverse=True)
            yield Batch(
                self._nodes(users, needed_users),
                self._nodes(liked, needed_recipes),
                self._tensor(np.vstack([user_rows, recipe_rows])),
            )

    def sample(self, rng: np.random.Generator) -> Batch:
        """A step that needs every node, and contrasts those of some random likes."""
        likes = rng.choice(len(self._users), self._size, replace=False)
        return Batch(self._nodes(self._users[likes]), self._nodes(self._recipes[likes]))

    def negatives(self, users: Ints, rng: np.random.Generator) -> Ints:
        """For each user, a recipe drawn evenly from those that they have not liked."""
        recipes = np.empty(len(users), np.int64)
        pending = np.arange(len(users))
        for _ in range(REDRAWS):
            recipes[pending] = rng.integers(self._recipe_count, size=len(pending))
            pending = pending[self._likes(users[pending], recipes[pending])]
            if not len(pending):
                break
        return recipes

    def _nodes(self, drawn: Ints, needed: Ints | None = None) -> Nodes:
        _, first_places = np.unique(drawn, return_index=True)
        few = drawn[np.sort(first_places)[: self._contrast_size]]
        if needed is None:
            return Nodes(None, self._tensor(few), self._tensor(few))
        return Nodes(
            self._tensor(needed), self._tensor(few), self._tensor(needed.searchsorted(few))
        )

    def _tensor(self, numbers: Ints) -> Tensor:
        return torch.tensor(numbers, dtype=torch.int64, device=self._device)

    def _cell(self, users: Ints, recipes: Ints) -> Ints:
        return users.astype(np.int64) * self._recipe_count + recipes

    def _likes(self, users: Ints, recipes: Ints) -> Flags:
        cells = self._cell(users, recipes)
        found: Flags = self._cells.take(self._cells.searchsorted(cells), mode="clip") == cells
        return found
