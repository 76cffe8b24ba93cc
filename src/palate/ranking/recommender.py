"""A trained model, ready to answer."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from copy import copy
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import polars as pl

from palate.data.schema import Opinion
from palate.errors import PalateError
from palate.ranking import notes
from palate.ranking.answer import Answer
from palate.ranking.audience import Audience, audience_of
from palate.ranking.cards import Cards
from palate.ranking.details import Details, details_of
from palate.ranking.export import export
from palate.ranking.filters import Filter, Filters
from palate.ranking.lister import Batch, Listed, Lister
from palate.ranking.model import Record, TrainedModel
from palate.ranking.query import O, Options, Query, SearchQuery, SimilarQuery, parse
from palate.ranking.ranker import Ranking, pool_size
from palate.ranking.reasons import Reason
from palate.ranking.search import Search
from palate.ranking.selection import Selection
from palate.ranking.swaps import improvements, swap_filters
from palate.ranking.tastes import Cohort, Histories
from palate.scoring.arrays import Flags, Rows
from palate.scoring.single import top_by_score
from palate.scoring.topk import NONE

if TYPE_CHECKING:
    from palate.data.dataset import Dataset

PLACES_AT_A_TIME = 200_000
"""Batches are cut so that their users' pools hold about this many recipes."""
_OPINIONS = np.array([Opinion.SEEN, Opinion.LIKE, Opinion.DISLIKE], np.int8)
_NO_NEWS = Histories(Rows.single(np.zeros(0, int)), _OPINIONS[:0])


