"""Prometheus metrics, summed over the workers."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from palate.ranking.results import Answer
from palate.scoring.arrays import Flags, Ints
from palate.trained.catalogue import Catalogue

_SECONDS = Histogram(
    "palate_request_seconds",
    "How long requests took, by the name of their operation and their status.",
    ["operation", "status"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.03, 0.1, 0.3, 1, 3, 10),
)
RELOADS = Counter("palate_model_reloads", "Newly saved models, by outcome.", ["outcome"])
_LISTS = Counter(
    "palate_lists",
    "Recommendations by the model's version: all, and those that were popular, short or liked.",
    ["version", "kind"],
)
_KINDS = ("all", "popular", "short", "liked")
_SHOWN: dict[str, Flags] = {}
"""For the last few versions, which of their recipes have been in a list."""
_MOST_VERSIONS = 5


class Shown(NamedTuple):
    kinds: tuple[str, ...]
    recipes: Ints


class ListMetrics:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, version = catalogue, str(catalogue.version)
        self._counters = {kind: _LISTS.labels(version, kind) for kind in _KINDS}
        self._flags = (
            _SHOWN.pop(version) if version in _SHOWN else _shared_flags(version, len(catalogue))
        )
        _SHOWN[version] = self._flags
        for old in list(_SHOWN)[:-_MOST_VERSIONS]:
            del _SHOWN[old]

    def shown(self, answer: Answer) -> Shown:
        kinds = ("all", *["popular"] * answer.is_popular, *["short"] * (answer.next_offset is None))
        return Shown(
            kinds, self._catalogue.find([id_ for id_ in answer.ids if id_ in self._catalogue])
        )

    def count(self, shown: Shown) -> None:
        self._flags[shown.recipes] = True
        for kind in shown.kinds:
            self._counters[kind].inc()


def count_liked(list_id: str) -> None:
    """An id comes from a client, so it may not make up a label."""
    version = list_id.partition(".")[0]
    _LISTS.labels(version if version in _SHOWN else "other", "liked").inc()


def _shared_flags(version: str, count: int) -> Flags:
    """With several workers, they are a file that all of them map."""
    if (folder := os.environ.get("PROMETHEUS_MULTIPROC_DIR")) is None:
        return np.zeros(count, bool)
    path = Path(folder) / f"{version}.shown"
    with path.open("ab") as file:
        file.truncate(count)
    return np.asarray(np.memmap(path, bool, "r+"))


class _WithShares(Collector):
    """Some metrics, and then the shares that follow from them."""

    def __init__(self, source: Collector) -> None:
        self._source = source

    def collect(self) -> Iterator[Metric]:
        families = list(self._source.collect())
        counts = {
            (sample.labels["version"], sample.labels["kind"]): sample.value
            for family in families
            for sample in family.samples
            if sample.name == "palate_lists_total"
        }
        shares = GaugeMetricFamily(
            "palate_list_share", "Of a version's lists.", labels=["version", "kind"]
        )
        for (version, kind), count in counts.items():
            if kind != "all" and (total := counts.get((version, "all"))):
                shares.add_metric([version, kind], count / total)
        shown = GaugeMetricFamily(
            "palate_catalogue_shown_share",
            "Of a version's recipes, those that were listed.",
            labels=["version"],
        )
        for version, flags in list(_SHOWN.items()):
            shown.add_metric([version], float(flags.mean()))
        yield from (*families, shares, shown)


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
        return generate_latest(_WithShares(REGISTRY))
    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    return generate_latest(_WithShares(registry))
