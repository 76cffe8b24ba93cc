"""Upper bounds on scores, each far cheaper than the score itself."""

from collections.abc import Iterator

import numpy as np

from palate.scoring.arrays import Floats, Ints, Vectors

AXES = 61
SAMPLE = 2048
FIRST_BLOCK = 512
LARGEST_BLOCK = 4096
ROUNDING = 1e-4
"""A bound is loosened by this share, so that float32 rounding cannot prune a top-k recipe."""


class Index:
    """Recipes in blocks, sorted by typical score, with two upper bounds on each score.

    A vector's summary is its first principal components, and the norm of the rest. By
    Cauchy-Schwarz, the product of a user's and a recipe's summaries bounds their score. That is
    the fine bound. The coarse bound keeps only the first component, which is popularity.
    """

    def __init__(self, vectors: Vectors) -> None:
        self.recipes = vectors.recipes.astype(np.float32, copy=False)
        self.bias = vectors.bias.astype(np.float32, copy=False)
        recipes = _sample(self.recipes)
        # As much of the bias as can be is moved into the users, so centring makes no difference.
        covariance = recipes.T @ _sample(self.bias) / len(recipes)
        self._shift = np.linalg.solve(_moments(recipes, 1e-4), covariance).astype(np.float32)
        users = _sample(vectors.users).astype(np.float32)
        self._user_axes, axes = _shared_axes(users + self._shift, recipes)

        blocks = np.array_split(self.recipes, -(-len(self.recipes) // LARGEST_BLOCK))
        summaries = np.concatenate([_summaries(block @ axes, _norms(block)) for block in blocks])
        summaries[:, 0] = self.bias - self.recipes @ self._shift + ROUNDING * np.abs(self.bias)
        coarse = _coarse(summaries)
        typical = self.summarise(users)[1].mean(axis=0) if len(users) else np.ones(3)

        self.order: Ints = np.argsort(-(coarse @ typical))
        """The recipe at each position."""
        self.positions = np.empty_like(self.order)
        self.positions[self.order] = np.arange(len(self.order))
        self.cuts = np.array([*_block_starts(len(self.order)), len(self.order)])
        self.summaries = summaries[self.order]
        self.coarse = np.ascontiguousarray(coarse[self.order].T)  # (3, recipes)
        self._highest, self._lowest = (
            extreme.reduceat(self.coarse, self.cuts[:-1], axis=1)
            for extreme in (np.maximum, np.minimum)
        )

    def summarise(self, users: Floats) -> tuple[Floats, Floats]:
        """Users' fine and coarse summaries."""
        sizes = _norms(users) + _norms(self._shift)
        summaries = _summaries((users + self._shift) @ self._user_axes, sizes)
        return summaries, _coarse(summaries)

    def block_bounds(self, coarse: Floats) -> Floats:
        """(users, blocks): no score in a block is higher."""
        return np.maximum(coarse, 0) @ self._highest + np.minimum(coarse, 0) @ self._lowest


def _sample(values: Floats) -> Floats:
    return values[:: max(1, len(values) // SAMPLE)]


def _norms(vectors: Floats) -> Floats:
    return np.sqrt(np.vecdot(vectors, vectors))


def _moments(sample: Floats, ridge: float) -> Floats:
    """The mean of x xᵀ, made well conditioned by a share of its mean eigenvalue."""
    moments = (sample.T @ sample).astype(float) / max(len(sample), 1)
    return moments + np.eye(len(moments)) * (ridge * moments.trace() / max(len(moments), 1) or 1)


def _shared_axes(users: Floats, recipes: Floats) -> tuple[Floats, Floats]:
    """A and B with A Bᵀ = I, so that uA · rB = u · r, most of it in the first columns."""
    of_users, of_recipes = (np.linalg.cholesky(_moments(side, 0.01)) for side in (users, recipes))
    left, values, right = np.linalg.svd(of_users.T @ of_recipes)
    for_users, for_recipes = of_recipes @ right.T / values**0.5, of_users @ left / values**0.5
    return for_users.astype(np.float32), for_recipes.astype(np.float32)


def _summaries(rotated: Floats, sizes: Floats) -> Floats:
    """A 1 for the bias, the first axes, the length of the rest, and an allowance for rounding."""
    summaries = np.ones((len(rotated), min(rotated.shape[1], AXES) + 3), np.float32)
    summaries[:, 1:-2], summaries[:, -2] = rotated[:, :AXES], _norms(rotated[:, AXES:])
    summaries[:, -1] = sizes * ROUNDING**0.5
    return summaries


def _coarse(summaries: Floats) -> Floats:
    coarse = summaries[:, :3].copy()
    coarse[:, 2] = _norms(summaries[:, 2:]) * (1 + ROUNDING)
    return coarse


def _block_starts(count: int) -> Iterator[int]:
    start = 0
    while start < count:
        yield start
        start += min(max(start, FIRST_BLOCK), LARGEST_BLOCK)
