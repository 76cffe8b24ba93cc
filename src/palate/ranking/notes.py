"""What an answer tells its reader besides the list."""

import numpy as np
import polars as pl

from palate.errors import PalateError
from palate.ranking.catalogue import Catalogue
from palate.ranking.query import Query, SearchQuery, SimilarQuery
from palate.ranking.selection import Selection
from palate.ranking.tastes import Cohort
from palate.scoring.arrays import Flags


def on_person(catalogue: Catalogue, query: Query, cohort: Cohort) -> list[str]:
    stranger = query.user is not None and not query.afresh and not cohort.known[0]
    if cohort.personal[0]:
        note = f"User {query.user!r} is unknown; the list follows the given likes."
        return [note] if stranger else []
    if stranger:
        cause = f"User {query.user!r} is unknown"
    else:
        cause = "No likes were given" if query.user is None else f"User {query.user!r} has no likes"
    if not catalogue.like_counts.any():
        return [f"{cause} and nothing is popular yet, so taste plays no part in this list."]
    return [f"{cause}, so these are popular recipes."]


def on_cohort(cohort: Cohort) -> list[str]:
    return [] if cohort.personal.all() else ["Users with no likes get popular recipes."]


def on_histories(recipe_ids: pl.Series, known: Flags) -> list[str]:
    if known.all():
        return []
    example = recipe_ids[int(known.argmin())]
    if not known.any():
        raise PalateError(f"The model knows no recipe in the histories, such as {example!r}.")
    return [f"Rows skipped for an unknown recipe, such as {example!r}: {(~known).sum():,}."]


def on_original(catalogue: Catalogue, recipe: int) -> list[str]:
    title, health = catalogue.title(recipe), catalogue.health
    if np.isnan(health.points[recipe]):
        return [f"The nutrients of {title} are unknown, so nothing can be called healthier."]
    return [f"{title} meets {health.points[recipe]:.0f} of {health.known[recipe].sum()} WHO goals."]


def on_selection(selection: Selection, short: bool) -> list[str]:
    notes, options, catalogue = [], selection.options, selection.catalogue
    if selection.avoided:
        applied = [f"avoiding {each}" for each in selection.restrictions] + list(options.diet)
        notes.append(
            f"Filtered by the recipes' own words: {', '.join(applied)}. Check the labels of what "
            "you buy."
        )
    notes += [
        f"{each.name!r} is matched only as written, not in foods that are made with it."
        for each in selection.restrictions
        if not each.foods
    ]
    if not catalogue.health.anything_known:
        notes.append("Health is unknown: these recipes have no nutrients.")
    if short:
        notes.append(_on_shortness(selection))
    return notes


def _on_shortness(selection: Selection) -> str:
    """A recipe that fails two filters counts under both."""
    total = len(selection.catalogue)
    removed = [f'"{each.label}" removed {(~each.passes).sum():,}' for each in selection.filters]
    if selection.eligible is None:
        counts = f"There are {total:,} recipes"
    else:
        counts = f"Of {total:,} recipes, {', '.join(removed)}, leaving {selection.eligible.sum():,}"
    if isinstance(selection.options, SearchQuery):
        return f"{counts}."
    similar = isinstance(selection.options, SimilarQuery)
    own = "The recipe itself is" if similar else "Recipes in the user's history are"
    return f"The list is short of {selection.options.k:,}. {counts}. {own} left out too."