class Recommender:
    """Make one with `palate.train` or `palate.load`.

    The options that its methods take are the fields of `palate.Options`, and `profile`: a TOML
    file of the same.
    """

    def __init__(self, model: TrainedModel) -> None:
        self.model = model
        self.catalogue = model.catalogue
        self._lister = Lister(model)
        self.ranker = self._lister.ranker
        self.cards = Cards(model.catalogue)
        self.filters = Filters(model.catalogue)
        self._search = Search(model.catalogue)
        self._retired_ids: frozenset[str] = frozenset()
        self._retired: list[Filter] = []

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a model folder. A model that is already there is replaced in one step."""
        self.model.save(Path(folder))

    def export(self, folder: str | os.PathLike[str]) -> None:
        """Write `users.parquet` and `recipes.parquet`. The vectors' inner product is the score."""
        tastes = self.model.tastes
        export(self.model, self.cards.table, tastes.ids, tastes.vectors, (), Path(folder))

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
        remarks = notes.on_person(self.catalogue, query, cohort)
        explain = partial(self._lister.explain, cohort, ranking)
        return self._answer(Listed(cohort.ids, ranking, remarks, explain), selection)

    def recommend_all(
        self,
        histories: "Dataset | None" = None,
        *,
        reasons: bool = False,
        ray: str | None = None,
        **options: Any,
    ) -> Iterator[Answer]:
        """Lists for every known user or for the users of `histories`, a batch at a time.

        The rows of `histories` add to those that a known user had in training. `ray` is "local"
        or a cluster's address, over which the batches are then spread.
        """
        selection = self.select(parse(Options, options))
        return self.answer_all([(audience_of(self.model, histories), selection)], reasons, ray)

    def answer_all(
        self, groups: Iterable[tuple[Audience, Selection]], reasons: bool, ray: str | None
    ) -> Iterator[Answer]:
        from palate.workers import workers
        from palate.workers.threads import Threads

        with workers(ray) if ray else nullcontext(Threads()) as pool:
            for audience, selection in groups:
                options = selection.options.model_copy(update={"among": None})  # It is applied.
                parts = audience.parts(max(1, PLACES_AT_A_TIME // pool_size(options.k)))
                batches = (Batch(part, options, selection.eligible, reasons) for part in parts)
                for listed in pool.map(Lister.batch, self._lister, batches):
                    yield self._answer(listed, selection)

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
            else self._lister.reasons.for_similar(other, recipe)
            for other in ranking.recipes[ranking.recipes != NONE].tolist()
        ]
        remarks = notes.on_original(self.catalogue, recipe) if query.healthier else []
        return self._answer(Listed(_alone(query.user), ranking, remarks, reasons.copy), selection)

    def search(self, text: str, **options: Any) -> Answer:
        """The recipes with these words in their name or ingredients, the best match first."""
        return self.answer_search(parse(SearchQuery, {"text": text, **options}))

    def answer_search(self, query: SearchQuery) -> Answer:
        matches = self._search.matches(query.text)
        selection = self.select(query, [matches.filter])
        found = top_by_score(matches.scores, query.k, cast(Flags, selection.eligible))
        ranking = Ranking(found.recipes, found.scores, np.zeros_like(found.recipes, bool))
        reasons = [
            Reason("Matches by name" if by_name else "Matches by ingredients")
            for by_name in matches.by_name[found.recipes[found.recipes != NONE]]
        ]
        return self._answer(Listed(_alone(query.user), ranking, [], reasons.copy), selection)

    def details(self, recipe: str | int) -> Details:
        """A recipe with its seven health criteria, and the line behind each allergen."""
        return details_of(self.catalogue, int(self.catalogue.find([str(recipe)])[0]))

    def with_recipes(self, data: "Dataset") -> "Recommender":
        """A model that also ranks these recipes, from their content. This one is unchanged."""
        from palate.data.dataset import dataset_for
        from palate.data.screenings import screened

        return self.with_screened(screened(dataset_for("with_recipes", data).described))

    def with_screened(self, recipes: pl.DataFrame) -> "Recommender":
        return Recommender(self.model.with_recipes(recipes)).without_recipes(self._retired_ids)

    def without_recipes(self, recipe_ids: Iterable[str]) -> "Recommender":
        """A model that never lists these recipes, though a like of one still tells of taste.

        That holds in this process: `save` and `export` write every recipe.
        """
        given = [recipe_ids] if isinstance(recipe_ids, str) else map(str, recipe_ids)
        ids = self._retired_ids.union(given)
        rows = self.catalogue.find([id_ for id_ in ids if id_ in self.catalogue])
        passes = np.ones(len(self.catalogue), bool)
        passes[rows] = False
        other = copy(self)
        other._retired_ids, other._retired = ids, [Filter("retired", passes)] if len(rows) else []
        return other

    def prepare(self, query: O) -> tuple["Recommender", O]:
        """Whom to ask, and what. A model with a database writes the user's stored rows in."""
        return self, query

    def select(self, options: Options, more: Sequence[Filter] = ()) -> Selection:
        """The recipes that pass the filters of `options`, and `more`."""
        return Selection(
            self.catalogue, options, [*self.filters.of(options), *self._retired, *more]
        )

    def person(self, query: Query) -> Cohort:
        told = query.seen or query.liked or query.disliked
        news = self._history(query) if told else _NO_NEWS
        row = -1 if query.afresh else self.model.tastes.row_of(query.user)
        return self.cohort(Audience(_alone(query.user), np.array([row]), news, []))

    def cohort(self, audience: Audience) -> Cohort:
        return self._lister.cohort(audience)

    def _history(self, query: Query) -> Histories:
        seen, liked, disliked = map(self.catalogue.find, (query.seen, query.liked, query.disliked))
        if both := set(liked) & set(disliked):
            raise PalateError(f"{self.catalogue.title(min(both))} is both liked and disliked.")
        recipes = np.concatenate([seen, liked, disliked])
        opinions = _OPINIONS.repeat([len(seen), len(liked), len(disliked)])
        return Histories.of(np.zeros(len(recipes), int), recipes, opinions, 1)

    def warm_up(self) -> None:
        """Work out now all that lists would on first use, so that none of them is slow."""
        self.ranker.indexed = True
        list(self.recommend(liked=self.catalogue.ids[0], variety=1))

    def _answer(self, listed: Listed, selection: Selection) -> Answer:
        ids, ranking = listed.ids, listed.ranking
        short = np.count_nonzero(ranking.recipes != NONE) < len(ids) * selection.options.k
        told = (*listed.remarks, *notes.on_selection(selection, bool(short)))
        return Answer(self.cards, ids, ranking, listed.explain, selection.avoided, told)


def _alone(user: str | None) -> pl.Series:
    return pl.Series([user], dtype=pl.String)
