"""What a history says of its user: their interests, leanings and habits.

A like is evidence of an interest if it shares a trait with the user's other likes far more often
than chance would have it or, in a short history, if few others like that recipe. Any other like
is put down to mainstream taste, which the model's vectors predict better.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from palate.data.schema import Opinion
from palate.food.restrictions import DIETS
from palate.ranking.traits import Profiles, Traits
from palate.scoring.arrays import (
    Csr,
    Flags,
    Floats,
    Ints,
    best_first,
    distinct,
    pair_keys,
    ranks_in_groups,
    split_keys,
)
from palate.trained.catalogue import Catalogue
from palate.trained.users import Histories

SIGNIFICANT = 3.0
"""The log-likelihood ratio at which a shared trait is as likely an interest as it is chance."""
BEYOND_DOUBT = 10.0
"""An interest with this ratio gets its places, however mainstream the rest of the history is."""
GROUPED_FROM = 0.08
"""Likes form one interest if the trait that they share has at least this much evidence."""
OBSCURE_LIKES = 2.0
"""A recipe with this many times the mean number of likes is half obscure."""
SHORT_HISTORY = 14
"""Obscurity counts half in a history of this length. In a longer one, the vectors take it in."""
EVEN_EVIDENCE, STEEPNESS = 0.645, 4
"""The mean evidence at which interests get half of their most, and how fast that share rises."""
MOST_SHARE = 0.9
FIRST_SHARE, FIRST_LIKES = 0.66, 2.9
"""Even bestsellers steer a newcomer's list by this share, which halves at this many likes."""
LEAST_SHARE = 0.02
MOST_INTERESTS = 12
SHARED_TRAIT_BOOST = 2.0
UNSHARED_TRAIT_WEIGHT = 0.1
DISLIKE_WEIGHT = 8.0
"""A disliked recipe's traits count this many times as much as all liked ones together."""

HABITS = (DIETS["vegetarian"], DIETS["pescatarian"], {"pork"}, {"egg"}, {"milk"}, {"gluten"})
"""Sets of foods that many people keep away from without saying so."""
HABIT_PRIOR = 0.03
LAPSE_RATE = 0.02
"""The share of someone's likes that break a habit which they do have."""


@dataclass(frozen=True, eq=False)
class Interests:
    """The groups of alike likes of a batch of users, sorted by user and then by falling share."""

    users: Ints
    shares: Floats
    """Of that user's places. What is left of them goes to mainstream taste."""
    likes: Csr
    profiles: Profiles
    """A row of unit length for each interest."""


_NOTHING = np.zeros(0, int)
_NO_INTERESTS = Interests(
    _NOTHING,
    np.zeros(0),
    Csr(np.zeros(1, int), _NOTHING),
    Profiles(_NOTHING, _NOTHING, np.zeros(0, np.float32)),
)


@dataclass(frozen=True, eq=False)
class Preferences:
    """Of a batch of users."""

    interests: Interests
    leanings: Profiles
    """A row for each user: positive for liked traits, most if shared, and negative for disliked."""
    habits: Floats
    """(users, habits): the probability that they keep away from each of `HABITS`."""


@dataclass(frozen=True, eq=False)
class _LikedTraits:
    """Each trait of each like, and each distinct pair of a user and a trait: a cell."""

    likes: Ints
    weights: Floats
    cells: Ints
    """These three have an entry for each trait of each like, and the rest one for each cell."""
    keys: Ints
    counts: Ints
    surprise: Floats
    """The Poisson log-likelihood ratio of the trait's count in the user's other likes."""
    evidence: Floats
    """From 0 to 1: the share of that count that is beyond chance, if it is significant."""

    @classmethod
    def of(cls, liked: Csr, traits: Traits, base_rates: Floats) -> Self:
        likes, terms, weights = traits.entries(liked.items)
        keys, cells = distinct(pair_keys(liked.owners[likes], terms))
        (users, terms), counts = split_keys(keys), np.bincount(cells)
        others, expected = counts - 1, (liked.sizes - 1)[users] * base_rates[terms]
        by_chance = np.minimum((expected + 1e-9) / (others + 1e-9), 1)
        surprise = others * (by_chance - 1 - np.log(by_chance))
        evidence = (1 - by_chance) / (1 + np.exp(SIGNIFICANT - surprise))
        weights = weights * (1 + SHARED_TRAIT_BOOST * evidence[cells])
        return cls(likes, weights, cells, keys, counts, surprise, evidence)

    def most_surprising(self) -> Ints:
        """One cell for each like. Of equally surprising traits, it is the heaviest."""
        starts = self.likes.searchsorted(np.arange(self.likes[-1] + 1 if len(self.likes) else 0))
        surprise = self.surprise[self.cells]
        highest = np.flatnonzero(surprise == np.maximum.reduceat(surprise, starts)[self.likes])
        return self.cells[highest[highest.searchsorted(starts)]]


