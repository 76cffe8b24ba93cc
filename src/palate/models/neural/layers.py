"""The layers that networks are built from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from palate.models.neural.edges import Edges
from palate.models.neural.operators import (
    aggregate,
    edge_softmax,
    edge_sum,
    elu_parts,
    select,
    surplus_edges,
    weighted_sum,
)

LEAKY_SLOPE = 0.2


def glorot(rows: int, columns: int, generator: torch.Generator) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(rows, columns), generator=generator))


class Linear(nn.Module):
    """An affine map that is initialised from a generator, not from torch's global seed."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator) -> None:
        super().__init__()
        self.weight = glorot(outputs, inputs, generator)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, features: Tensor) -> Tensor:
        return functional.linear(features, self.weight, self.bias)


class Projection(nn.Sequential):
    """One hidden ELU layer, into the space where views are contrasted."""

    def __init__(self, dimensions: int, generator: torch.Generator) -> None:
        super().__init__(
            Linear(dimensions, dimensions, generator),
            nn.ELU(),
            Linear(dimensions, dimensions, generator),
        )


def degree_normalised(likes: sparse.csr_array) -> sparse.csr_array:
    """Each edge over the root of the product of its ends' degrees."""
    edges = likes.tocoo()
    degrees = likes.sum(axis=1)[edges.row] * likes.sum(axis=0)[edges.col]
    normalised = likes.copy()
    normalised.data = edges.data / np.sqrt(degrees)
    return normalised


class LightPropagation(nn.Module):
    """LightGCN: degree-normalised sums between users and recipes, with the layers added up."""

    def __init__(self, likes: sparse.csr_array, layers: int, device: torch.device) -> None:
        super().__init__()
        self.to_users, self.to_recipes = Edges.both_ways(degree_normalised(likes), device)
        self.layers = layers

    def forward(self, users: Tensor, recipes: Tensor) -> tuple[Tensor, Tensor]:
        user_sum, recipe_sum = users, recipes
        for _ in range(self.layers):
            users, recipes = aggregate(self.to_users, recipes), aggregate(self.to_recipes, users)
            user_sum, recipe_sum = user_sum + users, recipe_sum + recipes
        return user_sum, recipe_sum


class NeighbourAttention(nn.Module):
    """Each node's softmax over its neighbours of LeakyReLU(a · [node ‖ neighbour]).

    The inner product splits into one scalar for each end of an edge.
    """

    def __init__(self, dimensions: int, generator: torch.Generator) -> None:
        super().__init__()
        self.vector = glorot(2, dimensions, generator)

    def forward(self, edges: Edges, nodes: Tensor, neighbours: Tensor) -> Tensor:
        return attend(edges, nodes @ self.vector[0], neighbours @ self.vector[1])


class EndScalars(NamedTuple):
    """Each node's term in an attention logit, for either end of an edge."""

    attending: Tensor
    attended: Tensor


def end_scalars(layers: Iterable[nn.Module], features: Tensor) -> list[EndScalars]:
    """For each of these `NeighbourAttention` layers, from a single pass over `features`."""
    scalars = (_vectors_of(layers).flatten(0, 1) @ features.T).unflatten(0, (-1, 2))
    return [EndScalars(*each) for each in scalars]


def _vectors_of(layers: Iterable[nn.Module]) -> Tensor:
    return torch.stack([layer.get_parameter("vector") for layer in layers])


def attend(
    edges: Edges, of_nodes: Tensor, of_neighbours: Tensor, keep: int | None = None
) -> Tensor:
    """Attention on each edge, from its ends' scalars.

    With `keep`, a node attends only to that many neighbours, those with the highest logits.
    """
    logits = functional.leaky_relu(edge_sum(edges, of_nodes, of_neighbours), LEAKY_SLOPE)
    if keep is not None and edges.degrees.max() > keep:
        # Among one node's neighbours, the logit rises with the neighbour's own scalar.
        logits = logits.index_fill(
            0, surplus_edges(edges, of_neighbours.detach(), keep), -torch.inf
        )
    return edge_softmax(edges, logits)


