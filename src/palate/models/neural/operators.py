"""Sparse graph operators and their gradients.

Each gradient is the forward kernel again, run over a stored transpose. Nothing scatters, so results
repeat exactly on any device, and nothing holds an edges × dimensions tensor.
"""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional


@dataclass(frozen=True)
class _Adjacency:
    """Edges grouped by the node that they lead to, as in a CSR matrix."""

    offsets: Tensor  # (nodes + 1,)
    nodes: Tensor  # (edges,)
    neighbours: Tensor  # (edges,)

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> Self:
        nodes = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        parts = (matrix.indptr, nodes, matrix.indices)
        return cls(*(torch.tensor(part, dtype=torch.int32, device=device) for part in parts))

    def gather(self, weights: Tensor, features: Tensor) -> Tensor:
        return functional.embedding_bag(
            self.neighbours,
            features.detach().contiguous(),
            self.offsets,
            mode="sum",
            per_sample_weights=weights.detach().contiguous(),
            include_last_offset=True,
        )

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

    weights: Tensor
    by_node: _Adjacency
    by_neighbour: _Adjacency
    order: Tensor
    """For each edge of `by_neighbour`, its place in `by_node`."""

    @classmethod
    def of(cls, matrix: sparse.csr_array, device: torch.device) -> Self:
        places = (np.arange(matrix.nnz), matrix.indices, matrix.indptr)
        transposed = sparse.csr_array(places, shape=matrix.shape).T.tocsr()
        return cls(
            torch.tensor(matrix.data, dtype=torch.get_default_dtype(), device=device),
            _Adjacency.of(matrix, device),
            _Adjacency.of(transposed, device),
            torch.tensor(transposed.data, dtype=torch.int32, device=device),
        )

    @classmethod
    def both_ways(cls, matrix: sparse.csr_array, device: torch.device) -> tuple[Self, Self]:
        """The edges of a matrix, and of its transpose."""
        forth = cls.of(matrix, device)
        weights = forth.weights[forth.order]
        inverse = torch.empty_like(forth.order)
        inverse[forth.order] = torch.arange(matrix.nnz, dtype=torch.int32, device=device)
        return forth, cls(weights, forth.by_neighbour, forth.by_node, inverse)

    @property
    def degrees(self) -> Tensor:
        """Each node's number of neighbours."""
        return self.by_node.offsets.diff()

    def scatter(self, weights: Tensor, features: Tensor) -> Tensor:
        return self.by_neighbour.gather(weights.index_select(0, self.order), features)


class _Aggregate(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, features: Tensor, weights: Tensor) -> Tensor:
        ctx.edges = edges
        ctx.save_for_backward(features, weights)
        return edges.by_node.gather(weights, features)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        features, weights = ctx.saved_tensors
        _, for_features, for_weights = ctx.needs_input_grad
        grad = grad.contiguous()
        return (
            None,
            ctx.edges.scatter(weights, grad) if for_features else None,
            ctx.edges.by_node.dot(grad, features) if for_weights else None,
        )


def aggregate(edges: Edges, features: Tensor, weights: Tensor | None = None) -> Tensor:
    """Each node's weighted sum of its neighbours' features: (neighbours, d) -> (nodes, d)."""
    return _Aggregate.apply(edges, features, edges.weights if weights is None else weights)


class _EdgeDot(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, nodes: Tensor, neighbours: Tensor) -> Tensor:
        ctx.edges = edges
        ctx.save_for_backward(nodes, neighbours)
        return edges.by_node.dot(nodes, neighbours)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        nodes, neighbours = ctx.saved_tensors
        return None, ctx.edges.by_node.gather(grad, neighbours), ctx.edges.scatter(grad, nodes)


def edge_dot(edges: Edges, nodes: Tensor, neighbours: Tensor) -> Tensor:
    """The inner product of each edge's two ends: (nodes, d), (neighbours, d) -> (edges,)."""
    return _EdgeDot.apply(edges, nodes, neighbours)


class _EdgeSum(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, nodes: Tensor, neighbours: Tensor) -> Tensor:
        ctx.edges = edges
        return edges.by_node.spread(nodes) + neighbours.index_select(0, edges.by_node.neighbours)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        edges = ctx.edges
        transposed = grad.index_select(0, edges.order)
        return None, edges.by_node.reduce(grad), edges.by_neighbour.reduce(transposed)


def edge_sum(edges: Edges, nodes: Tensor, neighbours: Tensor) -> Tensor:
    """The sum of one scalar from each end of an edge: (nodes,), (neighbours,) -> (edges,)."""
    return _EdgeSum.apply(edges, nodes.contiguous(), neighbours.contiguous())


class _EdgeSoftmax(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, logits: Tensor) -> Tensor:
        ctx.adjacency = adjacency = edges.by_node
        shares = (logits - adjacency.spread(adjacency.reduce(logits, "max"))).exp_()
        shares /= adjacency.spread(adjacency.reduce(shares))
        ctx.save_for_backward(shares)
        return shares

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (shares,) = ctx.saved_tensors
        weighted = shares * grad
        return None, weighted - shares * ctx.adjacency.spread(ctx.adjacency.reduce(weighted))


def edge_softmax(edges: Edges, logits: Tensor) -> Tensor:
    """A softmax over each node's edges: (edges,) -> (edges,)."""
    return _EdgeSoftmax.apply(edges, logits)


class _EdgeLogTotal(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, logits: Tensor) -> Tensor:
        ctx.adjacency = adjacency = edges.by_node
        largest = adjacency.reduce(logits, "max")
        totals = largest + adjacency.reduce((logits - adjacency.spread(largest)).exp()).log()
        ctx.save_for_backward(logits, totals)
        return totals

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        logits, totals = ctx.saved_tensors
        return None, ctx.adjacency.spread(grad) * (logits - ctx.adjacency.spread(totals)).exp()


def edge_log_total(edges: Edges, logits: Tensor) -> Tensor:
    """log Σ exp over each node's edges, or −∞ for a node with none: (edges,) -> (nodes,)."""
    return _EdgeLogTotal.apply(edges, logits)


def best_edges(edges: Edges, merits: Tensor, count: int) -> Tensor:
    """Flag each node's `count` neighbours of highest merit: (neighbours,) -> (edges,).

    Ties go to the earlier neighbour.
    """
    adjacency = edges.by_node
    ranks = merits.argsort(descending=True, stable=True).argsort()
    keys = adjacency.nodes.long() * len(merits) + ranks.index_select(0, adjacency.neighbours)
    last_kept = torch.minimum(adjacency.offsets[:-1] + count, adjacency.offsets[1:]) - 1
    # numpy's vectorised sort is several times as fast as torch's on a CPU.
    ordered = torch.from_numpy(np.sort(keys.numpy())) if keys.is_cpu else keys.sort().values
    return keys <= adjacency.spread(ordered[last_kept])
