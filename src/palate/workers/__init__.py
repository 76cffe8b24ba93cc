"""Calling one function on many items, in this process or on a Ray cluster."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec

from palate.errors import PalateError
from palate.workers.pool import Needs, Workers

__all__ = ["Needs", "Workers", "workers"]


@contextmanager
def workers(ray: str | None) -> Iterator[Workers]:
    """None is this process. Otherwise `ray` is a cluster's address, or "auto"."""
    if ray is None:
        yield Workers()
        return
    if find_spec("ray") is None:
        raise PalateError("Ray is not installed. Install it with `pip install 'palate[ray]'`.")
    from palate.workers.cluster import Cluster, connected

    with connected(ray), closing(Cluster()) as cluster:
        yield cluster
