"""Whatever is compared, as one thing: a way to get scores from a holdout."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from palate.data.dataset import Dataset
from palate.errors import PalateError
from palate.evaluation.holdout import Holdout
from palate.models.building import graph_of
from palate.models.graph import Graph
from palate.models.registry import model_named
from palate.models.run import Fit, Run
from palate.models.training import recommender_of
from palate.models.validation import Validation
from palate.ranking.audience import audience_from
from palate.ranking.lister import Lister
from palate.ranking.model import Record
from palate.scoring.arrays import Flags, Floats, Ints, Scores, Vectors

OwnModel = Callable[[Dataset, int], Callable[[list[str]], ArrayLike]]
"""From what may be known and a seed, to a function from user ids to (users, recipes) scores."""


@dataclass(frozen=True)
class Trained:
    scores: Scores
    """Over the holdout's known users and recipes. Minus infinity is never listed."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    depth: int | None = None
    """For a model that gave only lists, their length."""
    served: Scores | None = None
    """What its lists come from, if not from `scores`. These cannot be compared between users."""


Entrant = Callable[[Holdout, Run], Trained]


def training_graph(holdout: Holdout, seed: int) -> Graph:
    graph = graph_of(holdout.train, seed)
    if holdout.validation_rows.any():
        return replace(graph, held_out=holdout.validation_rows)
    return graph


def built_in(name: str, settings: Any, holdout: Holdout, run: Run) -> Trained:
    """A model of the registry, trained as `palate.train` would.

    Only where the protocol has its own validation rows do they stay out of the final fit.
    """
    model, cold = model_named(name), holdout.known is not holdout.train
    if cold and not model.servable:
        raise PalateError("It cannot answer for users or recipes that it was not trained on.")
    graph = training_graph(holdout, run.seed)
    if holdout.validation_rows.any():
        graph, validation = graph.without_validation(), Validation.of(graph)
        fit = model.fit(graph, settings, run, validation)
    else:
        fit = model.train(graph, settings, run)
    scorer, personal = fit.vectors, np.diff(graph.likes.indptr) > 0
    if cold:
        scorer, personal = _with_newcomers(name, holdout, graph, fit, run.seed)
    scores = _dense(scorer) if isinstance(scorer, Vectors) else scorer
    popularity = np.pad(graph.like_counts, (0, len(holdout.new_recipes))).astype(np.float32)

    def served(users: Ints) -> Floats:
        """A saved model lists what is popular for someone whose taste is unknown."""
        block = scores(users)
        block[~personal[users]] = popularity
        return block

    return Trained(scores, asdict(fit.settings), served=served)


def own(model: OwnModel, holdout: Holdout, run: Run) -> Trained:
    """A caller's model, whose scores are checked."""
    known = holdout.known
    score = model(known, run.seed)

    def scores(users: Ints) -> Floats:
        given = np.asarray(score(known.user_ids.gather(users).to_list()), float)
        if given.shape != (shape := (len(users), len(known.recipes))):
            raise PalateError(
                f"Its scores have the shape {given.shape}, not {shape}. Give a row for each user "
                "id and a column for each row of the recipes."
            )
        if np.isnan(given).any():
            raise PalateError("Its scores hold NaN. Give -inf to a recipe that it would not list.")
        return given

    return Trained(scores)


def _with_newcomers(
    name: str, holdout: Holdout, graph: Graph, fit: Fit[Any], seed: int
) -> tuple[Vectors, Flags]:
    """A saved model's vectors once the later users and recipes came, and whose taste it knows."""
    record = Record(name, asdict(fit.settings), seed, {}, version("palate"))
    recommender = recommender_of(holdout.train, graph, fit, record)
    if len(holdout.new_recipes):
        recommender = recommender.with_recipes(Dataset(holdout.new_recipes, holdout.test.clear()))
    model = recommender.model
    cohort = Lister(model).cohort(audience_from(model, holdout.known.user_ids, holdout.histories))
    return Vectors(cohort.vectors, model.recipe_vectors, model.bias), cohort.personal


def _dense(vectors: Vectors) -> Scores:
    return lambda users: vectors.users[users] @ vectors.recipes.T + vectors.bias
