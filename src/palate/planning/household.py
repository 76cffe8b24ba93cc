"""Everyone at the table: what all of them may eat, and how much each likes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from palate.data.schema import Opinion
from palate.planning.query import PlanQuery
from palate.ranking import notes
from palate.ranking.filters import Filter
from palate.ranking.query import Options, Query, parse
from palate.ranking.recommender import Recommender
from palate.ranking.selection import Selection
from palate.scoring.arrays import Flags, Floats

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
        cohorts = [model.person(member) for member in members]
        wanted = np.ones(len(model.catalogue), bool)
        wanted[model.catalogue.find(query.disliked)] = False
        for history in (cohort.histories for cohort in cohorts):
            wanted[history.rows.where(history.opinions == Opinion.DISLIKE).items] = False

        # Filters are made for each member, as merged options could hold only one course.
        filters = [each for asked in (query, *members) for each in model.select(asked).filters]
        avoided = parse(Options, {})
        for asked in (query, *members):
            avoided = parse(Options, {"avoid": asked.avoid, "diet": asked.diet}).within(avoided)
        selection = Selection(model.catalogue, avoided, [*filters, Filter("disliked", wanted)])
        remarks = [
            remark
            for member, cohort in zip(members, cohorts, strict=True)
            for remark in notes.on_person(model.catalogue, member, cohort)
        ]
        remarks += notes.on_selection(selection, short=False)
        scores = np.array([model.ranker.scores(cohort) for cohort in cohorts], float)
        return cls(members, selection, scores, remarks)

    @property
    def eligible(self) -> Flags:
        return cast(Flags, self.selection.eligible)  # There is always the filter of dislikes.

    def tastes(self, among: Flags) -> Floats:
        """Scores on one scale for all: 0 at the mean of these recipes and 1 at the best of them.

        A member who scores them all alike has NaN.
        """
        scores = self.scores[:, among] if among.any() else self.scores
        best = max(1, min(BEST, scores.shape[1] // 4))
        average = scores.mean(axis=1, keepdims=True)
        spread = np.partition(scores, -best)[:, -best:].mean(axis=1, keepdims=True) - average
        return (self.scores - average) / np.where(spread > 1e-9, spread, np.nan)

    def obstacles(self, among: Flags) -> str:
        """Which filters removed how many of these recipes."""
        removed: dict[str, Flags] = {}
        for each in self.selection.filters:
            removed[each.label] = removed.get(each.label, False) | (among & ~each.passes)
        counts = {label: flags.sum() for label, flags in removed.items() if flags.any()}
        return ", ".join(f'"{label}" removed {count:,}' for label, count in counts.items())
