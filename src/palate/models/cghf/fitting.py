"""Fitting CGHF with a health weight that does not ruin its accuracy."""

import logging
from dataclasses import replace

from palate.food.health import Health
from palate.models.cghf.network import CGHF
from palate.models.cghf.settings import CGHFSettings
from palate.models.graph import Graph
from palate.models.neural.trainer import fit_network
from palate.models.run import Fit, Run
from palate.models.validation import Validation

HEALTH_WEIGHTS = (0.22, 0.14, 0.07, 0.03, 0.01)
"""Accuracy falls off a cliff at a weight that depends on the data, so these are tried in turn."""
UNCHECKED_HEALTH_WEIGHT = 0.01
"""For data too small to validate on."""

log = logging.getLogger(__name__)


def fit_cghf(
    graph: Graph, settings: CGHFSettings, run: Run, validation: Validation | None = None
) -> Fit[CGHFSettings]:
    if settings.health_weight != 0 and (reason := _no_health_contrast(graph, settings)):
        log.warning("CGHF's health contrast is off: %s.", reason)
        settings = replace(settings, health_weight=0.0)
    if settings.health_weight is not None:
        return fit_network(CGHF, graph, settings, run, validation)
    if validation is None:
        return fit_network(
            CGHF, graph, replace(settings, health_weight=UNCHECKED_HEALTH_WEIGHT), run
        )

    plain = fit_network(CGHF, graph, replace(settings, health_weight=0.0), run, validation)
    for weight in HEALTH_WEIGHTS:
        healthier = replace(settings, l2=plain.settings.l2, health_weight=weight)
        trial = fit_network(CGHF, graph, healthier, run, validation)
        if (trial.ndcg or 0) >= (1 - settings.accuracy_budget) * (plain.ndcg or 0):
            return trial
    log.warning("CGHF's health contrast is off: every health_weight cost too much accuracy.")
    return plain


def _no_health_contrast(graph: Graph, settings: CGHFSettings) -> str | None:
    health = Health(graph.nutrients)
    if not health.anything_known:
        return "no recipe has nutrients"
    if not (health.points >= settings.healthy_points).any():
        return f"no recipe has {settings.healthy_points} WHO points"
    return None
