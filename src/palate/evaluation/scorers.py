"""One interface over built-in models, users' own models and saved lists."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from palate.data.dataset import Dataset
from palate.data.features import describe
from palate.data.ids import indices_of
from palate.data.reading import open_table
from palate.data.tables import cells
from palate.data.tables.columns import ColumnAliases
from palate.data.tables.numbers import numbers
from palate.data.tables.sheet import Sheet
from palate.errors import PalateError
from palate.evaluation.holdout import Holdout
from palate.evaluation.measures import USERS_AT_A_TIME
from palate.models.building import graph_of
from palate.models.graph import Graph
from palate.models.registry import model_named
from palate.models.run import Fit, Run
from palate.models.training import trained_model
from palate.models.validation import Validation
from palate.ranking.candidates import Retriever, with_popular_fallback
from palate.ranking.query import Options
from palate.ranking.ranker import Ranker
from palate.ranking.users import Users, encoded
from palate.scoring.arrays import Csr, Flags, Floats, Ints, Scores, Vectors, pair_keys
from palate.scoring.topk import NONE
from palate.trained.model import Record, TrainedModel

OwnModel = Callable[[Dataset, int], Callable[[list[str]], ArrayLike]]
"""From what may be known and a seed, to a function from user ids to (users, recipes) scores."""

SAME_SPLIT = "Make the lists on the output of `palate split`, with the same protocol and seed."


@dataclass(frozen=True)
class Scorer:
    scores: Scores
    """Over the holdout's known users and recipes. Minus infinity is never listed."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    depth: int | None = None
    """For a model that gave only lists, their length."""
    served: Scores | None = None
    """With the popular fallback, for making lists. These are not comparable between users."""
    saved: "SavedModel | None" = None
    """For a model that can be saved."""


ModelFactory = Callable[[Holdout, Run], Scorer]


def training_graph(holdout: Holdout, seed: int) -> Graph:
    graph = graph_of(holdout.train, seed)
    if holdout.validation_rows.any():
        return replace(graph, held_out=holdout.validation_rows)
    return graph


def built_in(name: str, settings: Any, holdout: Holdout, run: Run) -> Scorer:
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
    saved = SavedModel(holdout, graph, fit, Record(name, asdict(fit.settings), run.seed, {}, ""))
    if cold:
        users = saved.users(holdout.known.user_ids)
        scorer, personal = replace(saved.model.vectors, users=users.vectors), users.personal
    scores = _dense(scorer) if isinstance(scorer, Vectors) else scorer
    like_counts = np.pad(graph.like_counts, (0, len(holdout.new_recipes)))
    served = with_popular_fallback(scores, personal, like_counts)
    return Scorer(
        scores,
        asdict(fit.settings),
        served=served,
        saved=saved if model.servable else None,
    )


def own_model(model: OwnModel, holdout: Holdout, run: Run) -> Scorer:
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

    return Scorer(scores)


def from_folder(model: TrainedModel, holdout: Holdout, run: Run) -> Scorer:
    """A saved model, told of the known rows and recipes as the service would tell it."""
    known = holdout.known
    lacking = known.described.filter(model.catalogue.rows_of(known.recipes["recipe_id"]) < 0)
    model = model.with_recipes(lacking) if len(lacking) else model
    rows = model.catalogue.rows_of(known.recipes["recipe_id"])
    users = Users.of(model, known.user_ids, *encoded(model, known.user_ids, known.interactions))
    scores = _dense(Vectors(users.vectors, model.recipe_vectors[rows], model.bias[rows]))
    served = with_popular_fallback(scores, users.personal, model.catalogue.like_counts[rows])
    return Scorer(scores, model.record.settings, served=served)


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A fit as it would answer from a model folder, with new users and recipes taken in."""

    holdout: Holdout
    graph: Graph
    fit: Fit[Any]
    record: Record

    @cached_property
    def model(self) -> TrainedModel:
        model, new = (
            trained_model(self.holdout.train, self.graph, self.fit, self.record),
            self.holdout.new_recipes,
        )
        return model.with_recipes(describe(new, model.glossary)) if len(new) else model

    def users(self, ids: pl.Series) -> Users:
        theirs = self.holdout.histories.filter(pl.col("user_id").is_in(ids.implode()))
        return Users.of(self.model, ids, *encoded(self.model, ids, theirs))

    def lists(self, options: Options) -> Ints:
        """The tested users' lists, as `palate recommend` makes them."""
        targets, ranker = self.holdout.targets, Ranker(self.model)
        lists = np.full((len(targets.users), options.k), NONE)
        for rows, users in self._tested():
            found = ranker.for_users(users, options, targets.eligible)[0].recipes
            lists[rows, : found.shape[1]] = found
        return lists

    def suits(self, lists: Ints) -> Flags:
        """Which recipes in the tested users' lists the health dial may raise."""
        retriever = Retriever(self.model)
        return np.vstack(
            [
                retriever.suits(users, retriever.scored(users, lists[rows]), discovery=0)
                for rows, users in self._tested()
            ]
        )

    def _tested(self) -> Iterator[tuple[slice, Users]]:
        ids = self.holdout.known.user_ids.gather(self.holdout.targets.users)
        for start in range(0, len(ids), USERS_AT_A_TIME):
            rows = slice(start, start + USERS_AT_A_TIME)
            yield rows, self.users(ids[rows])


