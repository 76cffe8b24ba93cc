"""The ways to hold data out, by name."""

import logging
from dataclasses import replace

import numpy as np
import polars as pl

from palate.data import splits
from palate.data.dataset import Dataset, dataset_for
from palate.errors import PalateError, unknown
from palate.evaluation.holdout import Holdout, Protocol, Split
from palate.scoring.arrays import Flags

TEST_SHARE = 0.2
SHOWN_LIKES = 5
NEGATIVES = 500
MKCLN_LEAST_ROWS = 3
FEWEST_TESTED_USERS = 10

log = logging.getLogger(__name__)


def split(data: Dataset, protocol: str | None = None, seed: int = 0) -> Holdout:
    """Divide the data into what a model may know and what it is tested on.

    Args:
        data: From `palate.read` or `palate.simulate`.
        protocol: A name in `PROTOCOLS`. None is "published" if a `split` column marks test rows,
            or else "time" if the dates allow it, or else "random".
        seed: The same seed gives the same split.
    """
    data = dataset_for("An evaluation", data)
    if seed < 0:
        raise PalateError(f"The seed must be 0 or more, not {seed}.")
    if not data.liked.any():
        raise PalateError("There are no likes to test on. Add an interactions table with some.")
    if protocol is None:
        return _by_default(data, seed)
    if protocol.lower() not in PROTOCOLS:
        raise unknown("protocol", protocol, PROTOCOLS)
    return _held_out(splits.without_excess(data), PROTOCOLS[protocol.lower()], seed)


def newer_than(data: Dataset, seen: Flags, seed: int) -> Holdout:
    """Hold out the rows that saved models have not `seen`."""
    if not (data.liked & ~seen).any():
        raise PalateError("The saved models were trained on every like here. Give newer rows.")
    summary = "the rows that no saved model was trained on are held out."
    protocol = Protocol("newer", summary, lambda data, _: _rows_held(data, ~seen))
    return _held_out(data, protocol, seed)


def _held_out(data: Dataset, protocol: Protocol, seed: int) -> Holdout:
    division = protocol.divide(data, seed)
    holdout = Holdout(division.train, division.known, division.test, protocol, seed)
    _check_size(holdout)
    return holdout


def _by_default(data: Dataset, seed: int) -> Holdout:
    if data.interactions["split"].eq_missing("test").any():
        return split(data, "published", seed)
    if data.interactions["split"].count():
        log.warning("The split column marks no row as test, so it is not used.")
    if data.interactions["date"].count():
        try:
            return split(data, "time", seed)
        except PalateError as error:
            log.warning("%s Trying the random protocol.", error)
    return split(data, "random", seed)


def _check_size(holdout: Holdout) -> None:
    targets, name = holdout.targets, holdout.protocol.name
    if len(targets.users) < FEWEST_TESTED_USERS:
        raise PalateError(
            f"There are too few ratings for the {name} protocol: {len(targets.users)} users have "
            f"both a history and a held-out like, and it takes {FEWEST_TESTED_USERS}."
        )
    learnable = holdout.like_counts[targets.relevant.items] > 0
    if holdout.new_recipes.is_empty() and learnable.sum() < FEWEST_TESTED_USERS:
        raise PalateError(
            f"There are too few ratings of each recipe for the {name} protocol: "
            f"{learnable.sum()} held-out likes are of a recipe that anyone likes in training. "
            "The new-recipes protocol needs none."
        )


def _random(data: Dataset, seed: int) -> Split:
    return _rows_held(data, splits.by_user(data, TEST_SHARE, seed))


def _time(data: Dataset, seed: int) -> Split:
    if data.interactions["date"].drop_nulls().n_unique() < 2:
        raise PalateError("The time protocol needs a date column with different dates in it.")
    return _rows_held(data, splits.by_time(data, TEST_SHARE))


def _published(data: Dataset, seed: int) -> Split:
    test, validation = (
        data.interactions["split"].eq_missing(part).to_numpy() for part in ("test", "validation")
    )
    if not test.any():
        raise PalateError("The published protocol needs a split column that marks rows as test.")
    return _rows_held(data, test, validation)


def _new_users(data: Dataset, seed: int) -> Split:
    new = splits.random_flags(len(data.user_ids), TEST_SHARE, seed)[data.user_rows]
    rows = data.interactions.with_columns(split=pl.lit(None, pl.String))
    likes = rows.with_columns(draw=splits.shuffled(data, seed)).filter(new & data.liked)
    likes = likes.sort("date", "draw").drop("draw")
    first = pl.int_range(pl.len()).over("user_id") < SHOWN_LIKES
    train = _rows_held(data, new).train
    known = replace(train, interactions=pl.concat([train.interactions, likes.filter(first)]))
    return Split(train, known, likes.filter(~first))


def _new_recipes(data: Dataset, seed: int) -> Split:
    if not data.described["terms"].list.len().sum():
        raise PalateError("The new-recipes protocol needs recipes with names or ingredients.")
    new = splits.random_flags(len(data.recipes), TEST_SHARE, seed)
    rows = _rows_held(data, new[data.recipe_rows])
    train = replace(rows.train, recipes=data.recipes.filter(~new))
    known = replace(train, recipes=pl.concat([train.recipes, data.recipes.filter(new)]))
    return Split(train, known, rows.test)


def _mkcln(data: Dataset, seed: int) -> Split:
    data = data.keep(np.bincount(data.user_rows)[data.user_rows] >= MKCLN_LEAST_ROWS)
    draws = splits.shuffled(data, seed)
    return _rows_held(data, draws < TEST_SHARE, validation=draws >= 1 - TEST_SHARE)


def _cghf(data: Dataset, seed: int) -> Split:
    return _rows_held(data, splits.shuffled(data, seed) < TEST_SHARE)


def _rows_held(data: Dataset, test: Flags, validation: Flags | None = None) -> Split:
    marks = pl.repeat(None, len(test), dtype=pl.String, eager=True)
    if validation is not None:
        marks = pl.Series(np.where(validation, "validation", "train"), dtype=pl.String)
    train = data.with_interactions(data.interactions.with_columns(split=marks).filter(~test))
    return Split(train, train, data.interactions.filter(test))


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol("random", "a random fifth of each user's rows is held out.", _random),
        Protocol("time", "the latest fifth of the rows is held out.", _time),
        Protocol("published", "the rows that the data marks as test are held out.", _published),
        Protocol(
            "new-users",
            f"a fifth of the users arrive after training, with {SHOWN_LIKES} likes each.",
            _new_users,
        ),
        Protocol(
            "new-recipes",
            "a fifth of the recipes arrive after training, and are ranked among themselves.",
            _new_recipes,
        ),
        Protocol(
            "sampled",
            "a random fifth of each user's rows is held out, and ranked among only "
            f"{NEGATIVES} other recipes, which flatters every model.",
            _random,
            negatives=NEGATIVES,
        ),
        Protocol(
            "mkcln",
            f"users with under {MKCLN_LEAST_ROWS} rows are dropped, and the rows are dealt 6:2:2 "
            "to training, validation and test.",
            _mkcln,
            pooled_pairs=True,
        ),
        Protocol("cghf", "a random fifth of all rows is held out.", _cghf, full_ideal=True),
    )
}
