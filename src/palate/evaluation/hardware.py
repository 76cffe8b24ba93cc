"""The device and the threads of a training, so that its result is the same on any worker."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import torch
from threadpoolctl import threadpool_limits

from palate.errors import PalateError
from palate.models.run import device_named
from palate.workers import Workers


@dataclass(frozen=True)
class Device:
    name: str
    """For `device_named`, on the machine that trains."""
    reserved: bool = False
    """Whether each training takes one of a cluster's GPUs."""

    @classmethod
    def on(cls, pool: Workers, name: str) -> Self:
        if (gpus := pool.gpus()) is None:
            return cls(str(device_named(name)))
        choices = ["auto", "cpu", "cuda"] if gpus else ["auto", "cpu"]
        if name not in choices:
            raise PalateError(
                f"There is no device {name!r} on this Ray. Choose {', '.join(choices)}."
            )
        return cls(name, reserved=True) if gpus and name != "cpu" else cls("cpu")


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads divide a sum among them, so their number changes its rounding, and so the model."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        torch.set_num_threads(threads)
