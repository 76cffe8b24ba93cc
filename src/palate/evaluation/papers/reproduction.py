"""Running a paper's experiments."""

import logging
import os
from pathlib import Path

import numpy as np
import polars as pl

from palate.data import splits
from palate.data.dataset import Dataset, dataset_for
from palate.evaluation.attempts import Bench, attempt_all, seeds_from
from palate.evaluation.hardware import Device
from palate.evaluation.outcome import Failure, Outcome
from palate.evaluation.papers.findings import Findings
from palate.evaluation.papers.paper import paper_named
from palate.evaluation.papers.plan import CUTOFFS, Plan
from palate.evaluation.protocols import split
from palate.workers import workers

SEEDS = 3
QUICK_ROWS = 5000
NOT_RUN = Failure("It has not been run.")

log = logging.getLogger(__name__)


def reproduce(
    paper: str,
    data: Dataset,
    out: str | os.PathLike[str],
    *,
    preset: str = "default",
    quick: bool = False,
    seed: int = 0,
    seeds: int | None = None,
    train: bool = True,
    device: str = "auto",
    ray: str | None = None,
    progress: bool = True,
) -> Findings:
    """Run a paper's experiments on `data`, and write its tables, figures and report to `out`.

    Each training is kept in `out`, so the same call carries on after an interruption.

    Args:
        paper: "mkcln" or "cghf".
        data: From `palate.read` or `palate.simulate`.
        out: A folder.
        preset: What the ablations and sweeps start from: "default" or "paper". The table of
            models shows both.
        quick: Few users and epochs and one seed, to see that everything runs.
        seed: Chooses the split, and is the first seed that models are trained with.
        seeds: How many times to train each model. None is 3.
        train: False writes the tables from the jobs that are done, and runs none.
        device: "auto", "cpu", "cuda" or "cuda:N".
        ray: "local" or a Ray cluster's address, to run several trainings at once. The results
            are the same.
        progress: Show a bar on standard error, if that is a terminal or a notebook.
    """
    data, chosen = dataset_for("reproduce", data), paper_named(paper)
    every_seed = seeds_from(seed, (1 if quick else SEEDS) if seeds is None else seeds)
    holdout = split(_sample(data, seed) if quick else data, chosen.name, seed)
    plan = Plan(chosen, holdout, every_seed, preset, quick, Path(out))
    results = {path: Outcome.load(path) or NOT_RUN for path in map(plan.path_of, plan.jobs)}
    left = [job for job in plan.jobs if results[plan.path_of(job)] is NOT_RUN]
    log.info("%d of %d jobs are left to run.", len(left), len(results))
    if train and left:
        with workers(ray) as pool:
            bench = Bench(holdout, CUTOFFS, Device.on(pool, device), progress)
            for job, result in attempt_all(pool, bench, left):
                results[path := plan.path_of(job)] = result
                if isinstance(result, Outcome):  # The next call tries a failure again.
                    result.save(path)
    findings = Findings(plan, results)
    findings.write()
    return findings


def _sample(data: Dataset, seed: int) -> Dataset:
    """Some of the users, and the recipes that they rated."""
    share = QUICK_ROWS / max(len(data.interactions), QUICK_ROWS)
    kept = splits.some_of(len(data.user_ids), share, seed)[data.user_rows]
    rated = pl.Series(np.unique(data.recipe_rows[kept]))
    return Dataset(data.recipes[rated], data.interactions.filter(kept))
