"""A sparse graph on a device, in both directions, and the kernels that run over it."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from palate.scoring.arrays import Csr, Ints

BLOCK = 2048
"""This many neighbours' features stay in a core's cache."""
FEWEST_BLOCKS = 8
PIECE = 32
"""A hub has at least this many edges into each block that it reaches, on average."""
HUB_SHARE = {"cpu": 0.5, "cuda": 0.0}
"""Past this share of the edges, hubs are summed in pieces."""


@dataclass(frozen=True)
class WholeSums:
    """Weighted sums of a table's rows."""

    offsets: Tensor  # (bags + 1,)
    rows: Tensor
    weights: Tensor | None

    def sums(self, table: Tensor, weights: Tensor | None = None) -> Tensor:
        return functional.embedding_bag(
            self.rows,
            table,
            self.offsets,
            mode="sum",
            per_sample_weights=self.weights if weights is None else weights,
            include_last_offset=True,
        )


@dataclass(frozen=True)
class BlockedSums:
    """The same sums in two steps: over each block of neighbours, and then over the blocks.

    Summed whole, a hub such as salt would flush a CPU's cache. It would also stall a GPU, which
    gives each sum to one thread for each dimension.
    """

    order: Tensor
    """For each edge of `pieces`, its position among the uncut edges."""
    pieces: WholeSums
    totals: WholeSums

    @classmethod
    def of(cls, edges: Csr, weights: Tensor) -> Self | None:
        """None if there would be little gain."""
        if edges.items.max(initial=0) < BLOCK * FEWEST_BLOCKS:
            return None
        blocks, firsts = edges.items // BLOCK, edges.offsets[:-1][edges.sizes > 0]
        starts = np.diff(blocks, prepend=-1) != 0
        starts[firsts] = True
        hubs = (edges.sizes >= PIECE * edges.where(starts).sizes).repeat(edges.sizes)
        if hubs.mean() <= HUB_SHARE[weights.device.type]:
            return None
        starts &= hubs
        starts[firsts] = True
        cuts = np.flatnonzero(starts)
        by_block = np.argsort(blocks[cuts], kind="stable")
        positions = Csr(np.append(cuts, len(blocks)), edges.items).positions(by_block)
        offsets, order, rows, nodes, parts = (
            indices(numbers, weights.device)
            for numbers in (
                positions.offsets,
                positions.items,
                edges.items[positions.items],
                cuts.searchsorted(edges.offsets),
                by_block.argsort(),
            )
        )
        pieces = WholeSums(offsets, rows, weights.index_select(0, order))
        return cls(order, pieces, WholeSums(nodes, parts, None))

    def sums(self, table: Tensor, weights: Tensor | None = None) -> Tensor:
        ordered = None if weights is None else weights.index_select(0, self.order)
        return self.totals.sums(self.pieces.sums(table, ordered))


@dataclass(frozen=True)
class Adjacency:
    """Edges grouped by the node that they lead to, as in a CSR matrix."""

    offsets: Tensor  # (nodes + 1,)
    neighbours: Tensor  # (edges,)
    weights: Tensor  # (edges,)
    kernel: WholeSums | BlockedSums

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> Self:
        offsets, neighbours = indices(matrix.indptr, device), indices(matrix.indices, device)
        weights = torch.tensor(matrix.data, dtype=torch.get_default_dtype(), device=device)
        pieces = BlockedSums.of(Csr(matrix.indptr, matrix.indices), weights)
        return cls(offsets, neighbours, weights, pieces or WholeSums(offsets, neighbours, weights))

    @cached_property
    def nodes(self) -> Tensor:
        """The node of each edge."""
        degrees = self.offsets.diff().cpu().numpy()
        return indices(np.arange(len(degrees), dtype=np.int32).repeat(degrees), self.offsets.device)

    def gather(self, features: Tensor, weights: Tensor | None = None) -> Tensor:
        """Each node's sum of its neighbours' features, by these weights or else the edges' own."""
        weights = None if weights is None else weights.detach().contiguous()
        return self.kernel.sums(features.detach().contiguous(), weights)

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


def indices(numbers: Ints, device: torch.device) -> Tensor:
    """A copy, as scipy may later sort a matrix's own arrays in place."""
    return torch.tensor(numbers, dtype=torch.int32, device=device)


@dataclass(frozen=True)
class Edges:
    """A bipartite graph of nodes (rows) and their neighbours (columns).

    Values on edges are vectors in the order of the matrix's stored entries.
    """

    by_node: Adjacency
    by_neighbour: Adjacency
    order: Tensor
    """For each edge of `by_neighbour`, its position in `by_node`."""

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> Self:
        positions = (np.arange(matrix.nnz, dtype=np.int32), matrix.indices, matrix.indptr)
        transposed = sparse.csc_array(positions, shape=matrix.shape[::-1]).tocsr()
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
    positions = torch.empty_like(permutation)
    positions[permutation] = torch.arange(
        len(positions), dtype=positions.dtype, device=positions.device
    )
    return positions
