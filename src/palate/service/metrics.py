"""Prometheus metrics, summed over the workers."""

import os
import time

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECONDS = Histogram(
    "palate_request_seconds",
    "How long requests took, by the name of their operation and their status.",
    ["operation", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.03, 0.1, 0.3, 1, 3, 10),
)
RELOADS = Counter("palate_model_reloads", "Newly saved models, by outcome.", ["outcome"])


class Timing:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, send_noting_status)
        finally:
            if scope["type"] == "http":
                # Never the path: it may hold a user's id, and its values have no bound.
                operation = getattr(scope.get("route"), "name", None) or "other"
                _SECONDS.labels(operation, status).observe(time.perf_counter() - start)


def exposition() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    return generate_latest(registry)
