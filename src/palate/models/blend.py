"""The default model: several others side by side, weighted on the validation rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from palate.errors import PalateError, unknown
from palate.models.cghf.fitting import fit_cghf
from palate.models.cghf.settings import CGHFSettings
from palate.models.content import ContentSettings, fit_content
from palate.models.graph import Graph
from palate.models.mkcln import MKCLN, MKCLNSettings
from palate.models.neural.trainer import fit_network
from palate.models.popularity import PopularitySettings, RecentSettings, fit_popularity, fit_recent
from palate.models.run import Fit, Run
from palate.models.validation import Validation
from palate.scoring.arrays import Floats, Vectors
from palate.scoring.metrics import hits, ideal_gain

MEMBERS: dict[str, Callable[..., Fit[Any]]] = {
    "mkcln": partial(fit_network, MKCLN),
    "cghf": fit_cghf,
    "content": fit_content,
    "recent": fit_recent,
    "popularity": fit_popularity,
}
WEIGHTS_FOR_FEW_RATINGS = {"content": 0.75, "popularity": 0.25}
"""With too few ratings to validate on, there are too few for a network to learn from."""
LEAST_WEIGHT = 0.02
ACTIVITY_HALF_LIFE = 0.015
"""A user's weight on recent popularity halves once this share of rows is newer than their last."""
CANDIDATES = 100
ROUNDS, TRIES, BEST_TRIES = 3, 120, 12


@dataclass(frozen=True, kw_only=True)
class BlendSettings:
    mkcln: MKCLNSettings = field(default_factory=MKCLNSettings)
    cghf: CGHFSettings = field(default_factory=lambda: CGHFSettings(health_weight=0.04))
    """A light health contrast, which costs no accuracy. The health dial does the rest."""
    content: ContentSettings = field(default_factory=ContentSettings)
    recent: RecentSettings = field(default_factory=RecentSettings)
    popularity: PopularitySettings = field(default_factory=PopularitySettings)
    weights: dict[str, float] | None = None
    """The members to use, and their weights. None chooses them on the validation rows."""

    def __post_init__(self) -> None:
        for name, weight in (self.weights or {}).items():
            if name not in MEMBERS:
                raise unknown("blend member", name, MEMBERS)
            if not 0 < weight <= 1:
                raise PalateError(f"Setting weights.{name} must be above 0 and at most 1.")


def fit_blend(
    graph: Graph, settings: BlendSettings, run: Run, validation: Validation | None = None
) -> Fit[BlendSettings]:
    weights = settings.weights or (None if validation else WEIGHTS_FOR_FEW_RATINGS)
    fits = {
        name: MEMBERS[name](graph, getattr(settings, name), run, validation)
        for name in weights or _supported(graph)
    }
    members = {name: _standardised(fit.servable_vectors, graph) for name, fit in fits.items()}
    if recent := members.get("recent"):
        members["recent"] = replace(recent, users=recent.users * _activity(graph)[:, None])
    if not weights:
        assert validation
        weights = _best_weights(members, validation, np.random.default_rng(run.seed))
    vectors = _concatenated(members, weights)
    return Fit(
        vectors,
        replace(settings, weights=weights, **{name: fit.settings for name, fit in fits.items()}),
        validation.ndcg(vectors) if validation else None,
        {name: fit.ndcg for name, fit in fits.items()},
    )


def _supported(graph: Graph) -> list[str]:
    lacking = {"content": not graph.content.nnz, "recent": np.isnan(graph.ages).all()}
    return [name for name in MEMBERS if not lacking.get(name)]


def _standardised(vectors: Vectors, graph: Graph) -> Vectors:
    """The bias as one more dimension, and each user scaled so that their scores deviate by 1."""
    users, recipes = vectors.with_bias_folded_in()
    deviations = np.sqrt(np.maximum(((users @ graph.covariance(recipes)) * users).sum(axis=1), 0))
    users /= np.where(deviations > 0, deviations, np.inf)[:, None]
    return Vectors(users, recipes, np.zeros(len(recipes), np.float32))


def _activity(graph: Graph) -> Floats:
    """How fresh each user's latest row is."""
    activity = np.zeros(graph.shape[0], np.float32)
    np.maximum.at(activity, graph.users, graph.freshness(ACTIVITY_HALF_LIFE))
    return activity


def _concatenated(members: Mapping[str, Vectors], weights: Mapping[str, float]) -> Vectors:
    users = np.hstack([weight * members[name].users for name, weight in weights.items()])
    recipes = np.hstack([members[name].recipes for name in weights])
    return Vectors(users, recipes, np.zeros(len(recipes), np.float32))


def _best_weights(
    members: Mapping[str, Vectors], validation: Validation, rng: np.random.Generator
) -> dict[str, float]:
    """Try random weights on each user's likeliest recipes, then try again around the best.

    The mean of the best few follows the noise of the validation rows less than the very best does.
    """
    candidates = validation.lists(
        _concatenated(members, dict.fromkeys(members, 1.0)).centred(), CANDIDATES
    )
    scores = np.stack(
        [member.scores(validation.users, candidates) for member in members.values()], -1
    )
    users, ranks_of_likes = np.nonzero(hits(candidates, validation.relevant))
    margins = (scores[users] - scores[users, ranks_of_likes, None]) * (
        candidates[users, :, None] >= 0
    )
    like_weights = 1 / ideal_gain(validation.relevant.sizes[users], 10)

    def gain(weights: Floats) -> float:
        ranks = (margins @ weights.astype(np.float32) > 0).sum(axis=1)
        return float((like_weights / (ranks + 4)).sum())  # A smooth stand-in for NDCG@10.

    concentration = np.ones(len(members))
    for _ in range(ROUNDS):
        weights = np.mean(sorted(rng.dirichlet(concentration, TRIES), key=gain)[-BEST_TRIES:], 0)
        concentration = weights * concentration.sum() * 2
    chosen = zip(members, weights.round(2).tolist(), strict=True)
    return {name: weight for name, weight in chosen if weight >= LEAST_WEIGHT}
