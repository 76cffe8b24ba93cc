"""What a site's events mean, and what a user's events for one recipe come to.

An event's row has a `weight`, and an `opinion` that follows from it unless it is a dislike.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from palate.data.schema import Opinion
from palate.errors import PalateError, unknown
from palate.scoring.arrays import LIKE_WEIGHT

PAIR = ("user_id", "recipe_id")
TAKEN_BACK = -1.0
"""The weight of an event that cancels those before it."""


class Effect(NamedTuple):
    opinion: Opinion
    weight: float

    @property
    def is_decisive(self) -> bool:
        """Whether it wipes out what came before it, so that a repeat changes nothing."""
        return self.opinion == Opinion.DISLIKE or self.weight in (1, TAKEN_BACK)


EFFECTS = {
    "like": Effect(Opinion.LIKE, 1),
    "dislike": Effect(Opinion.DISLIKE, 0),
    "seen": Effect(Opinion.SEEN, 0),
    "unlike": Effect(Opinion.SEEN, TAKEN_BACK),
    "ignore": None,
}


def effect_of(meaning: str | float) -> Effect | None:
    """Of a word of `EFFECTS`, or of a weight. It is None for an event that is ignored."""
    word = str(meaning).strip().lower()
    if word in EFFECTS:
        return EFFECTS[word]
    try:
        weight = float(word)
    except ValueError:
        weight = math.nan
    if not 0 <= weight <= 1:
        error = unknown("event meaning", str(meaning), EFFECTS)
        raise PalateError(f"{error} A weight from 0 to 1 is also a meaning.")
    return Effect(Opinion(weight >= LIKE_WEIGHT), weight)


def meanings_of(events: Mapping[str, str | float]) -> dict[str, str]:
    """Checked, and with the events' names in lower case."""
    for meaning in events.values():
        effect_of(meaning)
    return {str(event).strip().lower(): str(meaning) for event, meaning in events.items()}


def added_up(events: pl.DataFrame) -> pl.DataFrame:
    """One row for each user and recipe, from rows of events in the order of their happening.

    A like, a dislike or an unlike wipes out what came before it. Weaker events each close that
    share of the gap to 1, so two of 0.2 make 0.36. None of them outweighs a dislike.
    """
    weight, is_dislike = pl.col("weight"), pl.col("opinion") == Opinion.DISLIKE
    is_decisive = is_dislike | (weight == TAKEN_BACK) | (weight == 1)
    later = is_decisive.cum_sum(reverse=True).over(PAIR) - is_decisive.cast(pl.UInt32)
    groups = events.filter(later == 0).group_by(PAIR, maintain_order=True)
    rows = groups.agg(
        pl.exclude("weight", "opinion").last(),
        weight=1 - (1 - weight.clip(0, 1)).product(),
        opinion=pl.col("opinion").min(),
    )
    opinion = pl.when(is_dislike).then("opinion").otherwise(weight >= LIKE_WEIGHT - 1e-6)
    return (
        rows.with_columns(weight=pl.when(is_dislike).then(0).otherwise(weight), opinion=opinion)
        .select(events.columns)
        .cast(events.schema)
    )


def with_later_events(rows: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """Interactions with some events added to them. Both have the columns of `INTERACTIONS`.

    A rating outranks any event. An event no later than its row is taken to be in that row already.
    """
    own = rows.select(*PAIR, stars="rating", until="date")
    events = events.join(own, on=PAIR, how="left", maintain_order="left")
    is_new = pl.col("stars").is_null() & (pl.col("date") > pl.col("until")).fill_null(True)
    events = events.filter(is_new).select(rows.columns).sort("date", maintain_order=True)
    earlier = rows.join(events, on=PAIR, how="semi", maintain_order="left")
    earlier = earlier.with_columns(
        pl.col("weight").fill_null(pl.col("opinion").clip(0).cast(pl.Float32))
    )
    others = rows.join(events, on=PAIR, how="anti", maintain_order="left")
    return pl.concat([others, added_up(pl.concat([earlier, events]))])
