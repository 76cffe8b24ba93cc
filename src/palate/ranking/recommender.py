"""What Python callers hold: a model that answers."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import polars as pl

from palate.data.dataset import Dataset, dataset_for
from palate.food.glossary import NO_GLOSSARY
from palate.ranking.live import LiveModel
from palate.ranking.pipeline import Pipeline
from palate.ranking.query import BatchQuery, Query, SearchQuery, SimilarQuery, keywords_of
from palate.ranking.releases import erase_from_earlier
from palate.ranking.results import Answer
from palate.store.link import Location, chosen_store, remember
from palate.trained.catalogue import Details
from palate.trained.model import Record, TrainedModel


class Recommender:
    """Make one with `palate.train` or `palate.load`.

    Its lists take the fields of `palate.Options`, and `profile`: a TOML file of the same.
    """

    def __init__(self, live: LiveModel) -> None:
        self._live = live

    @keywords_of(Query)
    def recommend(self, query: Query) -> Answer:
        """A list for a known user, for the recipes `liked` and `disliked`, or for both.

        With neither, or for an unknown user, it is what is popular, and the answer says so.
        """
        return Pipeline.recommend(*self._live.prepare(query))

    @keywords_of(BatchQuery)
    def recommend_all(self, query: BatchQuery) -> Iterator[Answer]:
        """Lists for every known user or for the users of `histories`, a batch at a time."""
        return self._live.recommend_all(query)

    @keywords_of(SimilarQuery)
    def similar(self, query: SimilarQuery) -> Answer:
        """Recipes like this one or, with `healthier=True`, healthier ones of the same kind."""
        return Pipeline.similar(*self._live.prepare(query))

    @keywords_of(SearchQuery)
    def search(self, query: SearchQuery) -> Answer:
        """The recipes that match what a cook typed, the best first. `understood` says how."""
        return Pipeline.search(*self._live.prepare(query))

    def details(self, recipe: str | int, user: str | None = None) -> Details:
        """A recipe with its seven health criteria, and the line behind each allergen.

        Its `conflicts` are with the saved restrictions of `user`.
        """
        return self._live.details(str(recipe), None if user is None else str(user))

    def with_recipes(self, data: Dataset) -> "Recommender":
        """A model that also ranks these recipes, from their content. This one is unchanged."""
        trained = self._live.trained
        added = dataset_for("with_recipes", data).with_glossary(trained.model.glossary)
        model = trained.model.with_glossary(added.glossary or NO_GLOSSARY)
        grown = model.with_recipes(added.described)
        return Recommender(
            LiveModel(Pipeline(grown).with_retired(trained.retired), self._live.store)
        )

    def without_recipes(self, recipe_ids: Iterable[str]) -> "Recommender":
        """A model that never lists these recipes, though a like of one still tells of taste.

        That holds in this process: `save` and `export` write every recipe.
        """
        trained = self._live.trained
        given = [recipe_ids] if isinstance(recipe_ids, str) else map(str, recipe_ids)
        smaller = trained.with_retired(trained.retired.union(given))
        return Recommender(LiveModel(smaller, self._live.store))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a model folder, which remembers any database, and keeps its last model."""
        self._live.trained.model.save(Path(folder))
        if store := self._live.store:
            remember(Path(folder), store)
            erase_from_earlier(Path(folder), store.deleted_users())

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Write `users.parquet` and `recipes.parquet`. The vectors' inner product is the score."""
        self._live.export(Path(folder))

    @property
    def record(self) -> Record:
        """The model's name, settings and validation NDCG."""
        return self._live.trained.model.record

    @property
    def users(self) -> pl.Series:
        """The id of everyone with any row in the training data, less deleted users."""
        return self._live.trained_users()


def live_model(recommender: Recommender) -> LiveModel:
    """What is behind a recommender, for the rest of palate."""
    return recommender._live


def load(
    folder: str | os.PathLike[str], database: Location | Literal[False] | None = None
) -> Recommender:
    """Open a model. Its answers follow what the service has stored, saved allergies included.

    Args:
        folder: A model folder.
        database: A SQLite file or a PostgreSQL URL. By default it is `PALATE_DATABASE`, or else
            the one that the model has been used with, if any. False answers without it.

    Raises:
        PalateError: The folder is no model, or its database is lost.
    """
    path = Path(folder)
    trained = Pipeline(TrainedModel.load(path))
    store = chosen_store(path, database)
    if store:
        remember(path, store, replace=False)
    return Recommender(LiveModel(trained, store))