@dataclass(frozen=True)
class View:
    """One view of the nodes, as `ViewAttention` takes it."""

    vectors: Tensor
    """Of the nodes that a step needs."""
    sample: Tensor
    """Of the nodes whose mean importance stands for that of all."""

    @classmethod
    def of(cls, features: Tensor, needed: Tensor | None, sample: Tensor) -> Self:
        """From every node's features. `needed` is None for all nodes."""
        return cls(select(features, needed), select(features, sample))


class EntityAttention(nn.Module):
    """For each relation, each recipe's ELU of an attention-weighted sum of its entities.

    All relations run as one block-diagonal graph, whose nodes are (relation, recipe) pairs. It is
    cut down to the needed recipes and each relation's sample.
    """

    def __init__(
        self,
        relations: Sequence[sparse.csr_array],
        samples: Sequence[Tensor],
        dimensions: int,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(NeighbourAttention(dimensions, generator) for _ in relations)
        self._graph = sparse.block_diag(relations, format="csr")
        self._samples, self._recipe_count = samples, relations[0].shape[0]

    def forward(
        self, recipes: Tensor, entities: Sequence[Tensor], needed: Tensor | None
    ) -> list[View]:
        pairs, edges, sizes = self._whole if needed is None else self._subgraph(needed)
        vectors = _vectors_of(self.layers)
        of_pairs = select((vectors[:, 0] @ recipes.T).flatten(), pairs)
        of_entities = torch.cat(list(map(torch.mv, entities, vectors[:, 1])))
        sums = aggregate(edges, torch.cat(list(entities)), attend(edges, of_pairs, of_entities))
        parts = elu_parts(sums, sizes)
        return list(map(View, parts[::2], parts[1::2]))

    def _subgraph(self, needed: Tensor) -> tuple[Tensor, Edges, list[int]]:
        """The pairs, their edges, and the sizes of each relation's needed and sampled parts."""
        parts = [
            nodes + relation * self._recipe_count
            for relation, sample in enumerate(self._samples)
            for nodes in (needed, sample)
        ]
        pairs = torch.cat(parts)
        return pairs, Edges.of(self._graph[pairs.cpu().numpy()], pairs.device), [*map(len, parts)]

    @cached_property
    def _whole(self) -> tuple[Tensor, Edges, list[int]]:
        return self._subgraph(torch.arange(self._recipe_count, device=self._samples[0].device))


class MultiHeadAttention(nn.Module):
    """A graph attention layer. Each head attends over its own slice of the features."""

    def __init__(self, dimensions: int, heads: int, generator: torch.Generator) -> None:
        super().__init__()
        sizes = [len(part) for part in torch.arange(dimensions).chunk(heads)]
        self.heads = nn.ModuleList(NeighbourAttention(size, generator) for size in sizes)

    def forward(self, edges: Edges, nodes: Tensor, neighbours: Tensor) -> Tensor:
        slices = (features.chunk(len(self.heads), dim=1) for features in (nodes, neighbours))
        sums = [
            aggregate(edges, theirs, head(edges, own, theirs))
            for head, own, theirs in zip(self.heads, *slices, strict=True)
        ]
        return functional.elu(torch.cat(sums, dim=1))


class ViewAttention(nn.Module):
    """Weighs views of the same nodes: a softmax over views of the mean of q · tanh(W x + b)."""

    def __init__(self, dimensions: int, generator: torch.Generator) -> None:
        super().__init__()
        self.linear = Linear(dimensions, dimensions, generator)
        self.query = glorot(1, dimensions, generator)

    def forward(self, views: Sequence[View]) -> Tensor:
        if len(views) == 1:
            return views[0].vectors
        samples = [view.sample for view in views]
        importance = self.linear(torch.cat(samples)).tanh() @ self.query[0]
        means = torch.stack([part.mean() for part in importance.split(list(map(len, samples)))])
        return weighted_sum(means.softmax(dim=0), [view.vectors for view in views])
