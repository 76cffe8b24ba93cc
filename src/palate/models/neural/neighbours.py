"""Each node's nearest neighbours by cosine."""

from typing import cast

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from palate.scoring.arrays import Ints

MOST_FOR_EXACT_SEARCH = 30_000
"""Past this many nodes a CPU uses an approximate index, whose time is not quadratic."""
CELLS_AT_A_TIME = 1 << 22


def neighbour_graph(features: Tensor, count: int) -> sparse.csr_array:
    """A (nodes, nodes) matrix of ones: each node, and its `count` nearest others.

    A node whose features are all zero is near to nothing.
    """
    described = features.any(dim=1)
    nodes = np.flatnonzero(described.cpu())
    graph = sparse.eye_array(len(features), format="csr")
    if len(nodes) < 2:
        return graph
    directions = functional.normalize(features[described])
    search = _approximate if features.is_cpu and len(nodes) > MOST_FOR_EXACT_SEARCH else _exact
    found = nodes[search(directions, min(count + 1, len(nodes)))]
    # Among equals a node may miss itself, and then has one neighbour too many.
    others = found != nodes[:, None]
    rows, places = np.nonzero(others & (others.cumsum(axis=1) <= count))
    edges = (np.ones(len(rows)), (nodes[rows], found[rows, places]))
    return graph + sparse.csr_array(edges, graph.shape)


def _exact(directions: Tensor, count: int) -> Ints:
    blocks = directions.split(max(256, CELLS_AT_A_TIME // len(directions)))
    return torch.cat([(block @ directions.T).topk(count).indices for block in blocks]).cpu().numpy()


def _approximate(directions: Tensor, count: int) -> Ints:
    from usearch.index import BatchMatches, Index

    vectors = directions.float().numpy()
    index = Index(
        ndim=vectors.shape[1],
        metric="ip",
        dtype="f32",
        connectivity=12,
        expansion_add=40,
        expansion_search=24,
    )
    index.add(np.arange(len(vectors)), vectors, threads=1)  # One thread, so that it repeats.
    matches = cast(BatchMatches, index.search(vectors, count))
    missing = np.arange(count) >= matches.counts[:, None]
    return np.where(missing, np.arange(len(vectors))[:, None], matches.keys.astype(np.int64))
