"""Trials in rounds. A round follows from the earlier rounds alone.

So neither the number of workers, nor the order in which trials end, nor an interruption changes
what is tried or what is pruned.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import TrialState

from palate.errors import PalateError
from palate.evaluation.search.journal import Journal
from palate.evaluation.search.spaces import Space, distributions_of
from palate.evaluation.search.trials import Problem, Proposal, Trial, try_out
from palate.models.validation import DEPTH
from palate.workers import Workers

ROUND = 8
FEWEST_TO_PRUNE_BY = 5

log = logging.getLogger(__name__)


def search(
    pool: Workers, problem: Problem, space: Space, journal: Journal, trials: int, deadline: float
) -> None:
    """Trial 0 is the untuned model, around whose settings some of the ranges lie."""
    if not journal.trials:
        _play(pool, problem, journal, [Proposal(0)])
    ranges = distributions_of(space, journal.trials[0].settings)
    for first in range(1, trials, ROUND):
        if time.time() > deadline or any(number not in journal.trials for number in range(first)):
            return
        earlier = [journal.trials[number] for number in range(first)]
        bars = _bars(earlier)
        proposals = [
            Proposal(number, changes, bars, deadline)
            for number, changes in enumerate(_suggestions(earlier, ranges, problem.seed), first)
            if number < trials and number not in journal.trials
        ]
        _play(pool, problem, journal, proposals)


def _play(pool: Workers, problem: Problem, journal: Journal, proposals: Sequence[Proposal]) -> None:
    """A trial that was lost with its workers is not kept, and so the next call tries again."""
    lost = None
    results = pool.as_completed(try_out, problem, proposals, problem.device.needs)
    for proposal, trial in results:
        if isinstance(trial, PalateError):
            lost = trial
        elif trial:
            if trial.error and not proposal.number:
                raise PalateError(trial.error)
            journal.add(proposal.number, trial)
            log.info("Trial %d: %s", proposal.number + 1, _ending(trial))
    if lost:
        raise lost


def _ending(trial: Trial) -> str:
    if trial.figure is None:
        return trial.error or "pruned."
    return f"validation NDCG@{DEPTH} {trial.figure:.4f}."


def _suggestions(
    earlier: Sequence[Trial], ranges: dict[str, BaseDistribution], seed: int
) -> list[dict[str, Any]]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # The liar counts a round's other suggestions as bad, which spreads them out.
    sampler = optuna.samplers.TPESampler(seed=(seed + len(earlier)) % 2**32, constant_liar=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.add_trials(
        optuna.create_trial(
            state=TrialState.PRUNED if trial.figure is None else TrialState.COMPLETE,
            value=trial.figure,
            params=trial.changes,
            distributions={key: ranges[key] for key in trial.changes},
            intermediate_values=trial.curve,
        )
        for trial in earlier
        if not trial.error
    )
    return [study.ask(ranges).params for _ in range(ROUND)]


def _bars(earlier: Sequence[Trial]) -> Mapping[int, float]:
    """For each epoch, the median figure of the trials that ran to their end."""
    curves = [trial.curve for trial in earlier if trial.figure is not None]
    if len(curves) < FEWEST_TO_PRUNE_BY:
        return {}
    figures = defaultdict(list)
    for curve in curves:
        for epoch, figure in curve.items():
            figures[epoch].append(figure)
    return {epoch: median(each) for epoch, each in figures.items()}
