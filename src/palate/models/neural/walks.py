"""metapath2vec: skip-gram with negative sampling, on random walks along a meta-path."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from palate.models.neural.dense import select
from palate.models.neural.memory import reused_memory
from palate.models.run import Run
from palate.scoring.arrays import Ints

WALK_LENGTH = 9
WINDOW = 2
NEGATIVES = 5
SHARED_NEGATIVES = 16
"""All walks of a step share this many negatives, weighted to count as `NEGATIVES` for each pair."""
FEWEST_WALKS_A_STEP = 512
LEARNING_RATE = 0.03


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


@reused_memory()
def metapath2vec(
    path: Sequence[sparse.csr_array], dimensions: int, run: Run, steps: int = 100
) -> list[Tensor]:
    """Embeddings for each type of node on the meta-path that takes `path` and comes back.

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
    optimiser = torch.optim.Adam([centres, contexts], LEARNING_RATE, fused=True)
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
