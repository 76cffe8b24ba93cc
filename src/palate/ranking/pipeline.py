"""The path of a request: users, eligible recipes, ranked lists, results."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
import polars as pl

from palate.ranking import results
from palate.ranking.candidates import allowed_recipes, candidate_count
from palate.ranking.eligibility import Eligibility, Filter, Filters
from palate.ranking.query import BatchQuery, Options, Query, SearchQuery, SimilarQuery
from palate.ranking.ranker import Ranker
from palate.ranking.reasons import Reason
from palate.ranking.results import Answer
from palate.ranking.search.index import TextIndex
from palate.ranking.starters import starters
from palate.ranking.swaps import Swaps
from palate.ranking.users import Users
from palate.scoring.arrays import Csr, Flags, Ints
from palate.scoring.topk import Candidates
from palate.trained.model import TrainedModel
from palate.trained.users import Histories

CANDIDATES_AT_A_TIME = 50_000
"""Many users are cut into batches that have about this many candidates in all."""


class Pipeline:
    """The stages for one model, with what they cache."""

    def __init__(self, model: TrainedModel) -> None:
        self.model, self.catalogue = model, model.catalogue
        self.filters = Filters(model.catalogue)
        self.ranker = Ranker(model)
        self._text_index = TextIndex(model.catalogue)
        self.retired: frozenset[str] = frozenset()
        self._retired_filters: list[Filter] = []

    def __reduce__(self) -> tuple[type["Pipeline"], tuple[TrainedModel]]:
        return Pipeline, (self.model,)  # A worker builds its own caches, and needs no filters.

    def recommend(self, query: Query) -> Answer:
        users = Users.asking(self.model, query)
        eligibility = self.eligibility(query)
        lists, explain = self.ranker.for_users(users, query, eligibility.flags)
        notes = results.notes_on_user(self.catalogue, query, users)
        answer = Answer.of(users.ids, lists, explain, eligibility, notes)
        return replace(answer, is_popular=not users.personal[0])

    def recommend_all(
        self,
        query: BatchQuery,
        ids: pl.Series,
        rows: Ints,
        new: Histories,
        sent: Csr,
        groups: Iterable[tuple[Ints, Eligibility]],
        notes: Sequence[str],
    ) -> Iterator[Answer]:
        """Lists for many users, given as for `Users.of`, in batches on threads or on Ray.

        Each of `groups` has the indices of users for whom the same recipes are eligible.
        """
        from palate.workers import workers
        from palate.workers.pool import Threads

        large = ("among", "histories", "users", "sent")
        options = query.model_copy(update=dict.fromkeys(large))
        size = max(1, CANDIDATES_AT_A_TIME // candidate_count(query.end))
        with workers(query.ray) if query.ray else nullcontext(Threads()) as pool:
            for group, eligibility in groups:
                batches = np.split(group, range(size, len(group), size))
                jobs = (
                    _BatchJob(
                        ids.gather(batch),
                        rows[batch],
                        new.take(batch),
                        sent.take(batch),
                        options,
                        eligibility.flags,
                    )
                    for batch in batches
                )
                done = zip(batches, pool.map(_run_batch, self, jobs), strict=True)
                for batch, (lists, reasons, all_personal) in done:
                    told = [*notes, *([] if all_personal else [results.POPULAR_NOTE])]
                    explain = reasons.copy if query.reasons else None
                    yield Answer.of(ids.gather(batch), lists, explain, eligibility, told)

    def similar(self, query: SimilarQuery) -> Answer:
        recipe = int(self.catalogue.find([query.recipe])[0])
        swaps = Swaps(self.catalogue, recipe) if query.healthier else None
        eligibility = self.eligibility(query, swaps.filters if swaps else [])
        lists = self.ranker.similar_to(recipe, query, eligibility.flags)
        reasons = [
            Reason(swaps.reason(other))
            if swaps
            else self.ranker.explainer.for_similar(other, recipe)
            for other in lists.filled.tolist()
        ]
        changes = tuple(swaps.changes(eligibility)) if swaps else ()
        notes = [*swaps.notes(eligibility), *map(str, changes)] if swaps else []
        answer = Answer.of(_only(query.user), lists, reasons.copy, eligibility, notes)
        return replace(answer, changes=changes)

    def search(self, query: SearchQuery) -> Answer:
        from palate.ranking.search.matches import Matches
        from palate.ranking.search.understanding import understand

        asked = understand(query.text, self._text_index, is_pantry=query.pantry)
        matches = Matches(self._text_index, asked)
        courses = self.filters.of(Options.model_construct(course=tuple(asked.courses)))
        eligibility = self.eligibility(matches.options(query), [*courses, *matches.filters])
        user, eligible = Users.asking(self.model, query), cast(Flags, eligibility.flags)
        lists = matches.page(eligible, self.ranker.retriever, user, query)
        reasons = [Reason(matches.reason(recipe)) for recipe in lists.filled.tolist()]
        answer = Answer.of(user.ids, lists, reasons.copy, eligibility, list(matches.notes()))
        return replace(answer, understood=matches.understood)

    def starters(self, query: Query) -> Answer:
        """The same tiles whatever the user has liked, so that they stay put while being picked."""
        eligibility = self.eligibility(query)
        rows = starters(self.model, eligibility.flags, query.end)[query.offset :]
        lists = Candidates(rows[None], self.catalogue.like_counts[None, rows].astype(np.float32))
        return Answer.of(_only(query.user), lists, None, eligibility, [])

    def eligibility(self, options: Options, more: Sequence[Filter] = ()) -> Eligibility:
        """The recipes that pass the filters of `options`, and `more`."""
        filters = [*self.filters.of(options), *self._retired_filters, *more]
        return Eligibility(self.catalogue, options, filters)

    def with_retired(self, recipe_ids: frozenset[str]) -> Self:
        """The same stages and caches, with these recipes as the ones that are never listed."""
        rows = self.catalogue.find([id_ for id_ in recipe_ids if id_ in self.catalogue])
        passes = allowed_recipes(len(self.catalogue), None, rows)
        other = object.__new__(type(self))  # `copy` would go through `__reduce__`.
        vars(other).update(vars(self))
        other.retired = recipe_ids
        other._retired_filters = [Filter("retired", passes, is_subject=True)] if len(rows) else []
        return other

    def with_recipes(self, recipes: pl.DataFrame) -> "Pipeline":
        """For the model with these described recipes added."""
        return Pipeline(self.model.with_recipes(recipes)).with_retired(self.retired)

    def warm_up(self) -> None:
        """Fill now the caches that lists would fill on first use, so that none of them is slow."""
        self.ranker.retriever.use_index = True
        list(self.recommend(Query(liked=self.catalogue.ids[0], variety=1)))


@dataclass(frozen=True, eq=False)
class _BatchJob:
    """What a worker is sent, besides the model."""

    ids: pl.Series
    rows: Ints
    new: Histories
    sent: Csr
    query: BatchQuery
    eligible: Flags | None


def _run_batch(pipeline: Pipeline, job: _BatchJob) -> tuple[Candidates, list[Reason], bool]:
    """The lists, any reasons, and whether every list is personal."""
    users = Users.of(pipeline.model, job.ids, job.rows, job.new)
    lists, explain = pipeline.ranker.for_users(users, job.query, job.eligible, job.sent)
    return lists, explain() if job.query.reasons else [], bool(users.personal.all())


def _only(user: str | None) -> pl.Series:
    return pl.Series([user], dtype=pl.String)
