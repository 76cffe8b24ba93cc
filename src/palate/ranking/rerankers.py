"""Re-rankers: each takes a pool of candidates, and returns it with new utilities or in a new order.

They run in the order of this file. None looks at the length of the list, except to stop early.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from palate.food.health import HEALTHY_POINTS, Health
from palate.ranking.interests import Preferences, Profiler
from palate.ranking.kinds import Kinds
from palate.ranking.pool import RANK_OFFSET, Pool
from palate.ranking.similarity import Similarity
from palate.scoring.arrays import Csr, Ints, best_first, repeats_before, stable_order

Reranker = Callable[[Pool], Pool]

# A penalty of 1 moves a user's best candidate down to about the 15th place.
LEANING_UTILITY = 0.8
HABIT_PENALTY = 4.0
CONDIMENT_PENALTY = 1.1
CONDIMENT_LOVER = 0.2
"""Someone with this share of condiments among their likes has asked for more."""
VERSION_PENALTY, DISH_PENALTY = 2.0, 0.4
"""For each earlier version of a recipe, and each earlier place of a dish beyond its likes."""
MOST_EXCESS = 4
COURSE_PENALTY = 1.2
"""For e times as many places of a group of courses as its share of the likes would get."""
MOST_VERSIONS = 2
"""Further versions of one recipe go behind all other candidates."""
LAST = -50.0
WEIGHT_AT_HALF, WEIGHT_AT_FULL = 0.35, 2.5
"""The utility of one WHO point at these positions of the dial."""
VARIETY_PENALTY = 8.0
"""The utility that an exact duplicate loses at full variety."""
SAME_DISH, SAME_FAMILY = 0.8, 0.45
"""The least similarity of two recipes for one dish, and for one family of dishes."""


@dataclass(frozen=True, eq=False)
class Leanings:
    """Raises what resembles a user's likes. Lowers what resembles a dislike or breaks a habit."""

    profiler: Profiler
    preferences: Preferences
    strength: float

    def __call__(self, pool: Pool) -> Pool:
        users, recipes = pool.users, pool.recipes
        order, leaning = stable_order(users), np.empty(len(users))
        traits = self.profiler.traits
        leaning[order] = self.preferences.leanings.dot(traits, users[order], recipes[order])
        breaks = self.profiler.breaks_habits.take(recipes, axis=0)
        broken = np.vecdot(self.preferences.habits.take(users, axis=0), breaks).clip(max=1)
        return pool.penalised(self.strength * (HABIT_PENALTY * broken - LEANING_UTILITY * leaning))


@dataclass(frozen=True, eq=False)
class Condiments:
    """Lowers seasonings, sauces and frostings, except for users who often like them."""

    kinds: Kinds
    liked: Csr
    strength: float

    def __call__(self, pool: Pool) -> Pool:
        liked, condiments = self.liked, self.kinds.condiments
        is_lover = liked.where(condiments[liked.items]).sizes > CONDIMENT_LOVER * liked.sizes
        unasked = condiments[pool.recipes] & ~is_lover[pool.users]
        pool = pool.penalised(self.strength * CONDIMENT_PENALTY * unasked)
        return pool._replace(suits=pool.suits & ~unasked)


