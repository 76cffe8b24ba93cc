"""Health checks and metrics."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from palate.service.metrics import exposition
from palate.service.worker import worker_of

router = APIRouter(tags=["Status"])
_PUBLIC: dict[str, list[str]] = {"security": []}


@dataclass(frozen=True)
class Status:
    status: Literal["ok", "stale"]


@dataclass(frozen=True)
class Readiness(Status):
    version: str | None


@router.get("/healthz", openapi_extra=_PUBLIC)
async def health() -> Status:
    """The process answers."""
    return Status("ok")


@router.get("/readyz", openapi_extra=_PUBLIC)
def readiness(request: Request) -> Readiness:
    """The database answers too. `version` is the model's; "stale" means that a newer one failed."""
    worker = worker_of(request)
    worker.store.user(None)
    return Readiness("stale" if worker.stale else "ok", worker.version)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics() -> Response:
    """For Prometheus."""
    return Response(exposition(), media_type=CONTENT_TYPE_LATEST)