@dataclass(frozen=True, eq=False)
class Profiler:
    """Reads preferences from histories. It needs nothing from a model but its like counts."""

    catalogue: Catalogue
    traits: Traits

    def preferences(self, histories: Histories, odds: float) -> Preferences:
        """`odds` multiplies the odds that a place goes to an interest."""
        liked = histories.liked.where(self.traits.described[histories.liked.items])
        found = _LikedTraits.of(liked, self.traits, self._base_rates)
        evidence = histories.liked.sums(self._habit_evidence[histories.liked.items])
        return Preferences(
            self._interests(liked, np.maximum(histories.liked.sizes, 1), found, odds),
            self._leanings(found, histories.rows.where(histories.opinions == Opinion.DISLIKE)),
            HABIT_PRIOR / (HABIT_PRIOR + (1 - HABIT_PRIOR) * np.exp(np.minimum(-evidence, 50))),
        )

    def _interests(self, liked: Csr, lengths: Ints, found: _LikedTraits, odds: float) -> Interests:
        """Likes with the same most surprising trait form a group. Any other is a group alone."""
        owners, cells = liked.owners, found.most_surprising()
        shared = found.evidence[cells]
        obscure = self._obscurity[liked.items] / (1 + (lengths[owners] / SHORT_HISTORY) ** 2)
        evidence = 1 - (1 - shared) * (1 - obscure)
        totals = np.bincount(owners, evidence, len(liked))
        together = _share_of_interests(totals / lengths, lengths) / np.maximum(totals, 1e-9)
        certain = shared * (found.surprise[cells] >= BEYOND_DOUBT) * (MOST_SHARE / lengths)[owners]
        shares = np.maximum(evidence * together[owners], certain)
        totals = np.bincount(owners, shares, len(liked))
        scales = odds / (odds * totals + np.maximum(1 - totals, 1 - MOST_SHARE))
        if (scales * totals).max() < LEAST_SHARE:  # As for most long histories.
            return _NO_INTERESTS
        shares *= scales[owners]

        labels = np.where(shared > GROUPED_FROM, cells, len(found.keys) + np.arange(len(cells)))
        keys, groups = distinct(pair_keys(owners, labels))
        users, shares = split_keys(keys)[0], np.bincount(groups, shares).astype(float)
        order = best_first(users, shares)
        kept = order[(ranks_in_groups(users) < MOST_INTERESTS) & (shares[order] >= LEAST_SHARE)]
        numbers = np.full(len(shares), -1)
        numbers[kept] = np.arange(len(kept))
        of_likes = numbers[groups]
        members, entries = of_likes >= 0, np.flatnonzero(of_likes[found.likes] >= 0)
        terms = split_keys(found.keys[found.cells[entries]])[1]
        profiles = Profiles.summed(of_likes[found.likes[entries]], terms, found.weights[entries])
        likes = Csr.from_pairs(of_likes[members], liked.items[members], len(kept))
        return Interests(users[kept], shares[kept], likes, profiles.normalised())

    def _leanings(self, found: _LikedTraits, disliked: Csr) -> Profiles:
        """A disliked trait counts less the more of the user's likes have it too."""
        weights = np.bincount(found.cells, found.weights) * (UNSHARED_TRAIT_WEIGHT + found.evidence)
        liking = Profiles(*split_keys(found.keys), weights.astype(np.float32)).normalised()
        if not len(disliked.items):
            return liking
        dislikes, terms, weights = self.traits.entries(disliked.items)
        keys = np.concatenate([found.keys, pair_keys(disliked.owners[dislikes], terms)])
        keys, cells = distinct(keys)
        ratings = np.bincount(cells, np.concatenate([found.counts, np.ones(len(terms))]))
        against = -DISLIKE_WEIGHT * weights / ratings[cells[len(found.keys) :]]
        signed = np.bincount(cells, np.concatenate([liking.weights, against]))
        return Profiles(*split_keys(keys), signed.astype(np.float32))

    @cached_property
    def breaks_habits(self) -> Flags:
        """(recipes, habits)."""
        foods = self.catalogue.recipes["foods"]
        rows = pl.DataFrame({"foods": foods}).with_row_index().explode("foods")
        flags = np.zeros((len(foods), len(HABITS)), bool)
        for habit, avoided in enumerate(HABITS):
            flags[rows.filter(pl.col("foods").is_in(list(avoided)))["index"], habit] = True
        return flags

    @cached_property
    def _habit_evidence(self) -> Floats:
        """(recipes, habits): the log-likelihood ratio that a like gives for each habit.

        It is measured within a course: a cake without egg says much, and one without meat nothing.
        """
        courses, known = self.catalogue.numbered("course"), self.catalogue.listed_in_full
        likes = self.catalogue.smoothed_likes * known
        breaking = [np.bincount(courses, likes * column) for column in self.breaks_habits.T]
        rates = np.column_stack(breaking) / np.maximum(np.bincount(courses, likes), 1e-9)[:, None]
        rates = rates.clip(LAPSE_RATE, 1 - LAPSE_RATE).astype(np.float32)
        if_broken, if_kept = np.log(LAPSE_RATE / rates), np.log((1 - LAPSE_RATE) / (1 - rates))
        return np.where(self.breaks_habits, if_broken[courses], if_kept[courses] * known[:, None])

    @cached_property
    def _base_rates(self) -> Floats:
        """For each trait, the share of all likes that have it."""
        likes = self.catalogue.smoothed_likes * self.traits.described
        terms = self.traits.terms
        totals = np.bincount(terms.ravel(), likes.repeat(terms.shape[1]), self.traits.width)
        return totals / max(float(likes.sum()), 1e-9)

    @cached_property
    def _obscurity(self) -> Floats:
        counts = self.catalogue.like_counts
        mean = max(float(counts.sum()) / max(int(np.count_nonzero(counts)), 1), 1)
        return 1 / (1 + counts / (OBSCURE_LIKES * mean))


def _share_of_interests(mean_evidence: Floats, lengths: Ints) -> Floats:
    """The share of each user's places for all their interests together.

    Most histories have a few chance resemblances, so it stays near 0 until most likes agree.
    """
    pro = (mean_evidence / EVEN_EVIDENCE) ** STEEPNESS
    agreed = pro / (pro + ((1 - mean_evidence) / (1 - EVEN_EVIDENCE)) ** STEEPNESS)
    return np.maximum(MOST_SHARE * agreed, FIRST_SHARE / (1 + (lengths / FIRST_LIKES) ** 3))
