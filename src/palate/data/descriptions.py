"""What palate works out about each recipe from its name, lines and labels."""

import re

import polars as pl

from palate.data.entities import entities
from palate.data.ragged import by_recipe, name_lists
from palate.food.courses import dish_family, dish_of, infer_course, standard_course
from palate.food.words import singular

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]{3,}")
"""Chinese and Japanese have no spaces, so there each character counts as a word."""

_RECIPES_AT_A_TIME = 10_000


def describe(recipes: pl.DataFrame) -> pl.DataFrame:
    """The recipes, with `course` made standard or inferred, and these columns added:

    - `dish` and `family`: the kind of dish, and the group of dishes that can stand in for it.
    - `ingredient_names`.
    - `terms`: all that the recipe can share with another, as "relation:entity".
    """
    starts = range(0, max(len(recipes), 1), _RECIPES_AT_A_TIME)
    return pl.concat(_described(recipes.slice(start, _RECIPES_AT_A_TIME)) for start in starts)


def _described(recipes: pl.DataFrame) -> pl.DataFrame:
    shared = entities(recipes)
    names = shared.filter(relation="ingredient").select("recipe", ingredient_names="entity")
    terms = shared.select("recipe", terms=pl.format("{}:{}", "relation", "entity"))
    recipes = recipes.with_columns(by_recipe(names, len(recipes)), by_recipe(terms, len(recipes)))
    recipes = recipes.with_columns(_kinds(recipes))
    words = name_lists(map(_word_terms, recipes["name"].fill_null("")))
    kinds = {"dish": "dish", "family": "family", "served as": "course"}
    own_terms = [pl.format(f"{relation}:{{}}", column) for relation, column in kinds.items()]
    all_terms = pl.concat_list("terms", words, *own_terms).list.drop_nulls()
    return recipes.with_columns(terms=all_terms.list.unique(maintain_order=True))


def _kinds(recipes: pl.DataFrame) -> pl.DataFrame:
    courses, dishes = [], []
    for name, stated, tags, names in recipes["name", "course", "tags", "ingredient_names"].rows():
        courses.append(standard_course(stated or "") or infer_course(name, tags or (), names))
        dishes.append(dish_of(name) if name else None)
    families = [dish and dish_family(dish) for dish in dishes]
    kinds = {"course": courses, "dish": dishes, "family": families}
    return pl.DataFrame(kinds, dict.fromkeys(kinds, pl.String))


def _word_terms(name: str) -> list[str]:
    return [f"word:{singular(word)}" for word in _WORD.findall(name.lower())]
