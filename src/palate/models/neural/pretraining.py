"""Features computed before a network trains: truncated SVD, metapath2vec and nearest neighbours."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import cast

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from palate.models.neural.edges import Edges
from palate.models.neural.operators import select
from palate.models.run import Run
from palate.scoring.arrays import Ints

SVD_ROUNDS = 4
SPARE_DIMENSIONS = 8

WALK_LENGTH = 9
WINDOW = 2
NEGATIVES = 5
SHARED_NEGATIVES = 16
"""All walks of a step share this many negatives, weighted to count as `NEGATIVES` for each pair."""
FEWEST_WALKS_A_STEP = 512
SKIP_GRAM_LEARNING_RATE = 0.03

MOST_FOR_EXACT_SEARCH = 30_000
"""Past this many nodes a CPU uses an approximate index, whose time is not quadratic."""
CELLS_AT_A_TIME = 1 << 22


def truncated_svd(matrix: sparse.csr_array, rank: int, run: Run) -> tuple[Tensor, Tensor, Tensor]:
    """U, Σ and V of at most this rank, by randomised subspace iteration on the fast operators."""
    if not matrix.count_nonzero():
        left, right = (torch.zeros(size, 0, device=run.device) for size in matrix.shape)
        return left, left.new_zeros(0), right
    if matrix.shape[0] > matrix.shape[1]:  # Orthogonalise on the shorter side.
        right, values, left = truncated_svd(matrix.T.tocsr(), rank, run)
        return left, values, right
    edges = Edges.of(matrix, run.device)
    width = min(rank + SPARE_DIMENSIONS, matrix.shape[0])
    generator = torch.Generator().manual_seed(run.seed)
    columns = torch.randn(matrix.shape[1], width, generator=generator).to(run.device)
    for _ in range(SVD_ROUNDS):
        basis = torch.linalg.qr(edges.by_node.gather(columns)).Q
        columns = edges.scatter(basis)
    squares, rotation = torch.linalg.eigh((columns.T @ columns).double())
    values = squares.flip(0)[:rank].clamp(min=0).sqrt().to(columns.dtype)
    rotation = rotation.flip(1)[:, :rank].to(columns.dtype)
    real = values > 1e-3 * values[0]  # What is left is rounding error.
    values, rotation = values[real], rotation[:, real]
    return basis @ rotation, values, columns @ (rotation / values)


def random_walks(
    steps: Sequence[sparse.csr_array], starts: Ints, length: int, rng: np.random.Generator
) -> Ints:
    """(walks, length) nodes. Each of `steps` in turn leads to a random neighbour."""
    walks = [starts]
    for step in islice(cycle(steps), length - 1):
        edges = rng.integers(step.indptr[walks[-1]], step.indptr[walks[-1] + 1])
        walks.append(step.indices[edges])
    return np.column_stack(walks)


def there_and_back(path: Sequence[sparse.csr_array]) -> list[sparse.csr_array]:
    return [*path, *(step.T.tocsr() for step in reversed(path))]


def metapath2vec(
    path: Sequence[sparse.csr_array], dimensions: int, run: Run, steps: int = 100
) -> list[Tensor]:
    """Skip-gram embeddings of each node type, from random walks along `path` and back.

    For user-recipe-user, `path` is the (users, recipes) matrix alone. A node that no walk can
    reach is left at zero.
    """
    path, reachable = without_dead_ends(path)
    hops = there_and_back(path)
    sizes = [len(flags) for flags in reachable]
    types = [*range(len(path)), *range(len(path), 0, -1)]
    length = max(WALK_LENGTH, len(hops) + 1)
    first_rows = np.cumsum([0, *sizes])[np.resize(types, length)]

    rng = np.random.default_rng(run.seed)
    start = rng.normal(0, 0.5 / dimensions, (sum(sizes), dimensions))
    centres = nn.Parameter(torch.tensor(start, dtype=torch.get_default_dtype(), device=run.device))
    contexts = nn.Parameter(torch.zeros_like(centres))
    optimiser = torch.optim.Adam([centres, contexts], SKIP_GRAM_LEARNING_RATE, fused=True)
    origins = np.flatnonzero(reachable[0])
    for _ in range(steps if len(origins) else 0):
        starts = rng.choice(origins, max(FEWEST_WALKS_A_STEP, len(origins) // 10))
        walks = random_walks(hops, starts, length, rng) + first_rows
        negatives = rng.choice(walks.ravel(), SHARED_NEGATIVES)
        nodes = (torch.tensor(part, device=run.device) for part in (walks, negatives))
        optimiser.zero_grad()
        _skip_gram_loss(centres, contexts, *nodes).backward()
        optimiser.step()
    reached = torch.tensor(np.concatenate(reachable), device=run.device)
    return list((centres.detach() * reached[:, None]).split(sizes))


def _skip_gram_loss(centres: Tensor, contexts: Tensor, walks: Tensor, negatives: Tensor) -> Tensor:
    centre, context = (
        select(table, walks.T.flatten()).unflatten(0, walks.T.shape)
        for table in (centres, contexts)
    )
    pairs = [
        (first[:-gap] * second[gap:]).sum(dim=2)
        for gap in range(1, WINDOW + 1)
        for first, second in ((centre, context), (context, centre))
    ]
    noise = centre @ select(contexts, negatives).T
    return -functional.logsigmoid(torch.cat(pairs)).mean() + NEGATIVES * (
        functional.softplus(noise).mean()
    )


def without_dead_ends(
    path: Sequence[sparse.csr_array],
) -> tuple[list[sparse.csr_array], list[np.ndarray]]:
    """The steps less the edges that lead nowhere, and for each type the nodes still on a walk."""
    steps = list(path)
    for at in reversed(range(len(steps) - 1)):
        steps[at] = sparse.csr_array(steps[at].multiply(np.diff(steps[at + 1].indptr) > 0))
        steps[at].eliminate_zeros()
    reachable = [np.diff(steps[0].indptr) > 0]
    for at, step in enumerate(steps):  # The way back must not meet a node with no way in.
        steps[at] = sparse.csr_array(step.multiply(reachable[-1][:, None]))
        steps[at].eliminate_zeros()
        reachable.append(reachable[-1] @ step > 0)
    return steps, reachable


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
    nearest = _approximate if features.is_cpu and len(nodes) > MOST_FOR_EXACT_SEARCH else _exact
    found = nodes[nearest(directions, min(count + 1, len(nodes)))]
    # With ties, a node may not find itself, and then has one neighbour too many.
    others = found != nodes[:, None]
    rows, ranks = np.nonzero(others & (others.cumsum(axis=1) <= count))
    edges = (np.ones(len(rows)), (nodes[rows], found[rows, ranks]))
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
