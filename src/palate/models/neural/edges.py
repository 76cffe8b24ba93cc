"""A sparse graph on a device, and the kernels that run over it."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from palate.scoring.arrays import Ints

LONGEST_BAG = {"cuda": 512}
"""CUDA gives each bag to one thread a dimension, so the whole device would wait on salt's recipes.
There a node's edges are summed in pieces, and then the pieces."""


@dataclass(frozen=True)
class Adjacency:
    """Edges grouped by the node that they lead to, as in a CSR matrix."""

    offsets: Tensor  # (nodes + 1,)
    nodes: Tensor  # (edges,)
    neighbours: Tensor  # (edges,)
    weights: Tensor  # (edges,)
    pieces: tuple[Tensor, Tensor] | None
    """The offsets of the pieces among the edges, and of the nodes among the pieces."""

    @classmethod
    def of(cls, offsets: Ints, neighbours: Ints, weights: Tensor) -> Self:
        device, degrees = weights.device, np.diff(offsets)
        nodes = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)
        longest, pieces = LONGEST_BAG.get(device.type, len(nodes)), None
        if degrees.max(initial=0) > longest:
            cuts = np.union1d(offsets, np.arange(0, len(nodes), longest))
            pieces = _indices(cuts, device), _indices(cuts.searchsorted(offsets), device)
        starts, ends = _indices(offsets, device), _indices(neighbours, device)
        return cls(starts, _indices(nodes, device), ends, weights, pieces)

    def gather(self, features: Tensor, weights: Tensor | None = None) -> Tensor:
        """Each node's sum of its neighbours' features, by these weights or else the edges' own."""
        weights = self.weights if weights is None else weights.detach().contiguous()
        features = features.detach().contiguous()
        if self.pieces is None:
            return _bags(self.neighbours, features, self.offsets, weights)
        cuts, offsets = self.pieces
        sums = _bags(self.neighbours, features, cuts, weights)
        return _bags(torch.arange(len(sums), dtype=cuts.dtype, device=cuts.device), sums, offsets)

    def reduce(self, values: Tensor, how: str = "sum") -> Tensor:
        return torch.segment_reduce(values, how, offsets=self.offsets, unsafe=True)

    def spread(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.nodes)

    def dot(self, left: Tensor, right: Tensor) -> Tensor:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")
            pattern = torch.sparse_csr_tensor(
                self.offsets,
                self.neighbours,
                left.new_zeros(len(self.neighbours)),
                (len(left), len(right)),
                check_invariants=False,
            )
        return torch.sparse.sampled_addmm(pattern, left, right.T, beta=0).values()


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
        by_column = sparse.csr_array(places, shape=matrix.shape).tocsc()
        weights = torch.tensor(matrix.data, dtype=torch.get_default_dtype(), device=device)
        order = _indices(by_column.data, device)
        return cls(
            Adjacency.of(matrix.indptr, matrix.indices, weights),
            Adjacency.of(by_column.indptr, by_column.indices, weights.index_select(0, order)),
            order,
        )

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


def _indices(numbers: Ints, device: torch.device) -> Tensor:
    return torch.as_tensor(numbers.astype(np.int32), device=device)


def _bags(rows: Tensor, table: Tensor, offsets: Tensor, weights: Tensor | None = None) -> Tensor:
    return functional.embedding_bag(
        rows, table, offsets, mode="sum", per_sample_weights=weights, include_last_offset=True
    )
