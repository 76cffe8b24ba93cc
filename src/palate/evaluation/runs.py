"""Training and measuring one model with one seed, here or on a worker."""

import json
import logging
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
import torch
from pydantic import TypeAdapter
from threadpoolctl import threadpool_limits

from palate.errors import PalateError
from palate.evaluation.holdout import Holdout
from palate.evaluation.measures import DialPoint, dial_curve, means, order, pooled_figures
from palate.evaluation.scorers import ModelFactory, SavedModel, built_in
from palate.models.progress import progress_bar
from palate.models.run import Progress, Run, device_named
from palate.ranking.candidates import candidate_count
from palate.ranking.query import Options
from palate.scoring.arrays import Floats, Ints
from palate.workers import Needs, Workers
from palate.writing import replacing

MOST_THREADS = 4
"""Beyond this, cores are better spent on running more trainings at once."""

log = logging.getLogger(__name__)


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
        """Fix the number of threads: it changes how sums are rounded, and so the trained model."""
        before = torch.get_num_threads()
        torch.set_num_threads(self.needs.threads)
        try:
            with threadpool_limits(1, "blas"):
                yield
        finally:
            torch.set_num_threads(before)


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
class RunInfo:
    settings: Mapping[str, Any]
    """With all that validation chose filled in."""
    seconds: float
    """To train."""
    learning: tuple[Progress, ...]
    dial: tuple[DialPoint, ...]
    pooled: Mapping[str, float]
    at_defaults: Mapping[str, float] = field(default_factory=dict)
    """The measures of the lists that users would get, with every dial at its default."""


@dataclass(frozen=True, eq=False)
class Outcome:
    lists: Ints
    """(tested users, k), with the dials at 0."""
    aucs: Floats
    """One for each held-out like; none for a model that gave only lists."""
    notes: RunInfo

    def save(self, path: Path) -> None:
        notes = TypeAdapter(RunInfo).dump_json(self.notes).decode()
        with replacing(path) as draft:
            np.savez_compressed(draft, lists=self.lists, aucs=self.aucs, notes=notes)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if the file is missing or damaged."""
        try:
            with np.load(path) as file:
                text = file["notes"].item().replace('"figure":', '"ndcg":')  # As 0.1.0 wrote it.
                notes = TypeAdapter(RunInfo).validate_python(json.loads(text))
                return cls(file["lists"], file["aucs"], notes)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return None


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True)
class Context:
    """What all the runs of one evaluation share."""

    holdout: Holdout
    cutoffs: Cutoffs
    device: Device
    progress: bool
    with_defaults: bool = False
    """Also measure the lists at the default dials."""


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


def run_jobs(
    pool: Workers, context: Context, jobs: Iterable[Job]
) -> Iterator[tuple[Job, Outcome | Failure]]:
    """Each job with its result, as soon as it has one."""
    for job, result in pool.as_completed(_run_job, context, jobs, context.device.needs):
        yield job, Failure(str(result)) if isinstance(result, PalateError) else result


def run_model(context: Context, label: str, factory: ModelFactory, run: Run) -> Outcome | Failure:
    """Train and measure. Whatever goes wrong is returned, so that the other models carry on."""
    try:
        outcome = _measure(context, factory, run)
    except Exception as error:
        reason = str(error) if isinstance(error, PalateError) else repr(error)
        log.warning("%s failed: %s", label, reason, exc_info=not isinstance(error, PalateError))
        return Failure(reason)
    log.info("%s, seed %d: trained in %.0f s.", label, run.seed, outcome.notes.seconds)
    return outcome


def _run_job(context: Context, job: Job) -> Outcome | Failure:
    run = Run(job.seed, device_named(context.device.name))
    with context.device.threaded():
        return run_model(context, job.label, partial(built_in, job.model, job.settings), run)


def _measure(context: Context, factory: ModelFactory, run: Run) -> Outcome:
    holdout, cutoffs = context.holdout, context.cutoffs
    steps: list[Progress] = []
    start = time.perf_counter()
    with progress_bar(context.progress) as show:

        def report(step: Progress) -> None:
            steps.append(step)
            show(step)

        trained = factory(holdout, replace(run, report=report))
    seconds = time.perf_counter() - start

    longest, candidates = max(cutoffs.every), candidate_count(cutoffs.main)
    ordering = order(trained.served or trained.scores, holdout, max(longest, candidates))
    if trained.depth is not None:
        lists = ordering.lists[:, : min(longest, trained.depth)].copy()
        return Outcome(lists, np.empty(0), RunInfo({}, seconds, (), (), {}))
    notes = RunInfo(
        trained.settings,
        seconds,
        _best_stage(steps),
        (),
        pooled_figures(trained.scores, holdout) if holdout.protocol.pooled_pairs else {},
    )
    notes = _with_dials(notes, trained.saved, ordering.lists[:, :candidates], context)
    return Outcome(ordering.lists[:, :longest].copy(), ordering.aucs, notes)


def _with_dials(
    notes: RunInfo, saved: SavedModel | None, candidates: Ints, context: Context
) -> RunInfo:
    holdout, k = context.holdout, context.cutoffs.main
    if holdout.health.anything_known:
        suits = saved.suits(candidates) if saved else None
        notes = replace(notes, dial=dial_curve(candidates, suits, holdout, k))
    if context.with_defaults and saved and not holdout.protocol.negatives:
        notes = replace(notes, at_defaults=means(saved.lists(Options(k=k)), holdout))
    return notes


def _best_stage(steps: Sequence[Progress]) -> tuple[Progress, ...]:
    """A model is fitted several times as it chooses its settings. This is the fit that did best."""
    stages: list[list[Progress]] = []
    for step in steps:
        if not stages or step.epoch <= stages[-1][-1].epoch:
            stages.append([])
        stages[-1].append(step)
    return tuple(max(stages, key=lambda stage: max(s.ndcg or 0 for s in stage), default=()))
