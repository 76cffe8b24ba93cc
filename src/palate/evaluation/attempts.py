"""Training models on a holdout and measuring them, here or on workers."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from palate.errors import PalateError
from palate.evaluation.entrants import Entrant, built_in
from palate.evaluation.hardware import Device
from palate.evaluation.holdout import Holdout
from palate.evaluation.ordering import order
from palate.evaluation.outcome import Cutoffs, Failure, Notes, Outcome
from palate.evaluation.pairs import pooled_figures
from palate.evaluation.tradeoff import dial_curve
from palate.models.progress import progress_bar
from palate.models.run import Progress, Run, device_named
from palate.ranking.ranker import pool_size
from palate.workers import Workers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Bench:
    """What every model is measured on."""

    holdout: Holdout
    cutoffs: Cutoffs
    device: Device
    progress: bool


@dataclass(frozen=True, eq=False)
class Job:
    """A model of the registry, with one seed."""

    label: str
    model: str
    settings: Any
    seed: int


def seeds_from(first: int, count: int) -> list[int]:
    if count < 1:
        raise PalateError(f"The number of seeds must be at least 1, not {count}.")
    return [Run(seed).seed for seed in range(first, first + count)]  # A run checks its seed.


def attempt_all(
    pool: Workers, bench: Bench, jobs: Iterable[Job]
) -> Iterator[tuple[Job, Outcome | Failure]]:
    """Each job with its result, as soon as it has one."""
    for job, result in pool.as_completed(_attempt_job, bench, jobs, bench.device.needs):
        yield job, Failure(str(result)) if isinstance(result, PalateError) else result


def attempt(bench: Bench, label: str, entrant: Entrant, run: Run) -> Outcome | Failure:
    """Train and measure. Whatever goes wrong is returned, so that the other models carry on."""
    try:
        outcome = _measure(bench, entrant, run)
    except Exception as error:
        reason = str(error) if isinstance(error, PalateError) else repr(error)
        log.warning("%s failed: %s", label, reason, exc_info=not isinstance(error, PalateError))
        return Failure(reason)
    log.info("%s, seed %d: trained in %.0f s.", label, run.seed, outcome.notes.seconds)
    return outcome


def _attempt_job(bench: Bench, job: Job) -> Outcome | Failure:
    run = Run(job.seed, device_named(bench.device.name))
    with bench.device.threaded():
        return attempt(bench, job.label, partial(built_in, job.model, job.settings), run)


def _measure(bench: Bench, entrant: Entrant, run: Run) -> Outcome:
    holdout, cutoffs = bench.holdout, bench.cutoffs
    steps: list[Progress] = []
    start = time.perf_counter()
    with progress_bar(bench.progress) as show:

        def report(step: Progress) -> None:
            steps.append(step)
            show(step)

        trained = entrant(holdout, replace(run, report=report))
    seconds = time.perf_counter() - start

    longest, pool = max(cutoffs.every), pool_size(cutoffs.main)
    ordering = order(trained.served or trained.scores, holdout, max(longest, pool))
    if trained.depth is not None:
        lists = ordering.lists[:, : min(longest, trained.depth)].copy()
        return Outcome(lists, np.empty(0), Notes({}, seconds, (), (), {}))
    notes = Notes(
        trained.settings,
        seconds,
        _best_stage(steps),
        dial_curve(ordering.lists[:, :pool], holdout, cutoffs.main),
        pooled_figures(trained.scores, holdout) if holdout.protocol.pooled_pairs else {},
    )
    return Outcome(ordering.lists[:, :longest].copy(), ordering.aucs, notes)


def _best_stage(steps: Sequence[Progress]) -> tuple[Progress, ...]:
    """A model is fitted several times as it chooses its settings. This is the fit that did best."""
    stages: list[list[Progress]] = []
    for step in steps:
        if not stages or step.epoch <= stages[-1][-1].epoch:
            stages.append([])
        stages[-1].append(step)
    return tuple(max(stages, key=lambda stage: max(s.figure or 0 for s in stage), default=()))
