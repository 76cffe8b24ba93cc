"""Those who eat: what all of them may have, and what each of them likes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast
from zlib import crc32

import numpy as np

from palate.data.schema import Opinion
from palate.planning.query import PlanQuery
from palate.ranking import results
from palate.ranking.eligibility import Eligibility, Filter
from palate.ranking.pipeline import Pipeline
from palate.ranking.pool import Pool
from palate.ranking.query import Options, Query, parse
from palate.ranking.reasons import LEAST_RESEMBLANCE
from palate.ranking.users import Users
from palate.scoring.arrays import Flags, Floats, Ints

BEST = 14
"""A member's taste is 1 at the mean score of this many of their best recipes."""
MOST_LIKES = 500
LISTED, HALF_TASTE_RANK = 300, 80
"""How much of a member's list counts, and the place at which it counts half."""


@dataclass(frozen=True, eq=False)
class Diners:
    pipeline: Pipeline
    members: Sequence[Query]
    users: Sequence[Users]
    eligibility: Eligibility
    """Everyone's restrictions and dislikes."""
    scores: Floats  # (members, recipes)
    notes: list[str]

    @classmethod
    def of(cls, pipeline: Pipeline, query: PlanQuery, members: Sequence[Query]) -> Self:
        users = [Users.asking(pipeline.model, member) for member in members]
        wanted = np.ones(len(pipeline.catalogue), bool)
        wanted[pipeline.catalogue.find(query.disliked)] = False
        for history in (user.histories for user in users):
            wanted[history.rows.where(history.opinions == Opinion.DISLIKE).items] = False

        # Filters are made for each member, as in merged options one's courses would replace all.
        filters = [
            each for asked in (query, *members) for each in pipeline.eligibility(asked).filters
        ]
        avoided = parse(Options, {})
        for asked in (query, *members):
            avoided = parse(Options, {"avoid": asked.avoid, "diet": asked.diet}).within(avoided)
        eligibility = Eligibility(
            pipeline.catalogue, avoided, [*filters, Filter("disliked", wanted)]
        )
        remarks = [
            remark
            for member, user in zip(members, users, strict=True)
            for remark in results.notes_on_user(pipeline.catalogue, member, user)
        ]
        remarks += results.notes_on_filters(eligibility, short=False)
        retriever = pipeline.ranker.retriever
        scores = np.array([retriever.scores(user, query.discovery) for user in users], float)
        return cls(pipeline, members, users, eligibility, scores, remarks)

    @property
    def eligible(self) -> Flags:
        return cast(Flags, self.eligibility.flags)  # There is always the filter of dislikes.

    def tastes(self, among: Flags) -> Floats:
        """Scores on one scale for all: 0 at the mean of these recipes and 1 at the best of them.

        A member who scores them all alike has NaN.
        """
        scores = self.scores[:, among] if among.any() else self.scores
        best = max(1, min(BEST, scores.shape[1] // 4))
        average = scores.mean(axis=1, keepdims=True)
        spread = np.partition(scores, -best)[:, -best:].mean(axis=1, keepdims=True) - average
        return (self.scores - average) / np.where(spread > 1e-9, spread, np.nan)

    def lists(self, among: Flags, discovery: float) -> tuple[Floats, Flags]:
        """Two (members, recipes) arrays from each member's own list of these recipes.

        The vectors alone favour bestsellers, and a list also follows interests and habits. The
        first array falls from 1 with a recipe's place. The second flags those that resemble a like.
        """
        options = parse(
            Options, {"k": LISTED, "health": 0, "discovery": discovery, "repeats": True}
        )
        ranker, half = self.pipeline.ranker, min(HALF_TASTE_RANK, among.sum() / 10)
        tastes, near = np.zeros(self.scores.shape), np.zeros(self.scores.shape, bool)
        for member, user in enumerate(self.users):
            if user.personal[0] and among.any():
                listed = ranker.for_users(user, options, among)[0].filled
                tastes[member, listed] = 1 / (1 + np.arange(len(listed)) / half)
                liked = user.histories.liked.items[-MOST_LIKES:]
                cosines = ranker.explainer.traits.cosines(listed, liked)
                near[member, listed] = cosines.max(axis=1, initial=0) >= LEAST_RESEMBLANCE
        return tastes, near

    def likes_behind(self, recipes: Ints) -> list[tuple[str | None, int] | None]:
        """For each recipe, a member and the like of theirs that speaks for it, if any does."""
        found: list[tuple[str | None, int] | None] = [None] * len(recipes)
        for member, user in zip(self.members, self.users, strict=True):
            if len(user.histories.liked.items):
                explainer = self.pipeline.ranker.explainer
                reasons = explainer.for_users(user, Pool.ranked(recipes[None]), None)
                for at, reason in enumerate(reasons):
                    if reason.because and (not found[at] or reason.because[0] == recipes[at]):
                        found[at] = member.user, reason.because[0]
        return found

    @cached_property
    def seed(self) -> int:
        """A number that differs between households, so that their plans do too."""
        whom = [(member.user, sorted(member.liked) * (not member.user)) for member in self.members]
        return crc32(ascii(whom).encode())

    def obstacles(self, among: Flags) -> str:
        """Which filters removed how many of these recipes."""
        removed: dict[str, Flags] = {}
        for each in self.eligibility.filters:
            removed[each.label] = removed.get(each.label, False) | (among & ~each.passes)
        counts = {label: flags.sum() for label, flags in removed.items() if flags.any()}
        return ", ".join(f'"{label}" removed {count:,}' for label, count in counts.items())
