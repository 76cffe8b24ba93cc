"""Graph convolution along meta-paths, whose graphs are never built."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import matmul
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.autograd import Function

from palate.models.neural.edges import Adjacency

ROWS_AT_A_TIME = 8192
MOST_GROWTH = 2
"""Steps are multiplied out if that gives at most this many times their edges: one hop between
small tables is faster than two through a table of all recipes."""


@dataclass(frozen=True)
class MetaPath:
    """A symmetric meta-path.

    With B the product of the steps of its first half, B Bᵀ counts the paths between any two nodes.
    A is that matrix less its diagonal, and d is A's row sums. The convolution is S (A + I) S with
    S = diag(d + 1)^-½, which equals (S B)(S B)ᵀ plus a diagonal.
    """

    hops: tuple[Adjacency, ...]
    """The factors of (S B)(S B)ᵀ, in the order in which they are applied."""
    own: Tensor  # (nodes, 1)

    @classmethod
    def along(cls, steps: Sequence[sparse.csr_array], device: torch.device) -> Self:
        """The meta-path that takes `steps` and comes back by them."""
        first, *rest = steps
        self_paths, edges = np.empty(first.shape[0]), 0
        for start in range(0, first.shape[0], ROWS_AT_A_TIME):
            rows = slice(start, start + ROWS_AT_A_TIME)
            block = reduce(matmul, rest, first[rows].astype(float))
            self_paths[rows] = block.power(2).sum(axis=1)
            edges += block.nnz
        if edges <= MOST_GROWTH * sum(step.nnz for step in steps):
            first, rest = reduce(matmul, rest, first), []

        paths = np.ones(first.shape[0])
        for step in (*(step.T for step in steps), *reversed(steps)):
            paths = step @ paths
        scale = (paths - self_paths + 1) ** -0.5
        scaled = sparse.csr_array(first.multiply(scale[:, None]))
        own = torch.tensor((1 - self_paths) * scale**2, dtype=torch.get_default_dtype())
        half = (scaled, *rest)
        factors = (*(step.T.tocsr() for step in half), *reversed(half))
        return cls(
            tuple(Adjacency.of(factor, device) for factor in factors), own[:, None].to(device)
        )

    def multiply(self, features: Tensor) -> Tensor:
        spread = features
        for hop in self.hops:
            spread = hop.gather(spread)
        return spread.addcmul_(self.own, features)


class _Convolve(Function):
    @staticmethod
    def forward(ctx: Any, path: MetaPath, features: Tensor) -> Tensor:
        ctx.path = path
        return path.multiply(features)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return None, ctx.path.multiply(grad)  # the matrix is symmetric


def convolve(path: MetaPath, features: Tensor) -> Tensor:
    """Each node's normalised sum over its meta-path neighbours and itself: (nodes, d) -> same."""
    return _Convolve.apply(path, features)
