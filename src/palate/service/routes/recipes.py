"""The catalogue: reading, adding and retiring recipes."""

from dataclasses import dataclass

import polars as pl
from fastapi import APIRouter, HTTPException, Request

from palate.data.reading import read
from palate.data.schema import RECIPES
from palate.ranking.live import Snapshot
from palate.service.bodies import Id, RecipesBody
from palate.service.overview import Overview, overview_of
from palate.service.worker import worker_of
from palate.trained.catalogue import Details

router = APIRouter(tags=["Recipes"])


@dataclass(frozen=True)
class Added:
    recipe_ids: list[str]
    notes: list[str]


@router.get("/v1/catalogue")
def catalogue(request: Request) -> Overview:
    """What there is to filter by. `demo` is true if any recipe is a bundled, model-written one."""
    return overview_of(worker_of(request).live.current())


@router.get("/v1/recipes/{recipe_id:path}")
def recipe(recipe_id: Id, request: Request, user: Id | None = None) -> Details:
    """A recipe with its seven health criteria, and the line behind each allergen.

    Its `conflicts` are with the saved restrictions of `user`.
    """
    if recipe_id in snapshot_with(recipe_id, request).changes.retired:
        raise HTTPException(404, f"The recipe {recipe_id!r} is retired.")
    return worker_of(request).live.details(recipe_id, user)


@router.post("/v1/recipes")
def add_recipes(body: RecipesBody, request: Request) -> Added:
    """Add, replace or bring back recipes. The notes say what was skipped or doubted."""
    given = pl.DataFrame([recipe.model_dump() for recipe in body.recipes], RECIPES)
    data = read(recipes=given, estimate=False)  # The store keeps only what was stated.
    worker = worker_of(request)
    worker.store.add_recipes(data.recipes, worker.live.trained.catalogue.recipes)
    worker.live.current()  # Other requests do not wait for this, so this one does.
    return Added(data.recipes["recipe_id"].to_list(), [str(each) for each in data.findings])


@router.delete("/v1/recipes/{recipe_id:path}", status_code=204)
def retire_recipe(recipe_id: Id, request: Request) -> None:
    """Leave a recipe out of every list and plan from now on."""
    if recipe_id not in snapshot_with(recipe_id, request).changes.retired:
        worker_of(request).store.retire(recipe_id)


def snapshot_with(recipe_id: str, request: Request) -> Snapshot:
    """The current snapshot, which must know this id, if only as retired."""
    snapshot = worker_of(request).live.current()
    if recipe_id not in snapshot.pipeline.catalogue and recipe_id not in snapshot.dropped:
        raise HTTPException(404, f"No recipe has the id {recipe_id!r}.")
    return snapshot
