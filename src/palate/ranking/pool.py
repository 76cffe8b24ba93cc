"""Candidates from several sources, and how the sources share the places of a list.

Places are allotted as seats are by a divisor method such as Sainte-Laguë's. A source's n-th best
candidate is due at (n + phase) / share, and a list is its user's candidates in the order in which
they are due. So every start of a list is in proportion, and a source that runs out costs no place.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from palate.scoring.arrays import Flags, Floats, Ints, best_first, ranks_in_groups
from palate.scoring.topk import NONE

RANK_OFFSET = 8
"""A ranked candidate's utility is −log(rank + 8), which follows the log chance of a like."""
TASTE_PHASE = 0.3
"""Below a half, so that the likeliest recipe opens a list unless interests have most of it."""
ROUND_GROWTH = 4
TASTE, NEW = -1, -2


class Sources(NamedTuple):
    """Each serves one user. Source u is user u's taste, which has the places that others leave."""

    users: Ints
    interests: Ints
    """The row of the interest that it is for, or else `TASTE` or `NEW`."""
    shares: Floats
    phases: Floats

    def plus(self, other: "Sources") -> "Sources":
        return Sources(*_concatenated(self, other))


class Pool(NamedTuple):
    """A batch of users' candidates. Every array has an entry for each candidate."""

    sources: Sources
    source: Ints
    recipes: Ints
    utilities: Floats
    """Comparable within one source. They are like log-odds, so penalties are subtracted."""
    suits: Flags
    """Whether the user is expected to like it at least as much as the average user does."""
    promoted: Flags
    """Whether the health dial gave it the place of a less healthy recipe."""

    @classmethod
    def of(cls, sources: Sources, source: Ints, recipes: Ints, utilities: Floats) -> Self:
        count = len(recipes)
        return cls(sources, source, recipes, utilities, np.ones(count, bool), np.zeros(count, bool))

    @classmethod
    def ranked(cls, recipes: Ints, suits: Flags | None = None, shares: Floats | float = 1) -> Self:
        """One source for each row of (users, candidates) recipes, which are best first.

        Only ranks count, so a dial's setting means about the same on any model and data.
        """
        users, ranks = filled = np.nonzero(recipes != NONE)
        each, ones = np.arange(len(recipes)), np.ones(len(recipes))
        sources = Sources(each, np.full(len(each), TASTE), shares * ones, TASTE_PHASE * ones)
        pool = cls.of(sources, users, recipes[filled], -np.log(ranks + RANK_OFFSET))
        return pool if suits is None else pool._replace(suits=suits[filled])

    def plus(self, other: "Pool") -> "Pool":
        """Both pools' sources and candidates, this one's first."""
        other = other._replace(source=other.source + len(self.sources.users))
        sources = self.sources.plus(other.sources)
        return Pool(sources, *_concatenated(self[1:], other[1:]))

    @property
    def users(self) -> Ints:
        return self.sources.users[self.source]

    @property
    def is_new(self) -> Flags:
        is_new: Flags = self.sources.interests[self.source] == NEW
        return is_new

    def take(self, candidates: Ints | Flags | slice) -> "Pool":
        return Pool(
            self.sources,
            self.source[candidates],
            self.recipes[candidates],
            self.utilities[candidates],
            self.suits[candidates],
            self.promoted[candidates],
        )

    def penalised(self, penalties: Floats) -> Self:
        return self._replace(utilities=self.utilities - penalties)

    def allotted(self) -> "Pool":
        """Sorted by user, and then by place in their list."""
        order = best_first(self.source, self.utilities)
        source, sources = self.source[order], self.sources
        due = (ranks_in_groups(source) + sources.phases[source]) / sources.shares[source]
        return self.take(order[best_first(sources.users[source], -due)])

    def with_new_spaced(self) -> "Pool":
        """From list order, with each new recipe at the very place where it is due.

        It would come sooner wherever another source has run out.
        """
        users, is_new, sources = self.users, self.is_new, self.sources
        if not is_new.any():
            return self
        due = np.empty(len(users))
        due[~is_new] = ranks_in_groups(users[~is_new]) + 0.5
        source, earlier = self.source[is_new], ranks_in_groups(users[is_new])
        due[is_new] = (earlier + sources.phases[source]) / sources.shares[source] - earlier
        return self.take(best_first(users, -due))

    def places(self) -> Ints:
        """Each candidate's place in its user's list, from 0, if the pool is in that order."""
        return ranks_in_groups(self.users)

    def as_lists(self, users: int, places: int | None = None) -> Ints:
        """(users, places) recipes, by default as wide as need be. A short list ends in `NONE`."""
        filled = self.places()
        lists = np.full((users, max(filled.max(initial=-1) + 1, places or 0)), NONE)
        lists[self.users, filled] = self.recipes
        return lists[:, :places]


def _concatenated(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    return [np.concatenate(pair) for pair in zip(first, second, strict=True)]


Round = Callable[[int, Pool | None], Pool]
"""From a number of places and what is listed so far, to each user's next candidates in order."""


def in_rounds(candidates: Round, users: int, length: int, first_round: int) -> Pool:
    """Each user's list of up to `length` places, in order.

    The rounds' sizes do not depend on `length`, so a list is the start of any longer one.
    """
    listed: Pool | None = None
    places, filled = first_round, 0
    while True:
        wanted = min(places, length - filled)
        pool = candidates(places, listed)
        pool = pool.take(pool.places() < wanted)
        listed = pool if listed is None else _followed_by(listed, pool)
        filled += wanted
        has_run_out = np.bincount(pool.users, minlength=users) < wanted
        if filled == length or has_run_out.all():
            return listed
        places *= ROUND_GROWTH


def _followed_by(first: Pool, second: Pool) -> Pool:
    both = first.plus(second)
    return both.take(np.argsort(both.users, kind="stable"))
