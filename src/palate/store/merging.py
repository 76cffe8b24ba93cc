"""Merging the store's rows into a dataset or a model's catalogue. The newer version wins.

Ratings have dates. Recipes do not, so each posted recipe records the versions that it replaced,
and whether the training table has matched it since. Where that does not tell which of two versions
is newer, one is shown and the other is kept as its `other_version`, so the allergens of both count.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl

from palate.data.dataset import EXAMPLES, Dataset
from palate.data.estimation import with_estimates
from palate.data.events import PAIR, with_later_events
from palate.data.schema import EVIDENCE, INTERACTIONS, MERGED, RECIPES
from palate.store.records import Posted, rows_by_id, version_of

if TYPE_CHECKING:
    from palate.store.store import Store

log = logging.getLogger(__name__)
Row = Mapping[str, Any]


def merged(data: Dataset, store: "Store") -> Dataset:
    """What to train on: the data and the store's rows, less deleted users and retired recipes."""
    changes = store.changes()
    posted = [each for each in changes.added if each.recipe_id not in changes.retired]
    own = rows_by_id(data.recipes, (each.recipe_id for each in posted))
    chosen = _frame(
        [_for_training(each, own.get(each.recipe_id)) for each in posted], data.estimates
    )
    store.note_training(
        [seen for each in posted for seen in _with_comparison(each, own.get(each.recipe_id))]
    )
    if doubted := chosen.drop_nulls("other_version")["recipe_id"].to_list():
        log.warning(
            "Recipes that differ between the table and the database, with no telling which is "
            "newer: %s (%s). The allergens of both count. To settle "
            "one, POST it as it should be.",
            f"{len(doubted):,}",
            ", ".join(map(repr, doubted[:EXAMPLES])),
        )
    others = data.recipes.join(chosen, on="recipe_id", how="anti", maintain_order="left")
    recipes = pl.concat([others, chosen], how="diagonal")
    recipes = recipes.filter(~pl.col("recipe_id").is_in(list(changes.retired)))

    earlier = data.interactions.filter(~pl.col("user_id").is_in(store.deleted_users()))
    rows = with_later_events(newest(earlier, store.interactions()), store.events(data.events))
    rows = rows.join(recipes, on="recipe_id", how="semi", maintain_order="left")
    return replace(data, recipes=recipes, interactions=rows)


def newest(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    """Keep the later row for each user and recipe. On a tie or a missing date, `second` wins.

    It also wins over a row of events, as what a user says outranks what they do.
    """
    dates = first.select(*PAIR, rival=pl.when(pl.col("weight").is_null()).then("date"))
    second = second.join(dates, on=PAIR, how="left", maintain_order="left")
    second = second.filter((pl.col("date") >= pl.col("rival")).fill_null(True)).drop("rival")
    return pl.concat([first.join(second, on=PAIR, how="anti", maintain_order="left"), second])


def recipes_to_add(
    posted: Sequence[Posted], catalogue: pl.DataFrame, *, estimates: bool
) -> Dataset:
    """The rows that posted recipes add to a model's catalogue, or change in it."""
    own = rows_by_id(catalogue, (each.recipe_id for each in posted))
    rows = [row for each in posted for row in _for_serving(each, own.get(each.recipe_id))]
    return Dataset(_frame(rows, estimates), INTERACTIONS.to_frame())


def _for_training(posted: Posted, own: Row | None) -> Row:
    if own is None:
        row = _with_other_version(posted.recipe, posted.rival or posted.recipe)
    elif posted.is_newer_than(own):
        # The table once matched this posting and no longer does, so the table was edited later.
        row = _with_other_version(own, posted.recipe) if posted.absorbed else posted.recipe
    else:
        row = own if posted.absorbed else _with_other_version(own, posted.recipe)
    return {**row, "merged_with": posted.key}


def _for_serving(posted: Posted, own: Row | None) -> Iterator[Row]:
    if own is not None and own["merged_with"] == posted.key:
        return
    if own is None:
        yield _with_other_version(posted.recipe, posted.rival or posted.recipe)
    elif posted.is_newer_than(own):
        yield posted.recipe
    elif posted.replaces is None:  # Stored under schema 1, which always serves the posted version.
        yield _with_other_version(posted.recipe, own)
    elif _evidence(own) != _evidence(posted.recipe):
        yield _with_other_version(own, posted.recipe)


def _with_comparison(posted: Posted, own: Row | None) -> Iterator[Posted]:
    """Yield the posted recipe with `absorbed` and `rival` updated, if either has changed.

    Once the table has matched it, any later change to the table is newer. The allergens of a row
    that may be newer must still count if the table drops that row.
    """
    if own is None:
        return
    is_same, is_older = version_of(own) == version_of(posted.recipe), posted.is_newer_than(own)
    if is_older and not (is_same or posted.absorbed):
        return
    agrees = _evidence(own) == _evidence(posted.recipe)
    absorbed, rival = posted.absorbed or agrees, None if agrees else _evidence(own)
    if (absorbed, rival) != (posted.absorbed, posted.rival):
        yield replace(posted, absorbed=absorbed, rival=rival)


def _with_other_version(shown: Row, other: Row) -> Row:
    differs = _evidence(shown) != _evidence(other)
    return {**shown, "other_version": _evidence(other) if differs else None}


def _evidence(recipe: Row) -> Row:
    is_complete = recipe["ingredients_complete"] is not False
    return {name: recipe[name] for name in EVIDENCE} | {"ingredients_complete": is_complete}


def _frame(rows: Sequence[Row], estimates: bool) -> pl.DataFrame:
    schema = pl.Schema({**RECIPES, **MERGED})
    recipes = pl.DataFrame([{name: row.get(name) for name in schema} for row in rows], schema)
    return with_estimates(recipes) if estimates else recipes
