"""How the server is, and what it serves."""

from dataclasses import dataclass
from typing import Literal

import polars as pl
from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from palate.data.simulation import demo_recipes
from palate.food.allergens import TAGS
from palate.food.courses import COURSES
from palate.food.restrictions import DIETS
from palate.service.metrics import exposition
from palate.service.worker import worker_of

router = APIRouter(tags=["Status"])
_PUBLIC: dict[str, list[str]] = {"security": []}


@dataclass(frozen=True)
class Status:
    status: Literal["ok", "stale"]


@dataclass(frozen=True)
class Overview:
    model: str
    recipes: int
    demo: bool
    timed: bool
    courses: list[str]
    diets: list[str]
    allergens: list[str]


@router.get("/healthz", openapi_extra=_PUBLIC)
async def health() -> Status:
    """The process answers."""
    return Status("ok")


@router.get("/readyz", openapi_extra=_PUBLIC)
def readiness(request: Request) -> Status:
    """The database answers too. "stale" means that a newer model could not be loaded."""
    worker = worker_of(request)
    worker.store.person(None)
    return Status("stale" if worker.stale else "ok")


@router.get("/metrics", response_class=PlainTextResponse)
def metrics() -> Response:
    """For Prometheus."""
    return Response(exposition(), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/catalogue")
def catalogue(request: Request) -> Overview:
    """What there is to filter by. `demo` is true if any recipe is a bundled, model-written one."""
    edition = worker_of(request).live.current()
    recipes = edition.recommender.catalogue.recipes
    recipes = recipes.filter(~pl.col("recipe_id").is_in(list(edition.changes.retired)))
    courses = set(recipes["course"].unique())
    return Overview(
        model=edition.recommender.record.model,
        recipes=len(recipes),
        demo=recipes["instructions"].is_in(demo_recipes()["instructions"].implode()).any(),
        timed=recipes["minutes"].count() > 0,
        courses=[course for course in COURSES if course in courses],
        diets=list(DIETS),
        allergens=list(TAGS),
    )
