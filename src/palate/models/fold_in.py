"""The two ridge regressions that let any model answer for new users and new recipes."""

import numpy as np
from scipy import linalg, sparse

from palate.models.graph import Graph, worth_in_likes
from palate.scoring.arrays import Floats, Vectors
from palate.trained.users import SHRINKAGE, FoldIn, raw_item_terms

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


def fit_fold_in(graph: Graph, vectors: Vectors, seed: int) -> FoldIn:
    """Regress users' vectors on random parts of their likes, so that short histories are shrunk."""
    item_terms = raw_item_terms(vectors.recipes, graph.like_counts)
    centre = np.average(item_terms, axis=0, weights=graph.like_counts + 1).astype(np.float32)
    item_terms -= centre
    dimensions = item_terms.shape[1]
    term_norm = np.sqrt(
        np.average(np.einsum("ij,ij->i", item_terms, item_terms), weights=graph.like_counts + 1)
    )
    if not term_norm:
        return FoldIn(centre, np.zeros((dimensions, dimensions), np.float32))

    with_likes = np.flatnonzero(np.diff(graph.likes.indptr))
    user_norm = np.linalg.norm(vectors.users[with_likes], axis=1).mean() if len(with_likes) else 0
    prior = np.eye(dimensions) * (user_norm or 1) * SHRINKAGE / 2 / term_norm
    if not len(with_likes):
        return FoldIn(centre, prior.astype(np.float32))

    rng = np.random.default_rng(seed)
    users = rng.choice(with_likes, min(SAMPLED_HISTORIES, 20 * len(with_likes)))
    parts = _random_parts(graph.likes[users], rng)
    means = parts @ item_terms / (parts.sum(axis=1) + SHRINKAGE)[:, None]
    gram = (means.T @ means).astype(float)
    scale = np.trace(gram) / dimensions or 1
    prior_weight = scale * PRIOR_USERS / len(with_likes)
    gram[np.diag_indices_from(gram)] += scale * HISTORY_RIDGE + prior_weight
    return FoldIn(centre, _solve(gram, means.T @ vectors.users[users] + prior_weight * prior))


def _random_parts(likes: sparse.csr_array, rng: np.random.Generator) -> sparse.csr_array:
    """A random part of each row, with 1 for a like. Its expected size is log-uniform."""
    sizes = np.diff(likes.indptr)
    shares = sizes ** (rng.random(len(sizes)) - 1)
    kept = (rng.random(likes.nnz) < np.repeat(shares, sizes)).astype(np.float32)
    kept *= worth_in_likes(likes.data)
    parts = sparse.csr_array((kept, likes.indices, likes.indptr), likes.shape)
    parts.eliminate_zeros()
    return parts


def _solve(gram: Floats, targets: Floats) -> Floats:
    factor = linalg.cho_factor(gram, overwrite_a=True)
    solution: Floats = linalg.cho_solve(factor, targets).astype(np.float32, order="C")
    return solution
