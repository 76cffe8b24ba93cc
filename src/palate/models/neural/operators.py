"""Sparse graph operators and their gradients.

Each gradient is the forward kernel again, run over a stored transpose. Nothing scatters, so results
repeat exactly on any device, and nothing holds an edges × dimensions tensor.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function

from palate.models.neural.edges import Edges, inverse


class _Aggregate(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, features: Tensor, weights: Tensor | None) -> Tensor:
        ctx.edges = edges
        ctx.save_for_backward(None if weights is None else features, weights)
        return edges.by_node.gather(features, weights)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        features, weights = ctx.saved_tensors
        _, for_features, for_weights = ctx.needs_input_grad
        grad = grad.contiguous()
        return (
            None,
            ctx.edges.scatter(grad, weights) if for_features else None,
            ctx.edges.by_node.dot(grad, features) if for_weights else None,
        )


def aggregate(edges: Edges, features: Tensor, weights: Tensor | None = None) -> Tensor:
    """Each node's weighted sum of its neighbours' features: (neighbours, d) -> (nodes, d)."""
    return _Aggregate.apply(edges, features, weights)


class _EdgeDot(Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, nodes: Tensor, neighbours: Tensor) -> Tensor:
        ctx.edges = edges
        ctx.save_for_backward(nodes, neighbours)
        return edges.by_node.dot(nodes, neighbours)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        nodes, neighbours = ctx.saved_tensors
        return None, ctx.edges.by_node.gather(neighbours, grad), ctx.edges.scatter(nodes, grad)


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


def surplus_edges(edges: Edges, merits: Tensor, count: int) -> Tensor:
    """The places of the edges beyond each node's `count` neighbours of highest merit.

    `merits` has a value for each neighbour. Ties go to the earlier neighbour.
    """
    adjacency, crowded = edges.by_node, edges.degrees > count
    places, sizes = adjacency.spread(crowded).nonzero()[:, 0], edges.degrees[crowded]
    ranks = inverse(merits.argsort(descending=True, stable=True))
    keys = adjacency.nodes[places].long() * len(merits) + ranks[adjacency.neighbours[places]]
    # numpy's vectorised sort is several times as fast as torch's on a CPU.
    ordered = torch.from_numpy(np.sort(keys.numpy())) if keys.is_cpu else keys.sort().values
    last_kept = ordered[sizes.cumsum(0) - sizes + count - 1]
    return places[keys > last_kept.repeat_interleave(sizes)]
