"""The device and the threads of a training, so that its result is the same on any worker."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import torch
from threadpoolctl import threadpool_limits

from palate.errors import PalateError
from palate.models.run import device_named
from palate.workers import Needs, Workers

MOST_THREADS = 4
"""Further cores do more for other trainings, under Ray, than for this one."""


@dataclass(frozen=True)
class Device:
    name: str
    """For `device_named`, on the machine that trains."""
    needs: Needs

    @classmethod
    def on(cls, pool: Workers, name: str) -> Self:
        threads = min(torch.get_num_threads(), MOST_THREADS)
        if (gpus := pool.gpus()) is None:
            return cls(str(device_named(name)), Needs(threads))
        choices = ["auto", "cpu", "cuda"] if gpus else ["auto", "cpu"]
        if name not in choices:
            raise PalateError(
                f"There is no device {name!r} on this Ray. Choose {', '.join(choices)}."
            )
        gpu = bool(gpus) and name != "cpu"
        return cls(name if gpu else "cpu", Needs(threads, gpu))

    @contextmanager
    def threaded(self) -> Iterator[None]:
        """Threads divide a sum among them, so their number changes its rounding, and the model."""
        before = torch.get_num_threads()
        torch.set_num_threads(self.needs.threads)
        try:
            with threadpool_limits(1, "blas"):
                yield
        finally:
            torch.set_num_threads(before)
