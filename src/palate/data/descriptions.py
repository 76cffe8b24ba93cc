"""What palate works out about each recipe from its name, lines and labels."""

import re

import polars as pl

from palate.data.entities import entities
from palate.food.courses import dish_family, dish_of, infer_course, standard_course
from palate.food.ingredients import singular

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]{3,}")
"""Chinese and Japanese have no spaces, so there each character counts as a word."""

_KINDS = pl.Schema(
    {"course": pl.String(), "dish": pl.String(), "family": pl.String(), "words": pl.List(pl.String)}
)


def describe(recipes: pl.DataFrame) -> pl.DataFrame:
    """The recipes, with `course` made standard or inferred, and these columns added:

    - `dish` and `family`: the kind of dish, and the group of dishes that can stand in for it.
    - `ingredient_names`.
    - `terms`: all that the recipe can share with another, as "relation:entity".
    """
    shared = entities(recipes)
    names = shared.filter(relation="ingredient").select("recipe", ingredient_names="entity")
    terms = shared.select("recipe", terms=pl.format("{}:{}", "relation", "entity"))
    recipes = recipes.with_columns(_listed(names, len(recipes)), _listed(terms, len(recipes)))
    recipes = recipes.with_columns(_kinds(recipes))
    kinds = {"dish": "dish", "family": "family", "served as": "course"}
    own_terms = [pl.format(f"{relation}:{{}}", column) for relation, column in kinds.items()]
    terms_column = pl.concat_list("terms", "words", *own_terms).list.drop_nulls()
    return recipes.with_columns(terms=terms_column.list.unique(maintain_order=True)).drop("words")


def _listed(rows: pl.DataFrame, count: int) -> pl.Series:
    """The second column as a list for each recipe."""
    lists = rows.group_by("recipe").agg(pl.all())
    every = pl.DataFrame({"recipe": pl.int_range(count, dtype=pl.UInt32, eager=True)})
    return every.join(lists, on="recipe", how="left", maintain_order="left")[:, 1].fill_null([])


def _kinds(recipes: pl.DataFrame) -> pl.DataFrame:
    courses, dishes, words = [], [], []
    for name, stated, tags, names in recipes["name", "course", "tags", "ingredient_names"].rows():
        courses.append(standard_course(stated or "") or infer_course(name, tags or (), names))
        dishes.append(dish_of(name) if name else None)
        words.append([f"word:{singular(word)}" for word in _WORD.findall((name or "").lower())])
    families = [dish and dish_family(dish) for dish in dishes]
    return pl.DataFrame([courses, dishes, families, words], _KINDS, orient="col")
