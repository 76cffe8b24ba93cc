"""The two ridge regressions that let any model answer for new users and new recipes."""

import numpy as np
from scipy import linalg, sparse

from palate.models.graph import Graph
from palate.ranking.tastes import SHRINKAGE, HistoryMap, raw_clues
from palate.scoring.arrays import Floats, Vectors

MAPPED_TERMS = 4096
CONTENT_RIDGE = 2.0
HISTORY_RIDGE = 0.3
SAMPLED_HISTORIES = 20_000
PRIOR_USERS = 100
"""The prior, that a user likes more of what they like, weighs as much as this many users."""


def fit_content_map(graph: Graph, vectors: Vectors) -> Floats:
    """(terms + 1, dimensions + 1): from TF-IDF and a 1 to a recipe's vector and bias."""
    _, targets = vectors.with_bias_folded_in()
    content = graph.content[:, :MAPPED_TERMS]
    mean = targets.mean(axis=0)
    gram = (content.T @ content).toarray()
    gram[np.diag_indices_from(gram)] += CONTENT_RIDGE
    return np.vstack([_solve(gram, content.T @ (targets - mean)), mean])


def fit_history_map(graph: Graph, vectors: Vectors, seed: int) -> HistoryMap:
    """Regress users' vectors on random parts of their likes, so that few likes claim little."""
    clues = raw_clues(vectors.recipes, graph.like_counts)
    centre = np.average(clues, axis=0, weights=graph.like_counts + 1).astype(np.float32)
    clues -= centre
    dimensions = clues.shape[1]
    clue_norm = np.sqrt(
        np.average(np.einsum("ij,ij->i", clues, clues), weights=graph.like_counts + 1)
    )
    if not clue_norm:
        return HistoryMap(centre, np.zeros((dimensions, dimensions), np.float32))

    fans = np.flatnonzero(np.diff(graph.likes.indptr))
    taste_norm = np.linalg.norm(vectors.users[fans], axis=1).mean() if len(fans) else 0
    prior = np.eye(dimensions) * (taste_norm or 1) * SHRINKAGE / 2 / clue_norm
    if not len(fans):
        return HistoryMap(centre, prior.astype(np.float32))

    rng = np.random.default_rng(seed)
    users = rng.choice(fans, min(SAMPLED_HISTORIES, 20 * len(fans)))
    parts = _random_parts(graph.likes[users], rng)
    means = parts @ clues / (parts.sum(axis=1) + SHRINKAGE)[:, None]
    gram = (means.T @ means).astype(float)
    scale = np.trace(gram) / dimensions or 1
    pull = scale * PRIOR_USERS / len(fans)
    gram[np.diag_indices_from(gram)] += scale * HISTORY_RIDGE + pull
    return HistoryMap(centre, _solve(gram, means.T @ vectors.users[users] + pull * prior))


def _random_parts(likes: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """A random part of each row, as ones. Its expected size is log-uniform from 1 to the whole."""
    sizes = np.diff(likes.indptr)
    shares = sizes ** (rng.random(len(sizes)) - 1)
    kept = (rng.random(likes.nnz) < np.repeat(shares, sizes)).astype(np.float32)
    parts = sparse.csr_array((kept, likes.indices, likes.indptr), likes.shape)
    parts.eliminate_zeros()
    return parts


def _solve(gram: Floats, targets: Floats) -> Floats:
    factor = linalg.cho_factor(gram, overwrite_a=True)
    solution: Floats = linalg.cho_solve(factor, targets).astype(np.float32, order="C")
    return solution
