"""Batches of likes, each with a recipe that its user did not like."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from palate.models.neural.settings import NetworkSettings
from palate.scoring.arrays import Flags, Ints

SMALLEST_DEFAULT_BATCH = 2048
MOST_DEFAULT_STEPS = 100
"""Each step propagates over the whole graph, so a fixed batch would make an epoch quadratic."""
REDRAWS = 30
"""Bounds the search for a negative, which a user who likes everything does not have."""


@dataclass(frozen=True)
class Batch:
    users: Tensor
    liked: Tensor
    negatives: Tensor
    distinct_users: Tensor
    """The nodes to contrast: the first few different ones of `users`."""
    distinct_recipes: Tensor
    """Likewise, of `liked`."""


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
        """Every like once, in a random order."""
        order = rng.permutation(len(self._users))
        for start in range(0, len(order), self._size):
            yield self._batch(order[start : start + self._size], rng)

    def sample(self, rng: np.random.Generator) -> Batch:
        """One batch of random likes."""
        return self._batch(rng.choice(len(self._users), self._size, replace=False), rng)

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

    def _batch(self, rows: Ints, rng: np.random.Generator) -> Batch:
        users, liked = self._users[rows], self._recipes[rows]
        parts = (users, liked, self.negatives(users, rng), *map(self._distinct, (users, liked)))
        return Batch(*(torch.tensor(part, dtype=torch.int64, device=self._device) for part in parts))

    def _distinct(self, nodes: Ints) -> Ints:
        _, first_places = np.unique(nodes, return_index=True)
        return nodes[np.sort(first_places)[: self._contrast_size]]

    def _cell(self, users: Ints, recipes: Ints) -> Ints:
        return users.astype(np.int64) * self._recipe_count + recipes

    def _likes(self, users: Ints, recipes: Ints) -> Flags:
        cells = self._cell(users, recipes)
        found: Flags = self._cells.take(self._cells.searchsorted(cells), mode="clip") == cells
        return found
