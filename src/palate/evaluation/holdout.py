"""A data set split into what a model may know and what it is tested on."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from palate.data.dataset import Dataset, write_table
from palate.data.ids import indices_of
from palate.data.schema import ESTIMATED, Opinion
from palate.errors import PalateError
from palate.food.health import Health
from palate.food.nutrients import NUTRIENTS
from palate.scoring.arrays import Csr, Flags, Floats, Ints, Scores
from palate.scoring.topk import SCORES_AT_A_TIME
from palate.writing import replacing

MOST_SCORES = 5_000_000_000
"""AUC takes every recipe's score for every tested user, so beyond this only a sample is tested."""
SAMPLE_SIZES = (10_000, 100_000)
"""The fewest users that a sample is cut to, and the most that are ever tested."""
FEWEST_AT_A_TIME = 64
"""With fewer users in a product, reading the recipes' vectors would take most of its time."""

MANIFEST = "split.json"
STARS = {Opinion.DISLIKE: 1, Opinion.SEEN: 3}
"""A row without stars is read as a like already."""


@dataclass(frozen=True, eq=False)
class Targets:
    """Users with held-out likes, those likes, and the recipes that they are known to have rated."""

    users: Ints
    """Indices into the known users."""
    relevant: Csr
    seen: Csr
    eligible: Flags
    population: int
    """How many users could be tested. `users` is all of them, or a sample."""

    @classmethod
    def of(cls, known: Dataset, shown: Flags, held: pl.DataFrame, eligible: Flags) -> Self:
        """`shown` flags rows of `known`. A user with none is left out: nothing is known of them."""
        count = len(known.user_ids)
        seen = Csr.from_pairs(known.user_rows[shown], known.recipe_rows[shown], count)
        likes = held.filter(opinion=Opinion.LIKE).sort("user_id", "recipe_id")
        owners = indices_of(likes["user_id"], known.user_ids)
        recipes = indices_of(likes["recipe_id"], known.recipes["recipe_id"])
        relevant = Csr.from_pairs(owners[owners >= 0], recipes[owners >= 0], count)
        choices = eligible.sum() - seen.sums(eligible[seen.items].astype(float))
        users = np.flatnonzero((relevant.sizes > 0) & (seen.sizes > 0) & (choices > relevant.sizes))
        return cls(users, relevant.take(users), seen.take(users), eligible, len(users))

    def sample(self, seed: int) -> Self:
        size = np.clip(MOST_SCORES // len(self.eligible), *SAMPLE_SIZES)
        kept = np.sort(np.random.default_rng(seed).permutation(len(self.users))[:size])
        relevant, seen = self.relevant.take(kept), self.seen.take(kept)
        return replace(self, users=self.users[kept], relevant=relevant, seen=seen)

    def scored(self, scores: Scores) -> Iterator[tuple[Floats, Ints, Ints]]:
        """For each user: every recipe's score, their held-out likes, and the other candidates."""
        step = max(FEWEST_AT_A_TIME, SCORES_AT_A_TIME // len(self.eligible))
        for start in range(0, len(self.users), step):
            for user, row in enumerate(scores(self.users[start : start + step]), start):
                liked = self.relevant.items[self.relevant.span(user)]
                others = self.eligible.copy()
                others[liked] = others[self.seen.items[self.seen.span(user)]] = False
                yield row, liked, np.flatnonzero(others)


@dataclass(frozen=True, eq=False)
class Split:
    """The parts that a protocol splits the data into."""

    train: Dataset
    """What models learn from. Its `split` column is empty, unless it marks validation rows."""
    known: Dataset
    """`train`, then what arrives after training: new users' first likes, or new recipes."""
    test: pl.DataFrame
    """The held-out interactions."""


@dataclass(frozen=True)
class Protocol:
    name: str
    summary: str
    divide: Callable[[Dataset, int], Split]
    """From the data and a seed."""
    negatives: int | None = None
    """Held-out likes are ranked among this many other recipes. None is all of them."""
    pooled_pairs: bool = False
    """Also give AUC and F1 as MKCLN's paper does."""
    full_ideal: bool = False
    """Also give NDCG and F1 as CGHF's paper does."""


@dataclass(frozen=True, eq=False)
class Holdout(Split):
    """Make one with `palate.split`. Users and recipes are numbered as in `known`."""

    protocol: Protocol
    seed: int

    @cached_property
    def targets(self) -> Targets:
        eligible = np.arange(len(self.known.recipes)) >= len(self.train.recipes)
        everything = np.ones(len(self.known.interactions), bool)
        eligible |= self.new_recipes.is_empty()
        return Targets.of(self.known, everything, self.test, eligible).sample(self.seed)

    @cached_property
    def validation_rows(self) -> Flags:
        """The rows of `train` that the protocol itself sets aside, if it does."""
        return self.train.interactions["split"].eq_missing("validation").to_numpy()

    @cached_property
    def validation_targets(self) -> Targets:
        held = self.train.interactions.filter(self.validation_rows)
        targets = Targets.of(self.train, ~self.validation_rows, held, self.targets.eligible)
        return targets.sample(self.seed)

    @property
    def new_recipes(self) -> pl.DataFrame:
        return self.known.recipes[len(self.train.recipes) :]

    @property
    def histories(self) -> pl.DataFrame:
        """The likes that new users arrive with."""
        return self.known.interactions[len(self.train.interactions) :]

    @cached_property
    def like_counts(self) -> Ints:
        """For each known recipe, its likes in training."""
        liked = self.train.recipe_rows[self.train.liked]
        return np.bincount(liked, minlength=len(self.known.recipes))

    @cached_property
    def health(self) -> Health:
        return Health(self.known.recipes.select(NUTRIENTS).to_numpy())

    @property
    def description(self) -> str:
        targets = self.targets
        users = f"{len(targets.users):,} users"
        if len(targets.users) < targets.population:
            users += f" (a random sample of {targets.population:,})"
        estimated = self.known.recipes[ESTIMATED].count()
        return (
            f"Protocol {self.protocol.name}, seed {self.seed}: {self.protocol.summary} "
            f"{len(self.train.interactions):,} rows to learn from, "
            f"{len(targets.relevant.items):,} held-out likes of {users}, "
            f"{targets.eligible.sum():,} recipes."
        ) + f" Health rests on estimated nutrients for {estimated:,} recipes." * (estimated > 0)


def export_split(holdout: Holdout, folder: Path) -> None:
    """Write all that a model may know. The held-out rows stay behind."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / MANIFEST).exists():
        raise PalateError(f"{folder} holds files that are no split. Give a new or empty folder.")
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps({"protocol": holdout.protocol.name, "seed": holdout.seed}))
    tables = {
        "train/recipes": holdout.train.recipes,
        "train/interactions": _in_stars(holdout.train.interactions),
        "users": holdout.known.user_ids.gather(holdout.targets.users).to_frame(),
        "histories": _in_stars(holdout.histories),
        "new_recipes": holdout.new_recipes,
    }
    for name, table in tables.items():
        path = folder / f"{name}.parquet"
        if table.is_empty():
            path.unlink(missing_ok=True)
        else:
            write_table(table, path)


def _in_stars(rows: pl.DataFrame) -> pl.DataFrame:
    """An opinion that came from an event becomes stars, so that the file needs no mapping."""
    stars = pl.col("opinion").replace_strict(STARS, default=None, return_dtype=pl.Float32)
    return rows.with_columns(pl.col("rating").fill_null(stars)).drop("opinion", "weight")