@dataclass(frozen=True, eq=False)
class Crowding:
    """Puts the pool in list order, with no recipe twice, and lowers what there is too much of.

    That is another version of a recipe above it, and a dish or a group of courses that is listed
    more than the user likes it. The last is calibration (Steck, 2018), in one pass.
    """

    kinds: Kinds
    liked: Csr
    strength: float

    def __call__(self, pool: Pool) -> Pool:
        kinds, pool = self.kinds, pool.allotted()
        if len(pool.sources.users) > len(self.liked):
            pool = pool.take(repeats_before(pool.users, pool.recipes) == 0)
        users, recipes = pool.users, pool.recipes
        versions = repeats_before(users, kinds.versions[recipes])

        dishes = kinds.catalogue.numbered("dish")[recipes]
        of_dish = repeats_before(users, dishes) - kinds.dish_counts(self.liked)[users, dishes]

        groups = kinds.groups[recipes]
        due = kinds.course_shares(self.liked)[users, groups] * pool.places()
        of_course = np.log((repeats_before(users, groups) + 1) / (due + 1))

        penalties = (
            VERSION_PENALTY * versions
            + DISH_PENALTY * np.minimum(of_dish, MOST_EXCESS) * ((of_dish > 0) & (dishes > 0))
            + COURSE_PENALTY * np.maximum(of_course, 0) * (pool.source == users)
        )
        surplus = versions >= MOST_VERSIONS  # These join the end of the user's taste source.
        utilities = np.where(surplus, LAST - versions, pool.utilities - self.strength * penalties)
        return pool._replace(
            source=np.where(surplus, users, pool.source), utilities=utilities
        ).allotted()


@dataclass(frozen=True, eq=False)
class HealthDial:
    """Reorders each source by utility plus health. The pool must be in list order, and stays so.

    Each place stays with its source, so a curry gives way to a healthier curry. A healthy recipe
    that does not suit the user stays where it is, or it would rise in everyone's list.
    """

    health: Health
    position: float

    def __call__(self, pool: Pool) -> Pool:
        grades = self.health.grades[pool.recipes]
        movable = np.flatnonzero(pool.suits | (grades <= 0))
        source = pool.source[movable]
        utilities = pool.utilities[movable] + _dial_weight(self.position) * grades[movable]
        order = np.arange(len(grades))
        order[movable[stable_order(source)]] = movable[best_first(source, utilities)]
        points = self.health.points[pool.recipes]
        rose = (
            (order > np.arange(len(order)))
            & (points[order] > points)
            & (points[order] >= HEALTHY_POINTS)
        )
        return pool.take(order)._replace(promoted=rose)


def _dial_weight(position: float) -> float:
    """The exponential curve from 0 through `WEIGHT_AT_HALF` to `WEIGHT_AT_FULL`."""
    base = (WEIGHT_AT_FULL / WEIGHT_AT_HALF - 1) ** 2
    return float(WEIGHT_AT_FULL * (base**position - 1) / (base - 1))


@dataclass(frozen=True, eq=False)
class Variety:
    """Maximal marginal relevance (MMR): picks one by one, with a penalty for resembling a pick.

    The pool must be in list order. New recipes keep their places, and so does all past `picks`.
    """

    similarity: Similarity
    strength: float
    picks: int

    def __call__(self, pool: Pool) -> Pool:
        order, movable = np.arange(len(pool.recipes)), np.flatnonzero(~pool.is_new)
        for own in np.split(movable, np.flatnonzero(np.diff(pool.users[movable])) + 1):
            order[own] = own[self._order(pool.recipes[own])]
        return pool.take(order)

    def _order(self, recipes: Ints) -> Ints:
        similarity, catalogue = self.similarity, self.similarity.catalogue
        content = catalogue.content.take(recipes)
        described = content.rows.sizes > 0
        directions = similarity.vectors[recipes] / similarity.norms[recipes, None]
        kinds = (
            (catalogue.numbered("dish")[recipes], SAME_DISH),
            (catalogue.numbered("family")[recipes], SAME_FAMILY),
        )
        utilities = -np.log(np.arange(len(recipes)) + RANK_OFFSET)
        nearest, picked = np.zeros(len(recipes)), []
        for _ in range(min(self.picks, len(recipes))):
            pick = int((utilities - self.strength * VARIETY_PENALTY * nearest**2).argmax())
            picked.append(pick)
            utilities[pick] = -np.inf
            cosines = content.cosines(pick) if described[pick] else directions @ directions[pick]
            nearest = np.maximum(nearest, cosines)
            for kind, floor in kinds:
                nearest = np.maximum(nearest, floor * ((kind == kind[pick]) & (kind > 0)))
        return np.array([*picked, *np.flatnonzero(utilities > -np.inf)], int)
