"""EASE (Steck, 2019): a ridge regression of each recipe's likes on all other recipes' likes.

With X the likes and P = (XᵀX + λI)⁻¹, the scores are X − X P / diag P. If users are fewer than
recipes, K = (X Xᵀ + λI)⁻¹ gives the same from a smaller matrix: X P = K X, and λ P = I − Xᵀ K X.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse

from palate.errors import PalateError
from palate.models.graph import Graph
from palate.models.neural.losses import noise_level
from palate.models.neural.settings import limited
from palate.models.run import Fit, Run
from palate.models.validation import Validation, fit_choosing, measured
from palate.scoring.arrays import Floats, Ints, Scores

ROWS_AT_A_TIME = 1024
MATRICES_HELD = 4
"""The best inverse so far, the last one tried, and two while the next is worked out."""


@dataclass(frozen=True, kw_only=True)
class EASESettings:
    l2: float | None = limited(None, gt=0)
    """λ. None chooses it on the validation rows."""
    memory_gb: float = limited(4.0, gt=0)
    """EASE refuses data whose dense matrices would take more than this."""


DEFAULT = EASESettings()


def fit_ease(
    graph: Graph, settings: EASESettings, run: Run, validation: Validation | None = None
) -> Fit[EASESettings]:
    users, recipes = graph.shape
    gigabytes = MATRICES_HELD * 4 * min(users, recipes) ** 2 / 1e9
    if gigabytes > settings.memory_gb:
        raise PalateError(
            f"EASE needs {gigabytes:.3g} GB for {users:,} users and {recipes:,} recipes, and "
            f"memory_gb is {settings.memory_gb:g}. Raise that setting, or use als."
        )
    solve = _by_users if users < recipes else _by_recipes

    def fit(l2: float) -> Fit[EASESettings]:
        return measured(solve(graph.likes, l2), replace(settings, l2=l2), validation)

    return fit_choosing(fit, settings.l2, noise_level(graph.likes) ** 2, validation)


def _by_recipes(likes: sparse.csr_array, l2: float) -> Scores:
    inverse = _ridge_inverse(likes.T.tocsr(), l2)
    return lambda users: likes[users].toarray() - likes[users] @ inverse / inverse.diagonal()


def _by_users(likes: sparse.csr_array, l2: float) -> Scores:
    inverse, fans = _ridge_inverse(likes, l2), likes.T.tocsr()
    leverages = [fans[b].multiply(fans[b] @ inverse).sum(axis=1) for b in _blocks(fans)]
    diagonal = (1 - np.concatenate(leverages)) / l2

    def scores(users: Ints) -> Floats:
        return likes[users].toarray() - inverse[users] @ likes / diagonal

    return scores


def _ridge_inverse(rows: sparse.csr_array, l2: float) -> Floats:
    """(A Aᵀ + λI)⁻¹."""
    gram, columns = torch.empty(rows.shape[0], rows.shape[0]), rows.T.tocsr()
    for block in _blocks(rows):  # Held whole, the sparse product would be the larger.
        gram[block] = torch.from_numpy((rows[block] @ columns).toarray())
    gram.diagonal().add_(l2)
    factor, failure = torch.linalg.cholesky_ex(gram)
    del gram
    if failure:
        raise PalateError(f"EASE cannot be solved with an l2 as small as {l2:g}. Raise it.")
    return torch.cholesky_inverse(factor).numpy().T  # It is symmetric, and this is row-major.


def _blocks(matrix: sparse.csr_array) -> list[slice]:
    return [slice(at, at + ROWS_AT_A_TIME) for at in range(0, matrix.shape[0], ROWS_AT_A_TIME)]
