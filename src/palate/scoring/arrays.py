"""The array types that cross layers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

PAIRS_AT_A_TIME = 512
FEWEST_TO_PACK = 400

Scores = Callable[[Ints], Floats]
"""For a model that is not an inner product: from user rows to (len(users), recipes) scores."""

LIKE_WEIGHT = 0.5
"""An interaction of this weight is a like. One with less is only seen, but tells of taste."""
PEER_RANK, PEER_FACTOR = 10, 4


def largest_usual(sizes: Ints | Floats) -> float:
    """The size above which an account is an outlier: four times that of the tenth largest.

    With fewer than twenty accounts, the median takes the place of the tenth.
    """
    largest = np.sort(sizes[sizes > 0])[::-1][: 2 * PEER_RANK - 1]
    return PEER_FACTOR * float(largest[len(largest) // 2]) if len(largest) else 0


def pair_keys(users: Ints, recipes: Ints) -> Ints:
    """One number for each pair, which sorts by user and then by recipe."""
    return np.left_shift(users, 32, dtype=np.int64) + recipes


def split_keys(keys: Ints) -> tuple[Ints, Ints]:
    """The reverse of `pair_keys`."""
    return keys >> 32, keys & 0xFFFFFFFF


def sortable(bits: Ints) -> Ints:
    """Map a float32's bits to an int32 in the same order, or back."""
    flipped: Ints = bits ^ ((bits >> 31) & 0x7FFFFFFF)
    return flipped


def stable_order(keys: Ints) -> Ints:
    """A stable argsort of keys that are not negative.

    Where there is room, each key's index is packed below it. Sorting is five times as fast then.
    """
    bits = len(keys).bit_length()
    if len(keys) < FEWEST_TO_PACK or keys.max() >> (63 - bits):
        return keys.argsort(kind="stable")
    return np.sort(keys << bits | np.arange(len(keys))) & ((1 << bits) - 1)


def best_first(groups: Ints, values: Floats) -> Ints:
    """The order by group, and then by falling value. Equal values keep their order."""
    rising = sortable(values.astype(np.float32, copy=False).view(np.int32))
    return stable_order(pair_keys(groups, np.subtract(0x7FFFFFFF, rising, dtype=np.int64)))


def ranks_in_groups(groups: Ints) -> Ints:
    """For each of the sorted `groups`, how many equal ones stand before it."""
    return np.arange(len(groups)) - groups.searchsorted(groups)


