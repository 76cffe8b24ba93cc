"""A sparse graph on a device, in both directions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from palate.models.neural.adjacency import Adjacency, indices


@dataclass(frozen=True)
class Edges:
    """A bipartite graph of nodes (rows) and their neighbours (columns).

    Values on edges are vectors in the order of the matrix's stored entries.
    """

    by_node: Adjacency
    by_neighbour: Adjacency
    order: Tensor
    """For each edge of `by_neighbour`, its place in `by_node`."""

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> Self:
        places = (np.arange(matrix.nnz, dtype=np.int32), matrix.indices, matrix.indptr)
        transposed = sparse.csc_array(places, shape=matrix.shape[::-1]).tocsr()
        order, transposed.data = transposed.data, matrix.data[transposed.data]
        by_node, by_neighbour = Adjacency.of(matrix, device), Adjacency.of(transposed, device)
        return cls(by_node, by_neighbour, indices(order, device))

    @classmethod
    def both_ways(cls, matrix: sparse.csr_array, device: torch.device) -> tuple[Self, Self]:
        """The edges of a matrix, and of its transpose."""
        forth = cls.of(matrix, device)
        return forth, cls(forth.by_neighbour, forth.by_node, inverse(forth.order))

    @property
    def weights(self) -> Tensor:
        return self.by_node.weights

    @property
    def degrees(self) -> Tensor:
        """Each node's number of neighbours."""
        return self.by_node.offsets.diff()

    def scatter(self, features: Tensor, weights: Tensor | None = None) -> Tensor:
        """Each neighbour's weighted sum of its nodes' features."""
        transposed = None if weights is None else weights.index_select(0, self.order)
        return self.by_neighbour.gather(features, transposed)


def inverse(permutation: Tensor) -> Tensor:
    places = torch.empty_like(permutation)
    places[permutation] = torch.arange(len(places), dtype=places.dtype, device=places.device)
    return places
