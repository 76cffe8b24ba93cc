"""Running a paper's experiments, at once or in parts."""

import logging
import os
from pathlib import Path

import numpy as np
import polars as pl

from palate.data import splits
from palate.data.dataset import Dataset
from palate.errors import PalateError
from palate.evaluation.evaluating import runs_of
from palate.evaluation.outcome import Failure
from palate.evaluation.papers.findings import Findings
from palate.evaluation.papers.jobs import Plan
from palate.evaluation.papers.paper import paper_named
from palate.evaluation.protocols import split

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
    part: tuple[int, int] = (1, 1),
    train: bool = True,
    device: str = "auto",
    progress: bool = True,
) -> Findings | None:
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
        part: `(i, n)` runs the i-th of n shares of the jobs, so that processes can share the work.
        train: False writes the tables from the jobs that are done, and runs none.
        device: "auto", "cpu", "cuda" or "cuda:N".
        progress: Show a bar on standard error, if that is a terminal or a notebook.

    Returns:
        None if other parts have jobs left, in which case no tables are written.
    """
    index, parts = part
    if not 1 <= index <= parts:
        raise PalateError(f"There is no part {index} of {parts}. Parts count from 1.")
    chosen = paper_named(paper)
    runs = runs_of(seed, (1 if quick else SEEDS) if seeds is None else seeds, device)
    holdout = split(_sample(data, seed) if quick else data, chosen.name, seed)
    plan = Plan(chosen, holdout, runs, preset, quick, Path(out))
    share = plan.jobs[index - 1 :: parts] if train else []
    left = sum(not job.path.exists() for job in share)
    log.info("%d jobs in all, of which %d will be run now.", len(plan.jobs), left)

    results = {job.path: job.result(holdout, progress) for job in share}
    for job in plan.jobs:
        results[job.path] = results.get(job.path) or job.saved() or NOT_RUN
    if train and (left := sum(result is NOT_RUN for result in results.values())):
        if failed := [job.label for job in share if isinstance(results[job.path], Failure)]:
            raise PalateError(f"These jobs failed: {', '.join(failed)}. The others are kept.")
        log.info("This part is over. Other parts have %d jobs left.", left)
        return None
    findings = Findings(plan, results)
    findings.write()
    return findings


def _sample(data: Dataset, seed: int) -> Dataset:
    """Some of the users, and the recipes that they rated."""
    share = QUICK_ROWS / max(len(data.interactions), QUICK_ROWS)
    kept = splits.some_of(len(data.user_ids), share, seed)[data.user_rows]
    rated = pl.Series(np.unique(data.recipe_rows[kept]))
    return Dataset(data.recipes[rated], data.interactions.filter(kept))