def repeats_before(groups: Ints, labels: Ints) -> Ints:
    """For each label, how often it has come earlier in its group."""
    keys = pair_keys(groups, labels)
    order, repeats = stable_order(keys), np.empty(len(keys), int)
    repeats[order] = ranks_in_groups(keys[order])
    return repeats


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """As `np.unique(keys, return_inverse=True)`, which takes three times as long."""
    order, inverse = stable_order(keys), np.empty(len(keys), int)
    ordered, is_first = keys[order], np.ones(len(keys), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    inverse[order] = is_first.cumsum() - 1
    return ordered[is_first], inverse


@dataclass(frozen=True, eq=False)
class Vectors:
    """A trained model. A user's score for a recipe is `users[u] @ recipes[r] + bias[r]`."""

    users: Floats  # (users, dimensions)
    recipes: Floats  # (recipes, dimensions)
    bias: Floats  # (recipes,)

    @classmethod
    def for_everyone(cls, scores: Floats | Ints, users: int) -> Self:
        """Zero-dimensional vectors, which give every user the same scores."""
        of_users, of_recipes = (np.zeros((n, 0), np.float32) for n in (users, len(scores)))
        return cls(of_users, of_recipes, scores.astype(np.float32))

    def scores(self, users: Ints, recipes: Ints) -> Floats:
        """Each user's scores for their own row of `recipes`: (n,), (n, k) -> (n, k)."""
        scores, user_vectors = self.bias[recipes], self.users[users, None]
        step = max(1, PAIRS_AT_A_TIME // max(len(users), 1))
        for start in range(0, recipes.shape[1], step):
            some = slice(start, start + step)
            scores[:, some] += np.vecdot(self.recipes[recipes[:, some]], user_vectors)
        return scores

    def with_bias_folded_in(self) -> tuple[Floats, Floats]:
        """User and recipe vectors, one longer, whose plain inner product is the score."""
        ones = np.ones((len(self.users), 1), self.users.dtype)
        return np.hstack([self.users, ones]), np.hstack([self.recipes, self.bias[:, None]])

    def centred(self) -> Self:
        """The same scores, with the average user's in the bias and both sides on the same scale.

        A user's vector is then how they differ from the crowd, and bounds on scores are tight.
        """
        if not len(self.users):
            return self
        average = self.users.mean(axis=0)
        # Dimensions in which users do not differ are still needed to describe new ones.
        user_sizes = np.hypot(self.users.std(axis=0), average / len(self.users))
        recipe_sizes = np.sqrt(np.einsum("ij,ij->j", self.recipes, self.recipes) / len(self.bias))
        usable = (user_sizes > 0) & (recipe_sizes > 0)
        balance = np.sqrt(
            np.divide(user_sizes, recipe_sizes, where=usable, out=np.ones_like(average))
        )
        return type(self)(
            (self.users - average) / balance,
            self.recipes * balance,
            self.bias + self.recipes @ average,
        )


@dataclass(frozen=True, eq=False)
class Csr:
    """Rows of indices, such as each user's recipes: a CSR matrix with no values."""

    offsets: Ints  # (rows + 1,)
    items: Ints

    @classmethod
    def from_pairs(cls, owners: Ints, items: Ints, count: int) -> Self:
        offsets = np.concatenate([[0], np.bincount(owners, minlength=count).cumsum()])
        return cls(offsets, items[owners.argsort(kind="stable")])

    @classmethod
    def single(cls, items: Ints) -> Self:
        return cls(np.array([0, len(items)]), items)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def span(self, row: int) -> slice:
        """Where a row lies in `items`."""
        return slice(self.offsets[row], self.offsets[row + 1])

    @property
    def sizes(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> Ints:
        """The row of each of `items`."""
        return np.arange(len(self.offsets) - 1).repeat(self.sizes)

    def has(self, rows: Ints, items: Ints) -> Flags:
        """Whether each of these rows has its item."""
        own, wanted = pair_keys(self.owners, self.items), pair_keys(rows, items)
        own.sort()
        found: Flags = (
            own.take(own.searchsorted(wanted), mode="clip") == wanted if len(own) else wanted < 0
        )
        return found

    def positions(self, rows: Ints, most: int | None = None) -> Self:
        """Where the items of these rows lie in `items`, row by row, or the first `most` of each."""
        starts = self.offsets[rows]
        sizes = self.offsets[rows + 1] - starts
        if most is not None:
            sizes = np.minimum(sizes, most)
        offsets = np.concatenate([[0], sizes.cumsum()])
        return type(self)(offsets, np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(sizes))

    def take(self, rows: Ints) -> Self:
        """These rows, in this order."""
        positions = self.positions(rows)
        return type(self)(positions.offsets, self.items[positions.items])

    def plus(self, other: Self) -> Self:
        """These rows, and then the other's."""
        offsets = np.concatenate([self.offsets, other.offsets[1:] + len(self.items)])
        return type(self)(offsets, np.concatenate([self.items, other.items]))

    def where(self, flags: Flags) -> Self:
        """Only the flagged items."""
        return type(self)(flags.nonzero()[0].searchsorted(self.offsets), self.items[flags])

    def sums(self, values: Floats) -> Floats:
        """Each row's sum of `values`, which has an entry or a vector for each of `items`."""
        sums = np.zeros((len(self), *values.shape[1:]), values.dtype)
        filled = self.sizes > 0
        if filled.any():
            sums[filled] = np.add.reduceat(values, self.offsets[:-1][filled])
        return sums
