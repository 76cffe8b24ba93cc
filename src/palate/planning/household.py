"""Everyone at the table: what all of them may eat, and how much each likes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from palate.data.schema import Opinion
from palate.errors import PalateError
from palate.planning.query import MOST_MEMBERS, PlanQuery
from palate.ranking import notes
from palate.ranking.filters import Filter
from palate.ranking.query import Options, Query, parse
from palate.ranking.recommender import Recommender
from palate.ranking.selection import Selection
from palate.ranking.tastes import Cohort, Histories
from palate.scoring.arrays import Flags, Floats, Rows

BEST = 14
"""A member's taste is 1 at the mean score of this many of their best recipes."""


@dataclass(frozen=True, eq=False)
class Household:
    members: Sequence[Query]
    selection: Selection
    """Everyone's restrictions and dislikes."""
    scores: Floats  # (members, recipes)
    notes: list[str]

    @classmethod
    def of(cls, model: Recommender, query: PlanQuery, members: Sequence[Query]) -> Self:
        if not 1 <= len(members) <= MOST_MEMBERS:
            raise PalateError(f"A household has from 1 to {MOST_MEMBERS} members.")
        cohorts = [model.person(member) for member in members]
        wanted = np.ones(len(model.catalogue), bool)
        wanted[model.catalogue.find(query.disliked)] = False
        for history in (cohort.histories for cohort in cohorts):
            wanted[history.where(history.opinions == Opinion.DISLIKE).items] = False

        # Filters are made for each member, as merged options could hold only one course.
        filters = [each for asked in (query, *members) for each in model.select(asked).filters]
        avoided = parse(Options, {})
        for asked in (query, *members):
            avoided = parse(Options, {"avoid": asked.avoid, "diet": asked.diet}).within(avoided)
        selection = Selection(model.catalogue, avoided, [*filters, Filter("disliked", wanted)])
        remarks = [
            remark
            for member, cohort in zip(members, cohorts, strict=True)
            for remark in notes.on_person(model.model, member, cohort)
        ]
        remarks += notes.on_selection(selection, short=False)
        return cls(members, selection, np.stack([_scores(model, c) for c in cohorts]), remarks)

    @cached_property
    def eligible(self) -> Flags:
        return np.logical_and.reduce([each.passes for each in self.selection.filters])

    def tastes(self, among: Flags) -> Floats:
        """Scores on one scale for all: 0 at the mean of these recipes and 1 at the best of them.

        A member who scores them all alike has NaN.
        """
        scores = self.scores[:, among] if among.any() else self.scores
        best = max(1, min(BEST, scores.shape[1] // 4))
        average = scores.mean(axis=1, keepdims=True)
        spread = np.sort(scores)[:, -best:].mean(axis=1, keepdims=True) - average
        return (self.scores - average) / np.where(spread > 1e-9, spread, np.nan)

    def obstacles(self, among: Flags) -> str:
        """Which filters removed how many of these recipes."""
        removed: dict[str, Flags] = {}
        for each in self.selection.filters:
            removed[each.label] = removed.get(each.label, False) | (among & ~each.passes)
        counts = {label: flags.sum() for label, flags in removed.items() if flags.any()}
        return ", ".join(f'"{label}" removed {count:,}' for label, count in counts.items())


def _scores(model: Recommender, cohort: Cohort) -> Floats:
    """One person's score for every recipe, those in their history too."""
    count, nothing = len(model.catalogue), np.empty(0, int)
    everything = parse(Options, {"health": 0}).model_copy(update={"k": count})
    unseen = replace(cohort, histories=Histories(Rows.single(nothing), nothing))
    ranking = model.ranker.for_cohort(unseen, everything, None)
    scores = np.empty(count)
    scores[ranking.recipes[0]] = ranking.scores[0]
    return scores
