"""Columns derived from each recipe: its graph entities, kind of dish, terms and allergens."""

import re
from collections.abc import Iterable
from typing import Any

import polars as pl

from palate.data.schema import EVIDENCE, MERGED
from palate.food.allergens import Screening, screen
from palate.food.courses import dish_family, dish_of, infer_course, standard_course
from palate.food.flavour import Panel
from palate.food.glossary import Glossary
from palate.food.ingredients import parse_ingredient
from palate.food.nutrients import LEVELS, NUTRIENTS, levels
from palate.food.words import singular

LABELS = ("cuisine", "course", "method", "taste")
RELATIONS = ("ingredient", "tag", *LABELS, "nutrient")

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]{3,}")
"""Chinese and Japanese have no spaces, so there each character counts as a word."""

_RECIPES_AT_A_TIME = 2000

_FINDINGS = pl.Schema(
    {"recipe": pl.UInt32(), "tag": pl.String(), "certain": pl.Boolean(), "source": pl.String()}
)


def by_recipe(rows: pl.DataFrame, count: int) -> pl.Series:
    """Group the second column by `recipe`, a row number, into one list for each of `count` rows."""
    lists = rows.group_by("recipe").agg(pl.all())
    every = pl.DataFrame({"recipe": pl.int_range(count, dtype=pl.UInt32, eager=True)})
    return every.join(lists, on="recipe", how="left", maintain_order="left")[:, 1].fill_null([])


def name_lists(lists: Iterable[Iterable[str]]) -> pl.Series:
    """Build a column of string lists. No name may be empty or contain a line break."""
    lines = pl.Series(list(map("\n".join, lists)), dtype=pl.String)
    return lines.replace("", None).str.split("\n").fill_null([])


def entities(recipes: pl.DataFrame) -> pl.DataFrame:
    """One row for each `recipe` (its row in `recipes`), `relation` and `entity`."""
    recipes = recipes.with_row_index("recipe")
    tags = recipes.select("recipe", "tags").explode("tags")
    relations = {
        "ingredient": _ingredients(recipes),
        "tag": tags.select("recipe", entity=_label("tags")),
        **{label: recipes.select("recipe", entity=_label(label)) for label in LABELS},
        "nutrient": _nutrient_levels(recipes),
    }
    rows = pl.concat(
        frame.select("recipe", relation=pl.lit(relation), entity="entity")
        for relation, frame in relations.items()
    )
    return rows.filter(pl.col("entity") != "").unique(maintain_order=True)


def _ingredients(recipes: pl.DataFrame) -> pl.DataFrame:
    lines = recipes.select("recipe", line="ingredients").explode("line").drop_nulls()
    names = pl.DataFrame(
        [(line, name) for line in lines["line"].unique() for name in parse_ingredient(line).foods],
        schema={"line": pl.String, "entity": pl.String},
        orient="row",
    )
    return lines.join(names, on="line", maintain_order="left_right")


def _label(column: str) -> pl.Expr:
    return pl.col(column).str.strip_chars().str.to_lowercase()


def _nutrient_levels(recipes: pl.DataFrame) -> pl.DataFrame:
    places = levels(recipes.select(NUTRIENTS).to_numpy())
    frames = []
    for nutrient, place in zip(NUTRIENTS, places.T, strict=True):
        names = pl.Series([*(f"{level} {nutrient}" for level in LEVELS), None])  # -1 picks None.
        frames.append(recipes.select("recipe", entity=names.gather(place)))
    return pl.concat(frames)


def describe(recipes: pl.DataFrame, glossary: Glossary) -> pl.DataFrame:
    """The recipes, with `course` made standard or inferred, and these columns added:

    - `dish` and `family`: the kind of dish, and the group of dishes that can stand in for it.
    - `ingredient_names`.
    - `terms`: the recipe's content features, each as "relation:entity".
    - Those of `MERGED` and of `screening_columns`.
    """
    starts = range(0, max(len(recipes), 1), _RECIPES_AT_A_TIME)
    parts = (recipes.slice(start, _RECIPES_AT_A_TIME) for start in starts)
    # A part is screened while the parser still has its lines cached.
    return pl.concat(
        with_screening(_described(part), screening_columns(part, glossary)) for part in parts
    )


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
    rows = recipes.select("name", "course", "tags", "ingredient_names", *Panel._fields).rows()
    for name, stated, tags, names, *panel in rows:
        course = standard_course(stated or "")
        courses.append(course or infer_course(name, tags or (), names, Panel(*panel)))
        dishes.append(dish_of(name) if name else None)
    families = [dish and dish_family(dish) for dish in dishes]
    kinds = {"course": courses, "dish": dishes, "family": families}
    return pl.DataFrame(kinds, dict.fromkeys(kinds, pl.String))


def _word_terms(name: str) -> list[str]:
    return [f"word:{singular(word)}" for word in _WORD.findall(name.lower())]


def screening_columns(recipes: pl.DataFrame, glossary: Glossary) -> pl.DataFrame:
    """Each recipe's `Screening` in columns, and its tags as two plain lists."""
    evidence = _with_merged(recipes).select(*EVIDENCE, "other_version")
    parts = evidence.iter_slices(_RECIPES_AT_A_TIME) if len(evidence) else [evidence]
    return pl.concat(_screen_slice(part, glossary) for part in parts)


def with_screening(recipes: pl.DataFrame, columns: pl.DataFrame) -> pl.DataFrame:
    return _with_merged(recipes).with_columns(columns)


def _with_merged(recipes: pl.DataFrame) -> pl.DataFrame:
    absent = (
        pl.lit(None, kind).alias(name) for name, kind in MERGED.items() if name not in recipes
    )
    return recipes.with_columns(absent)


def _screening(
    glossary: Glossary,
    name: str | None,
    lines: list[str] | None,
    steps: str | None,
    complete: bool | None,
    other: dict[str, Any] | None = None,
) -> Screening:
    own = screen(name, lines, steps, complete is not False, glossary)
    return own if other is None else own.or_else(_screening(glossary, *other.values()))


def _screen_slice(evidence: pl.DataFrame, glossary: Glossary) -> pl.DataFrame:
    screenings = [_screening(glossary, *row) for row in evidence.iter_rows()]
    rows = [
        (recipe, finding.tag, finding.certain, finding.source)
        for recipe, screening in enumerate(screenings)
        for finding in screening.findings
    ]
    findings = pl.DataFrame(rows, _FINDINGS, orient="row")
    certain, count = pl.col("certain"), len(screenings)
    return pl.DataFrame(
        {
            "allergens": by_recipe(
                findings.select("recipe", pl.struct(pl.exclude("recipe"))), count
            ),
            "contains": by_recipe(findings.filter(certain).select("recipe", "tag"), count),
            "may_contain": by_recipe(findings.filter(~certain).select("recipe", "tag"), count),
            "foods": name_lists(sorted(each.foods) for each in screenings),
            "possible_foods": name_lists(sorted(each.possible_foods) for each in screenings),
            "unreadable": pl.Series([each.unreadable for each in screenings], dtype=pl.String),
        }
    )
