"""One direction of a sparse graph on a device, and the kernels that run over it."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from palate.scoring.arrays import Ints, Rows

BLOCK = 2048
"""This many neighbours' features stay in a core's cache."""
FEWEST_BLOCKS = 8
PIECE = 32
"""A hub has at least this many edges into each block that it reaches, on average."""
HUB_SHARE = {"cpu": 0.5, "cuda": 0.0}
"""Past this share of the edges, hubs are summed in pieces."""


@dataclass(frozen=True)
class Bags:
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
class Pieces:
    """The same sums in two steps, with each hub's edges cut by block and the blocks taken in turn.

    Whole, a hub such as salt sweeps a CPU's cache, and holds up a GPU, which gives each bag to one
    thread a dimension.
    """

    order: Tensor
    """For each edge of `pieces`, its place among the uncut edges."""
    pieces: Bags
    totals: Bags

    @classmethod
    def of(cls, edges: Rows, weights: Tensor) -> Self | None:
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
        turn = np.argsort(blocks[cuts], kind="stable")
        places = Rows(np.append(cuts, len(blocks)), edges.items).places(turn)
        offsets, order, rows, nodes, parts = (
            indices(numbers, weights.device)
            for numbers in (
                places.offsets,
                places.items,
                edges.items[places.items],
                cuts.searchsorted(edges.offsets),
                turn.argsort(),
            )
        )
        pieces = Bags(offsets, rows, weights.index_select(0, order))
        return cls(order, pieces, Bags(nodes, parts, None))

    def sums(self, table: Tensor, weights: Tensor | None = None) -> Tensor:
        ordered = None if weights is None else weights.index_select(0, self.order)
        return self.totals.sums(self.pieces.sums(table, ordered))


@dataclass(frozen=True)
class Adjacency:
    """Edges grouped by the node that they lead to, as in a CSR matrix."""

    offsets: Tensor  # (nodes + 1,)
    neighbours: Tensor  # (edges,)
    weights: Tensor  # (edges,)
    kernel: Bags | Pieces

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> Self:
        offsets, neighbours = indices(matrix.indptr, device), indices(matrix.indices, device)
        weights = torch.tensor(matrix.data, dtype=torch.get_default_dtype(), device=device)
        pieces = Pieces.of(Rows(matrix.indptr, matrix.indices), weights)
        return cls(offsets, neighbours, weights, pieces or Bags(offsets, neighbours, weights))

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