def _dense(vectors: Vectors) -> Scores:
    return lambda users: vectors.users[users] @ vectors.recipes.T + vectors.bias


def read_lists(source: object, holdout: Holdout) -> Scorer:
    """A file or frame of `user_id`, `recipe_id`, and `rank` or else `score`."""
    if holdout.protocol.negatives:
        raise PalateError("Sampled negatives need scores, not lists. Choose another protocol.")
    sheet = open_table("lists", source)
    _read_cells(sheet)
    users, recipes = _numbered(sheet, holdout)
    entries = Csr.from_pairs(users, np.arange(len(users)), len(holdout.known.user_ids))
    lengths = entries.sizes[holdout.targets.users]
    if not lengths.all():
        missing = holdout.known.user_ids.gather(holdout.targets.users[lengths == 0])
        raise PalateError(
            f"{sheet.source} has no list for {len(missing):,} of the tested users, such as "
            f"{missing[0]!r}. They are all in the split's users.parquet."
        )
    scores_given = sheet.cells["merit"].to_numpy()

    def scores(wanted: Ints) -> Floats:
        listed = entries.take(wanted)
        block = np.full((len(wanted), len(holdout.known.recipes)), -np.inf)
        block[listed.owners, recipes[listed.items]] = scores_given[listed.items]
        return block

    return Scorer(scores, depth=int(lengths.max()))


def _read_cells(sheet: Sheet) -> None:
    """Leave the two ids as text, and a `merit` that is higher for a better place."""
    order = next((title for title in ("rank", "score") if sheet.has(title)), None)
    if order is None:
        raise PalateError(f"{sheet.source} needs a column 'rank' or 'score' to order its lists by.")
    written = sheet.pop(order)
    sheet.select("interactions", ColumnAliases())
    if missing := [name for name in ("user_id", "recipe_id") if name not in sheet.cells]:
        raise PalateError(f"{sheet.source} needs a column {missing[0]!r}.")
    sheet.cells = sheet.cells.select("user_id", "recipe_id", written)
    for name in ("user_id", "recipe_id"):
        ids = cells.text(sheet, sheet.cells[name])
        sheet.refuse(ids.is_null(), ids, "is empty. Fill it in or remove the row.")
    cells.keep_identified(sheet, "user_id", "recipe_id")
    values = numbers(sheet, [written])[written.name]
    sheet.refuse(~values.is_finite().fill_null(False), written, "is no number.")
    sheet.cells = sheet.cells.with_columns(merit=-values if order == "rank" else values)


def _numbered(sheet: Sheet, holdout: Holdout) -> tuple[Ints, Ints]:
    """Each row's user and recipe. A list that a model could not have made is refused."""
    known, user_ids, recipe_ids = holdout.known, sheet.cells["user_id"], sheet.cells["recipe_id"]
    users = indices_of(user_ids, known.user_ids)
    recipes = indices_of(recipe_ids, known.recipes["recipe_id"])
    sheet.refuse(pl.Series(users < 0), user_ids, f"is no user of this split. {SAME_SPLIT}")
    candidate = (recipes >= 0) & holdout.targets.eligible[recipes]
    sheet.refuse(pl.Series(~candidate), recipe_ids, f"is no candidate recipe. {SAME_SPLIT}")
    pairs = pl.Series(pair_keys(users, recipes))
    sheet.refuse(~pairs.is_first_distinct(), recipe_ids, "is in that user's list twice.")
    # A listed recipe in the user's history shows that the lists come from another split.
    rated = np.isin(pairs, pair_keys(known.user_rows, known.recipe_rows))
    sheet.refuse(pl.Series(rated), recipe_ids, f"is in that user's history. {SAME_SPLIT}")
    return users, recipes
