"""One model trained with one seed, and all that is kept of it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from pydantic import TypeAdapter

from palate.errors import PalateError
from palate.evaluation.tradeoff import DialPoint
from palate.models.run import Progress
from palate.scoring.arrays import Floats, Ints
from palate.writing import replacing


@dataclass(frozen=True)
class Cutoffs:
    """The list lengths to measure at."""

    every: tuple[int, ...] = (5, 10, 20, 50)

    def __post_init__(self) -> None:
        if not self.every or not all(isinstance(k, int) and 1 <= k <= 1000 for k in self.every):
            raise PalateError(f"k takes whole numbers from 1 to 1000, not {list(self.every)}.")

    @property
    def main(self) -> int:
        """The one for the paired test, the popularity groups and the dial."""
        return 10 if 10 in self.every else min(self.every)


@dataclass(frozen=True)
class Notes:
    settings: Mapping[str, Any]
    """With all that validation chose filled in."""
    seconds: float
    """To train."""
    learning: tuple[Progress, ...]
    dial: tuple[DialPoint, ...]
    pooled: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Outcome:
    lists: Ints
    """(tested users, k), with the dial at 0."""
    aucs: Floats
    """One for each held-out like; none for a model that gave only lists."""
    notes: Notes

    def save(self, path: Path) -> None:
        notes = TypeAdapter(Notes).dump_json(self.notes).decode()
        with replacing(path) as draft:
            np.savez_compressed(draft, lists=self.lists, aucs=self.aucs, notes=notes)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if the file is missing or damaged."""
        try:
            with np.load(path) as file:
                notes = TypeAdapter(Notes).validate_python(json.loads(file["notes"].item()))
                return cls(file["lists"], file["aucs"], notes)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return None


@dataclass(frozen=True)
class Failure:
    reason: str
