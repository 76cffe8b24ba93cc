"""A data set divided into what a model may know and what it is tested on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from palate.data.dataset import Dataset
from palate.evaluation.targets import Targets
from palate.food.health import Health
from palate.food.nutrients import NUTRIENTS
from palate.scoring.arrays import Flags, Ints


@dataclass(frozen=True, eq=False)
class Division:
    """What a protocol makes of the data."""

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
    divide: Callable[[Dataset, int], Division]
    """From the data and a seed."""
    negatives: int | None = None
    """Held-out likes are ranked among this many other recipes. None is all of them."""
    pooled_pairs: bool = False
    """Also give AUC and F1 as MKCLN's paper does."""
    full_ideal: bool = False
    """Also give NDCG and F1 as CGHF's paper does."""


@dataclass(frozen=True, eq=False)
class Holdout(Division):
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
        return (
            f"Protocol {self.protocol.name}, seed {self.seed}: {self.protocol.summary} "
            f"{len(self.train.interactions):,} rows to learn from, "
            f"{len(targets.relevant.items):,} held-out likes of {users}, "
            f"{targets.eligible.sum():,} recipes."
        )
