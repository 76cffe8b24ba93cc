"""Graph operators, and dense ones, with the hand-written gradients that pay for themselves.

benchmarks/gradients.py measures each against plain autograd. A sparse gradient is the forward
kernel run over a stored transpose, so it repeats exactly on any device and needs no edges ×
dimensions tensor. The dense ones save passes over memory.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function
from torch.nn import functional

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


def edge_sum(edges: Edges, nodes: Tensor, neighbours: Tensor) -> Tensor:
    """The sum of one scalar from each end of an edge: (nodes,), (neighbours,) -> (edges,)."""
    return select(nodes, edges.by_node.nodes) + select(neighbours, edges.by_node.neighbours)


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


def edge_logsumexp(edges: Edges, logits: Tensor) -> Tensor:
    """log Σ exp over each node's edges, or −∞ for a node with none: (edges,) -> (nodes,)."""
    adjacency = edges.by_node
    with torch.no_grad():
        largest = adjacency.reduce(logits, "max")
        totals = largest + adjacency.reduce((logits - adjacency.spread(largest)).exp()).log()
    # The gradient of logsumexp is the softmax. This term has that gradient, and the value 0.
    softmax_sums = adjacency.reduce((logits - adjacency.spread(totals)).exp())
    return totals + (softmax_sums - softmax_sums.detach())


def surplus_edges(edges: Edges, priorities: Tensor, count: int) -> Tensor:
    """The positions of the edges beyond each node's `count` neighbours of highest priority.

    `priorities` has a value for each neighbour. Ties go to the earlier neighbour.
    """
    adjacency, crowded = edges.by_node, edges.degrees > count
    positions, sizes = adjacency.spread(crowded).nonzero()[:, 0], edges.degrees[crowded]
    ranks = inverse(priorities.argsort(descending=True, stable=True))
    keys = (
        adjacency.nodes[positions].long() * len(priorities) + ranks[adjacency.neighbours[positions]]
    )
    # numpy's vectorised sort is several times as fast as torch's on a CPU.
    ordered = torch.from_numpy(np.sort(keys.numpy())) if keys.is_cpu else keys.sort().values
    last_kept = ordered[sizes.cumsum(0) - sizes + count - 1]
    return positions[keys > last_kept.repeat_interleave(sizes)]


class _Gram(Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor) -> Tensor:
        ctx.save_for_backward(features)
        return features.T @ features

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        (features,) = ctx.saved_tensors
        product: Tensor = features @ (grad + grad.T)
        return product


def gram(features: Tensor) -> Tensor:
    """Xᵀ X."""
    return _Gram.apply(features)


class _WeightedSum(Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, *parts: Tensor) -> Tensor:
        ctx.save_for_backward(weights, *parts)
        total = weights[0] * parts[0]
        for weight, part in zip(weights[1:], parts[1:], strict=True):
            total.addcmul_(weight, part)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, ...]:
        weights, *parts = ctx.saved_tensors
        grad = grad.contiguous()
        for_weights = torch.stack([grad.flatten() @ part.flatten() for part in parts])
        return for_weights, *(weight * grad for weight in weights)


def weighted_sum(weights: Tensor, parts: Sequence[Tensor]) -> Tensor:
    """Σ weights[i] × parts[i]."""
    return _WeightedSum.apply(weights, *parts)


class _EluParts(Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, sizes: list[int]) -> tuple[Tensor, ...]:
        ctx.sizes, results = sizes, functional.elu_(features.detach())
        ctx.save_for_backward(results)
        return results.split(sizes)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None]:
        (results,) = ctx.saved_tensors
        slopes = results.clamp(max=0)  # ELU's derivative, minus 1.
        for part, grad in zip(slopes.split(ctx.sizes), grads, strict=True):
            torch.addcmul(grad, grad, part, out=part)
        return slopes, None


def elu_parts(features: Tensor, sizes: list[int]) -> tuple[Tensor, ...]:
    """`elu(features).split(sizes)`. It overwrites `features`."""
    return _EluParts.apply(features, sizes)


def select(features: Tensor, rows: Tensor | None) -> Tensor:
    """`features[rows]`, by the kernel whose gradient is repeatable on this device. None is all."""
    if rows is None:
        return features
    return features.index_select(0, rows) if features.is_cpu else features[rows]
