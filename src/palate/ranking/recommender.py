"""A trained model, ready to answer."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from palate.data.schema import Opinion
from palate.errors import PalateError
from palate.ranking import notes
from palate.ranking.answer import Answer, cards
from palate.ranking.details import Details, details_of
from palate.ranking.export import export
from palate.ranking.filters import Filter, Filters
from palate.ranking.model import Record, TrainedModel
from palate.ranking.query import Options, Query, SimilarQuery, parse
from palate.ranking.ranker import POOL, Ranker, Ranking
from palate.ranking.reasons import Reason, Reasons
from palate.ranking.selection import Selection
from palate.ranking.swaps import improvements, swap_filters
from palate.ranking.tastes import Cohort, Histories
from palate.scoring.arrays import Ints
from palate.scoring.topk import NONE

if TYPE_CHECKING:
    from palate.data.dataset import Dataset

PLACES_AT_A_TIME = 200_000
"""Batches are cut so that their users' pools hold about this many recipes."""


class Recommender:
    """Make one with `palate.train` or `palate.load`.

    The options that its methods take are the fields of `palate.Options`, and `profile`: a TOML
    file of the same.
    """

    def __init__(self, model: TrainedModel) -> None:
        self.model = model
        self.catalogue = model.catalogue
        self.ranker = Ranker(model)
        self._reasons = Reasons(
            model.catalogue, model.recipe_vectors, model.bias, model.tastes.history_map
        )

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a model folder. A model that is already there is replaced in one step."""
        self.model.save(Path(folder))

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Write `users.parquet` and `recipes.parquet`. The vectors' inner product is the score."""
        export(self.model, self._cards, Path(folder))

    @property
    def record(self) -> Record:
        """The model's name, settings and validation figures."""
        return self.model.record

    @property
    def users(self) -> pl.Series:
        """The id of everyone with any row in the training data."""
        return self.model.tastes.ids

    def recommend(self, user: str | int | None = None, **options: Any) -> Answer:
        """A list for a known user, for the recipes `liked` and `disliked`, or for both.

        With neither, or for an unknown user, it is what is popular, and the answer says so.
        """
        return self.answer(parse(Query, {"user": user, **options}))

    def answer(self, query: Query) -> Answer:
        selection = self.select(query)
        cohort = self.person(query)
        ranking = self.ranker.for_cohort(cohort, query, selection.eligible)
        remarks = notes.on_person(self.model, query, cohort)
        return self._answer(cohort.ids, ranking, selection, remarks, self._explain(cohort, ranking))

    def recommend_all(
        self, histories: "Dataset | None" = None, *, reasons: bool = False, **options: Any
    ) -> Iterator[Answer]:
        """Lists for every known user or for the users of `histories`, a batch at a time.

        The rows of `histories` add to those that a known user had in training.
        """
        checked = parse(Options, options)
        selection = self.select(checked)
        ids, news, remarks = self._everyone(histories)
        return self._batches(ids, news, checked, selection, remarks, reasons)

    def similar(self, recipe: str | int, **options: Any) -> Answer:
        """Recipes like this one or, with `healthier=True`, healthier ones of the same kind."""
        return self.answer_similar(parse(SimilarQuery, {"recipe": recipe, **options}))

    def answer_similar(self, query: SimilarQuery) -> Answer:
        recipe = int(self.catalogue.find([query.recipe])[0])
        swaps = swap_filters(self.ranker.likeness, recipe) if query.healthier else []
        selection = self.select(query, swaps)
        ranking = self.ranker.like(recipe, query, selection.eligible)
        reasons = [
            Reason(improvements(self.catalogue.health, recipe, other))
            if query.healthier
            else self._reasons.for_similar(other, recipe)
            for other in ranking.recipes[ranking.recipes != NONE].tolist()
        ]
        remarks = notes.on_original(self.catalogue, recipe) if query.healthier else []
        return self._answer(
            pl.Series([None], dtype=pl.String), ranking, selection, remarks, reasons
        )

    def details(self, recipe: str | int) -> Details:
        """A recipe with its seven health criteria, and the line behind each allergen."""
        return details_of(self.catalogue, int(self.catalogue.find([str(recipe)])[0]))

    def with_recipes(self, data: "Dataset") -> Self:
        """A model that also ranks these recipes, from their content. This one is unchanged."""
        from palate.data.screenings import screened

        return type(self)(self.model.with_recipes(screened(data.described)))

    def select(self, options: Options, more: Sequence[Filter] = ()) -> Selection:
        """The recipes that pass the filters of `options`, and `more`."""
        return Selection(self.catalogue, options, [*self._filters.of(options), *more])

    def person(self, query: Query) -> Cohort:
        liked, disliked = self.catalogue.find(query.liked), self.catalogue.find(query.disliked)
        if both := set(liked) & set(disliked):
            raise PalateError(f"{self.catalogue.title(min(both))} is both liked and disliked.")
        recipes = np.concatenate([liked, disliked])
        opinions = np.repeat([Opinion.LIKE, Opinion.DISLIKE], [len(liked), len(disliked)])
        ids = pl.Series([query.user], dtype=pl.String)
        news = Histories.of(np.zeros_like(recipes), recipes, opinions, 1)
        return self._cohort(ids, self.model.tastes.rows_of(ids), news)

    def _cohort(self, ids: pl.Series, rows: Ints, news: Histories) -> Cohort:
        model = self.model
        return model.tastes.cohort(
            ids, rows, news, model.recipe_vectors, self.catalogue.like_counts
        )

    def _everyone(self, data: "Dataset | None") -> tuple[pl.Series, Histories, list[str]]:
        if data is None:
            if self.users.is_empty():
                raise PalateError("This model was trained without users. Give liked recipes.")
            nothing = np.empty(0, int)
            return self.users, Histories.of(nothing, nothing, nothing, len(self.users)), []
        if data.interactions.is_empty():
            raise PalateError("The histories have no rows. They need user_id and recipe_id.")
        recipes = self.catalogue.rows_of(data.interactions["recipe_id"])
        known, opinions = recipes >= 0, data.interactions["opinion"].to_numpy()
        news = Histories.of(
            data.user_rows[known], recipes[known], opinions[known], len(data.user_ids)
        )
        return data.user_ids, news, notes.on_histories(data.interactions["recipe_id"], known)

    def _batches(
        self,
        ids: pl.Series,
        news: Histories,
        options: Options,
        selection: Selection,
        remarks: list[str],
        reasons: bool,
    ) -> Iterator[Answer]:
        rows = self.model.tastes.rows_of(ids)
        size = max(1, PLACES_AT_A_TIME // max(options.k, POOL))
        for start in range(0, len(ids), size):
            users = np.arange(start, min(start + size, len(ids)))
            cohort = self._cohort(ids.gather(users), rows[users], news.take(users))
            ranking = self.ranker.for_cohort(cohort, options, selection.eligible)
            why = self._explain(cohort, ranking) if reasons else None
            yield self._answer(
                cohort.ids, ranking, selection, remarks + notes.on_cohort(cohort), why
            )

    def _explain(self, cohort: Cohort, ranking: Ranking) -> list[Reason]:
        liked, reasons = cohort.histories.liked, []
        for user, recipes in enumerate(ranking.recipes):
            listed = recipes != NONE
            own = liked.items[liked.span(user)]
            reasons += self._reasons.for_list(
                recipes[listed], cohort.vectors[user], own, ranking.lifted[user, listed]
            )
        return reasons

    def _answer(
        self,
        ids: pl.Series,
        ranking: Ranking,
        selection: Selection,
        remarks: list[str],
        reasons: Sequence[Reason] | None,
    ) -> Answer:
        users, places = np.nonzero(ranking.recipes != NONE)
        table = pl.DataFrame(
            {
                "user_id": ids.gather(users),
                "rank": places + 1,
                "score": ranking.scores[users, places],
            }
        ).hstack(self._cards[ranking.recipes[users, places]])
        if reasons is not None:
            recipe_ids = self._cards["recipe_id"]
            because = [[recipe_ids[row] for row in reason.because] for reason in reasons]
            texts = pl.Series("reason", [reason.text for reason in reasons], pl.String)
            table = table.hstack([texts, pl.Series("because", because, pl.List(pl.String))])
        short = len(table) < len(ids) * selection.options.k
        return Answer(table, selection.avoided, (*remarks, *notes.on_selection(selection, short)))

    @cached_property
    def _filters(self) -> Filters:
        return Filters(self.catalogue)

    @cached_property
    def _cards(self) -> pl.DataFrame:
        return cards(self.catalogue)


def load(folder: str | os.PathLike[str]) -> Recommender:
    """Open a model folder."""
    return Recommender(TrainedModel.load(Path(folder)))
