"""Low-rank factors of a sparse matrix."""

import torch
from scipy import sparse
from torch import Tensor

from palate.models.neural.edges import Edges
from palate.models.run import Run

ROUNDS = 4
SPARE_DIMENSIONS = 8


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
    for _ in range(ROUNDS):
        basis = torch.linalg.qr(edges.by_node.gather(columns)).Q
        columns = edges.scatter(basis)
    squares, rotation = torch.linalg.eigh((columns.T @ columns).double())
    values = squares.flip(0)[:rank].clamp(min=0).sqrt().to(columns.dtype)
    rotation = rotation.flip(1)[:, :rank].to(columns.dtype)
    real = values > 1e-3 * values[0]  # What is left is rounding error.
    values, rotation = values[real], rotation[:, real]
    return basis @ rotation, values, columns @ (rotation / values)
