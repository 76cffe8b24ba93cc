"""The ASGI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from palate.service.guard import Guard
from palate.service.metrics import Timing
from palate.service.problems import HANDLERS, ErrorBody
from palate.service.routes import feedback, households, lists, plans, recipes, status, users
from palate.service.settings import Settings
from palate.service.worker import Worker

PAGE = Path(__file__).with_name("page")


def create_app(settings: Settings) -> FastAPI:
    app = FastAPI(
        title="palate",
        version=version("palate"),
        summary="Recipes that a person will like, that are better for them, and that they can eat.",
        lifespan=_lifespan,
        exception_handlers=HANDLERS,
        responses={"4XX": {"model": ErrorBody}, 503: {"model": ErrorBody}},
        generate_unique_id_function=lambda route: route.name,
        docs_url=None,  # Both viewers load their scripts from a CDN.
        redoc_url=None,
    )
    app.state.worker = Worker(settings)
    app.include_router(lists.router)
    app.include_router(users.restrictions_router)  # First, or an id would swallow the suffix.
    for routes in (users, feedback, recipes, plans, households, status):
        app.include_router(routes.router)
    app.add_api_route("/", _page, include_in_schema=False, name="page")
    app.add_api_route("/worker.js", _service_worker, include_in_schema=False, name="page")
    app.mount("/page", StaticFiles(directory=PAGE), "page")
    if settings.api_key:
        description = app.openapi()
        description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"key": []}]

    app.add_middleware(Guard, settings)
    if origins := settings.allowed_origins:  # Outside the guard, as a preflight has no key.
        app.add_middleware(CORSMiddleware, origins, ["*"], ["Authorization"])
    app.add_middleware(Timing)
    return app


async def _page() -> FileResponse:
    return FileResponse(PAGE / "index.html")


async def _service_worker() -> FileResponse:
    """A service worker acts only on addresses below its own."""
    return FileResponse(PAGE / "worker.js")


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    watching = asyncio.create_task(app.state.worker.watch())
    yield
    watching.cancel()
    app.state.worker.store.database.close()
