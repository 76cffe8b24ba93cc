"""What a catalogue offers to filter by."""

from dataclasses import dataclass
from threading import Lock
from weakref import WeakKeyDictionary

import polars as pl
from cachetools import cached

from palate.data.simulation import demo_recipes
from palate.food.allergens import TAGS
from palate.food.courses import COURSES
from palate.food.restrictions import DIETS
from palate.ranking.live import Snapshot
from palate.ranking.starters import cuisines_of

MOST_CUISINES = 60


@dataclass(frozen=True)
class Overview:
    model: str
    recipes: int
    demo: bool
    timed: bool
    courses: list[str]
    cuisines: list[str]
    diets: list[str]
    allergens: list[str]


@cached(WeakKeyDictionary(), key=lambda snapshot: snapshot, lock=Lock())
def overview_of(snapshot: Snapshot) -> Overview:
    bundled = pl.col("instructions").is_in(demo_recipes()["instructions"].implode())
    recipes = snapshot.pipeline.catalogue.recipes.select(
        "recipe_id", "course", "cuisine", "minutes", bundled=bundled
    ).filter(~pl.col("recipe_id").is_in(list(snapshot.changes.retired)))
    courses = set(recipes["course"].unique())
    counts = cuisines_of(recipes).explode().drop_nulls().value_counts(name="count")
    common = counts.filter(pl.col("count") > 1, pl.col("cuisine") != "")
    common = common.sort("count", "cuisine", descending=True).head(MOST_CUISINES)
    return Overview(
        model=snapshot.pipeline.model.record.model,
        recipes=len(recipes),
        demo=recipes["bundled"].any(),
        timed=recipes["minutes"].count() > 0,
        courses=[course for course in COURSES if course in courses],
        cuisines=sorted(common["cuisine"]),
        diets=list(DIETS),
        allergens=list(TAGS),
    )
