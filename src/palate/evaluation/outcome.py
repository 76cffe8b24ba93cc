"""One model trained with one seed, and all that is kept of it."""

import json
import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter
from threadpoolctl import threadpool_limits

from palate.errors import PalateError
from palate.evaluation.entrants import Entrant
from palate.evaluation.holdout import Holdout
from palate.evaluation.ordering import order
from palate.evaluation.pairs import pooled_figures
from palate.evaluation.tradeoff import DialPoint, dial_curve
from palate.models.progress import progress_bar
from palate.models.run import Progress, Run
from palate.ranking.query import Options, parse
from palate.ranking.ranker import POOL, Ranker
from palate.scoring.arrays import Floats, Ints
from palate.writing import replacing

log = logging.getLogger(__name__)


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
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            notes = TypeAdapter(Notes).validate_python(json.loads(file["notes"].item()))
            return cls(file["lists"], file["aucs"], notes)


@dataclass(frozen=True)
class Failure:
    reason: str


def attempt(
    name: str, entrant: Entrant, holdout: Holdout, run: Run, cutoffs: Cutoffs, progress: bool
) -> Outcome | Failure:
    """Train and measure. Whatever goes wrong is returned, so that the other models carry on."""
    try:
        with progress_bar(progress) as report:
            outcome = _measure(entrant, holdout, replace(run, report=report), cutoffs)
    except Exception as error:
        reason = str(error) if isinstance(error, PalateError) else repr(error)
        log.warning("%s failed: %s", name, reason, exc_info=not isinstance(error, PalateError))
        return Failure(reason)
    log.info("%s, seed %d: trained in %.0f s.", name, run.seed, outcome.notes.seconds)
    return outcome


def _measure(entrant: Entrant, holdout: Holdout, run: Run, cutoffs: Cutoffs) -> Outcome:
    steps: list[Progress] = []

    def report(step: Progress) -> None:
        steps.append(step)
        run.report(step)

    start = time.perf_counter()
    with threadpool_limits(1, "blas"):
        trained = entrant(holdout, replace(run, report=report))
    seconds = time.perf_counter() - start

    longest, pool = max(cutoffs.every), Ranker.pool_size(parse(Options, {"k": cutoffs.main}), POOL)
    ordering = order(trained.scores, holdout, max(longest, pool))
    if trained.depth is not None:
        lists = ordering.lists[:, : min(longest, trained.depth)]
        return Outcome(lists, np.empty(0), Notes({}, seconds, (), (), {}))
    notes = Notes(
        trained.settings,
        seconds,
        _best_stage(steps),
        dial_curve(ordering.lists[:, :pool], holdout, cutoffs.main),
        pooled_figures(trained.scores, holdout) if holdout.protocol.pooled_pairs else {},
    )
    return Outcome(ordering.lists[:, :longest], ordering.aucs, notes)


def _best_stage(steps: Sequence[Progress]) -> tuple[Progress, ...]:
    """A model is fitted several times as it chooses its settings. This is the fit that did best."""
    stages: list[list[Progress]] = []
    for step in steps:
        if not stages or step.epoch <= stages[-1][-1].epoch:
            stages.append([])
        stages[-1].append(step)
    return tuple(max(stages, key=lambda stage: max(s.figure or 0 for s in stage), default=()))
