"""Which recipes are side dishes, and which of them go with a main. sides.toml has the rules."""

import tomllib
from collections.abc import Iterable, Mapping
from importlib.resources import files

import numpy as np
import polars as pl

from palate.food.words import listed
from palate.scoring.arrays import Flags

_RULES = tomllib.loads((files("palate.planning") / "sides.toml").read_text(encoding="utf-8"))
_KINDS = list(_RULES["kinds"])
_STRICT = [style for style, rule in _RULES["styles"].items() if rule.get("strict")]
_MILD = [style for style in _RULES["styles"] if style not in _STRICT]
MOST_SUGAR = 0.35
"""The most of a green side's energy that may come from sugar. Other sides may have half."""


def has_words(text: str | pl.Expr, phrases: Iterable[str]) -> pl.Expr:
    """Whether a column of plain lower-case text has any of the phrases, as whole words."""
    column = pl.col(text) if isinstance(text, str) else text
    return column.str.contains(_pattern(phrases)).fill_null(False)


def _pattern(phrases: Iterable[str]) -> str:
    return rf"\b(?:{'|'.join(phrases)})\b"


def side_kind() -> pl.Expr:
    """For a row of `RecipeFeatures.kinds`: its kind of side, or null if it is none."""
    kinds = {dish: kind for kind, dishes in _RULES["kinds"].items() for dish in dishes}
    kind = pl.coalesce(pl.col("dish", "family").replace_strict(kinds, default=None))
    is_green = kind.is_in(["salad", "vegetables"])
    title = pl.col("title").str.replace_all(r"\b(stir|pan) fried", "")
    for name, words in _RULES["words"].items():
        kind = pl.when(is_green & has_words(title, words)).then(pl.lit(name)).otherwise(kind)
    is_side = (
        pl.col("course").is_in(["side", "salad", "bread"])
        & (pl.col("protein").fill_null("beans") == "beans")
        & (
            pl.col("sugar_share").fill_nan(0)
            <= pl.when(is_green).then(MOST_SUGAR).otherwise(MOST_SUGAR / 2)
        )
        & ~has_words("foods", _RULES["never"]["ingredients"])
        & ~has_words("title", _RULES["never"]["words"])
    )
    # A "salad" of pasta, or "vegetables" that are potatoes, would pass for greens.
    is_disguised = (is_green | (kind == "beans")) & pl.col("starch").is_not_null()
    return pl.when(is_side & ~is_disguised).then(kind)


def goes_with(mains: pl.DataFrame, sides: pl.DataFrame) -> Flags:
    """(mains, sides), for rows of `RecipeFeatures.kinds`."""
    kinds = sides["side"].cast(pl.Enum(_KINDS)).to_physical().to_numpy()
    wanted = [
        [kind in own for kind in _KINDS] for own in map(_kinds_for, mains.iter_rows(named=True))
    ]
    suits = np.array(wanted, bool).reshape(len(mains), len(_KINDS))[:, kinds]

    own, theirs = _styles(mains, are_mains=True)[:, None], _styles(sides, are_mains=False)
    is_plain = pl.col("side").is_in(_RULES["plain"]["kinds"]) & ~has_words(
        "foods", _RULES["plain"]["ingredients"]
    )
    plain = sides.select(is_plain).to_series().to_numpy() & (theirs == "")
    is_mild = ~np.isin(own, _STRICT) & np.isin(theirs, ["", *_MILD])
    suits &= (own == theirs) | plain | is_mild

    has_beans = [each["protein"].eq_missing("beans").to_numpy() for each in (mains, sides)]
    return np.asarray(suits & ~np.outer(*has_beans))


def _kinds_for(main: Mapping[str, str | None]) -> list[str]:
    rules = _RULES["with"]
    by_dish = rules["starchy_dishes" if main["starch"] else "dishes"]
    usual = rules["starch" if main["starch"] else "default"]
    family = main["family"] or ""
    names = (main["course"], main["dish"], family, family.rpartition(" ")[2])  # "Bean soup".
    return list(next((by_dish[name] for name in names if name in by_dish), usual))


def _styles(recipes: pl.DataFrame, *, are_mains: bool) -> np.ndarray:
    """Each recipe's style, or the empty text."""
    by_title, by_foods = [], []
    for style, rule in _RULES["styles"].items():
        count = pl.col("foods").str.count_matches(_pattern(listed(rule["ingredients"])))
        least = rule.get("ingredients_of_main", 1) if are_mains else 1
        by_title.append(pl.when(has_words("title", listed(rule["words"]))).then(pl.lit(style)))
        by_foods.append(pl.when(count >= least).then(pl.lit(style)))
    found = by_title + by_foods
    return recipes.select(pl.coalesce(*found, pl.lit(""))).to_series().to_numpy().astype(str)
