"""From a data set to a recommender."""

import logging
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import polars as pl
from threadpoolctl import threadpool_limits

from palate.data.dataset import Dataset, dataset_for
from palate.errors import PalateError
from palate.food.glossary import NO_GLOSSARY
from palate.models.building import graph_of
from palate.models.configuration import settings_for
from palate.models.fold_in import fit_content_map, fit_fold_in
from palate.models.graph import Graph
from palate.models.popularity import PopularitySettings, fit_popularity
from palate.models.progress import progress_bar
from palate.models.registry import MODELS, model_named
from palate.models.run import Fit, Run, device_named
from palate.models.validation import Validation
from palate.ranking.live import LiveModel
from palate.ranking.pipeline import Pipeline
from palate.ranking.recommender import Recommender
from palate.trained.catalogue import Catalogue
from palate.trained.content import Tfidf
from palate.trained.model import Record, TrainedModel
from palate.trained.users import Histories, UserFactors, history_dates

log = logging.getLogger(__name__)


def train(
    data: Dataset,
    model: str = "blend",
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: bool = True,
) -> Recommender:
    """Choose what is left open on validation rows, then train on every row.

    Args:
        data: From `palate.read` or `palate.simulate`.
        model: "blend", "mkcln", "cghf" or another name in the table of models.
        settings: Changes to the model's settings; `{"preset": "paper"}` starts from its paper's.
        seed: The same seed gives the same model on the same machine.
        device: "auto", "cpu", "cuda" or "cuda:N".
        progress: Show a bar on standard error, if that is a terminal or a notebook.
    """
    data = dataset_for("train", data)
    name, chosen = model.lower(), model_named(model)
    if not chosen.servable:
        raise PalateError(
            f"{name} cannot be saved or served, because its score is no inner product. "
            f"Measure it with `palate evaluate DATA --model {name}`."
        )
    typed = settings_for(chosen, settings or {})
    # numpy's idle BLAS threads spin, and would take the cores from torch's.
    with progress_bar(progress) as report, threadpool_limits(1, "blas"):
        run = Run(seed, device_named(device), report)
        graph = graph_of(data, seed)
        if not graph.likes.nnz:
            if not data.described["terms"].list.len().sum():
                raise PalateError("There is nothing to learn from: no likes, names or ingredients.")
            log.warning("There are no likes to learn from, so recipes are ranked by content alone.")
            name, chosen = "content", MODELS["content"]
            typed = chosen.presets["default"]
        fit = chosen.train(graph, typed, run)
    ndcgs = {name: fit.ndcg, **fit.member_ndcgs}
    if "popularity" not in ndcgs:
        ndcgs["popularity"] = _popularity_ndcg(graph, run)
    record = Record(name, asdict(fit.settings), seed, ndcgs, version("palate"))
    return Recommender(LiveModel(Pipeline(trained_model(data, graph, fit, record))))


def trained_model(data: Dataset, graph: Graph, fit: Fit[Any], record: Record) -> TrainedModel:
    vectors = fit.servable_vectors.centred()
    recipes = data.described.with_columns(likes=pl.Series(graph.like_counts))
    opinions = data.interactions["opinion"].to_numpy()
    histories = Histories.of(graph.users, graph.recipes, opinions, graph.shape[0])
    fold_in = fit_fold_in(graph, vectors, record.seed)
    dates = history_dates(graph.users, graph.recipes, data.interactions["date"])
    return TrainedModel(
        record,
        Catalogue(recipes, Tfidf.of(recipes["terms"])),
        UserFactors(data.user_ids, vectors.users, histories, fold_in, dates),
        vectors.recipes,
        vectors.bias,
        fit_content_map(graph, vectors),
        data.glossary or NO_GLOSSARY,
        data.estimates,
    )


def _popularity_ndcg(graph: Graph, run: Run) -> float | None:
    validation = Validation.of(graph)
    return fit_popularity(graph.without_validation(), PopularitySettings(), run, validation).ndcg
