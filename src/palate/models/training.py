"""From a data set to a recommender."""

import logging
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from palate.data.dataset import Dataset, dataset_for
from palate.data.splits import without_excess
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
from palate.scoring.arrays import Floats, Vectors
from palate.trained.catalogue import Catalogue
from palate.trained.content import Tfidf
from palate.trained.model import Record, TrainedModel
from palate.trained.users import Histories, UserFactors, history_dates, weights_of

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
    if not isinstance(model, str):
        raise PalateError(
            "train takes a model's name. To serve your own model, give its vectors to "
            "palate.from_vectors. To measure it, use palate.evaluate(data, scorers=...)."
        )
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
        graph = graph_of(without_excess(data), seed)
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


def from_vectors(
    data: Dataset,
    users: ArrayLike,
    recipes: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    name: str = "own",
) -> Recommender:
    """Serve vectors that you trained yourself. The score is their inner product, plus the bias.

    Args:
        data: What they were trained on.
        users: (users, dimensions), in the order of `data.user_ids`.
        recipes: (recipes, dimensions), in the order of `data.recipes`.
        bias: One number for each recipe, if your model has one.
        name: What the model's record calls it.
    """
    data = dataset_for("from_vectors", data)
    count = len(data.recipes)
    of_recipes = _checked("recipes", recipes, (count, -1))
    of_users = _checked("users", users, (len(data.user_ids), of_recipes.shape[1]))
    vectors = Vectors(
        of_users, of_recipes, _checked("bias", np.zeros(count) if bias is None else bias, (count,))
    )
    record = Record(name, {}, 0, {name: None, "popularity": None}, version("palate"))
    model = trained_model(data, graph_of(data), Fit(vectors, None, None), record)
    return Recommender(LiveModel(Pipeline(model)))


def _checked(name: str, given: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """A size of -1 is any but 0."""
    try:
        array = np.array(given, np.float32, order="C")
    except (TypeError, ValueError, RuntimeError) as error:
        raise PalateError(f"{name} must be an array of numbers: {error}") from None
    sizes = zip(array.shape, shape, strict=False)
    if array.ndim != len(shape) or not all(
        own > 0 if size < 0 else own == size for own, size in sizes
    ):
        wanted = str(shape).replace("-1", "dimensions")
        raise PalateError(f"{name} has the shape {array.shape}, and the data need {wanted}.")
    if not np.isfinite(array).all():
        raise PalateError(f"{name} holds NaN or an infinite number.")
    return array


def trained_model(data: Dataset, graph: Graph, fit: Fit[Any], record: Record) -> TrainedModel:
    vectors = fit.servable_vectors.centred()
    recipes = data.described.with_columns(likes=pl.Series(graph.like_counts))
    opinions = data.interactions["opinion"].to_numpy()
    histories = Histories.of(
        data.user_rows, data.recipe_rows, opinions, graph.shape[0], weights_of(data.interactions)
    )
    fold_in = fit_fold_in(graph, vectors, record.seed)
    dates = history_dates(data.user_rows, data.recipe_rows, data.interactions["date"])
    return TrainedModel(
        record,
        Catalogue(recipes, Tfidf.of(recipes["terms"])),
        UserFactors(data.user_ids, vectors.users, histories, fold_in, dates),
        vectors.recipes,
        vectors.bias,
        fit_content_map(graph, vectors),
        data.glossary or NO_GLOSSARY,
        data.estimates,
        data.events,
    )


def _popularity_ndcg(graph: Graph, run: Run) -> float | None:
    validation = Validation.of(graph)
    return fit_popularity(graph.without_validation(), PopularitySettings(), run, validation).ndcg
