"""Tuning a model's settings with Optuna's sampler, on validation rows alone."""

import json
import logging
import math
import os
import time
import tomllib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from statistics import median
from typing import Any

import optuna
import tomli_w
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState

from palate.data.dataset import Dataset
from palate.errors import PalateError
from palate.evaluation.runs import Device
from palate.evaluation.settings import Provenance, fingerprint, rows_seen, unseen_holdout
from palate.evaluation.trials import Journal, Proposal, Trial, TuningTask, run_trial
from palate.models.configuration import TUNED, flattened, settings_for
from palate.models.registry import model_named
from palate.models.validation import DEPTH
from palate.workers import Workers, workers
from palate.writing import replacing

Space = Mapping[str, Mapping[str, Any]]
"""For each setting, its entry in spaces.toml."""

ROUND = 8
FEWEST_TO_PRUNE_BY = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuning:
    settings: dict[str, Any]
    """As in the file. `palate.train` and `palate.evaluate` take them."""
    ndcg: float
    """NDCG@50 on the validation rows. It is the best of many tries, and so too high."""
    untuned_ndcg: float
    trials: int


def tune(
    data: Dataset,
    model: str,
    out: str | os.PathLike[str],
    *,
    protocol: str | None = None,
    trials: int = 40,
    minutes: float | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
    ray: str | None = None,
) -> Tuning:
    """Set the test rows aside, tune on the rest, and write the best settings to `out`.

    Trials are kept in a journal beside `out`, and the same call carries on from them.

    Args:
        data: From `palate.read` or `palate.simulate`.
        model: A name in the table of models.
        out: The TOML file to write.
        protocol: How the test rows are held out, as in `palate.evaluate`.
        trials: How many settings to try in all, counting those of earlier calls.
        minutes: Stop after this long. The first trial, of the untuned settings, always ends.
        settings: These stay as given.
        seed: Chooses the split and the trials.
        device: "auto", "cpu", "cuda" or "cuda:N".
        ray: A Ray cluster's address or "auto", to run several trials at once. The results
            are the same.
    """
    if trials < 1 or not (minutes is None or minutes > 0):
        raise PalateError("The trials and the minutes must both be above 0.")
    deadline = time.time() + 60 * (minutes or math.inf)
    name, chosen, path = model.lower(), model_named(model), Path(out)
    if path.suffix.lower() != ".toml":
        raise PalateError(f"The settings file {path} must end in .toml.")
    given = settings or {}
    fixed = flattened({key: value for key, value in given.items() if key != TUNED})
    start = settings_for(chosen, fixed)
    space = space_of(name, start, fixed)
    holdout = unseen_holdout(data, protocol, seed, [given])
    provenance = Provenance(name, holdout.protocol.name, holdout.seed, rows_seen(holdout))
    terms = json.dumps([asdict(provenance), asdict(start), space, seed])
    key = fingerprint(terms, holdout.train.recipes, holdout.train.interactions)
    with workers(ray) as pool:
        task = TuningTask(holdout, name, fixed, seed, Device.on(pool, device))
        journal = Journal(path.with_suffix(".trials"), key)
        run_trials(pool, task, space, journal, trials, deadline)
    return _conclude(journal, fixed, provenance, path)


def _conclude(journal: Journal, fixed: Mapping[str, Any], made: Provenance, out: Path) -> Tuning:
    trials = journal.trials
    ndcgs = {number: each.ndcg for number, each in trials.items() if each.ndcg is not None}
    best = max(sorted(ndcgs), key=ndcgs.__getitem__)
    given = {key: "auto" if value is None else value for key, value in fixed.items()}
    settings = {**given, **trials[best].changes, TUNED: asdict(made)}
    with replacing(out) as draft:
        draft.write_text(tomli_w.dumps(settings), "utf-8")
    return Tuning(settings, ndcgs[best], ndcgs[0], len(trials))


def space_of(model: str, settings: Any, fixed: Collection[str]) -> Space:
    """A blend's members are tuned as they would be alone."""
    ranges = tomllib.loads((files(__package__) / "spaces.toml").read_text("utf-8"))
    values = flattened(asdict(settings))
    space = {}
    for key in values:
        member, dot, name = key.rpartition(".")
        entry = (ranges["any"] | ranges.get(member or model, {})).get(name)
        if not entry or key in fixed or name in fixed:
            continue
        if "loss" not in entry or values.get(f"{member}{dot}loss") in (None, entry["loss"]):
            space[key] = entry
    if not space:
        raise PalateError(f"{model} has no settings left to tune.")
    return space


def distributions_of(space: Space, untuned: Mapping[str, Any]) -> dict[str, BaseDistribution]:
    ranges: dict[str, BaseDistribution] = {}
    for key, entry in space.items():
        match entry:
            case {"choices": choices}:
                ranges[key] = CategoricalDistribution(choices)
            case {"range": [low, high]}:
                ranges[key] = FloatDistribution(low, high, log=low > 0)
            case {"factor": factor} if middle := untuned[key]:
                ranges[key] = FloatDistribution(middle / factor, middle * factor, log=True)
    return ranges


def run_trials(
    pool: Workers, task: TuningTask, space: Space, journal: Journal, trials: int, deadline: float
) -> None:
    """Run trials in rounds. Trial 0 is the untuned model, on which some ranges are centred.

    A round's suggestions and pruning depend only on the earlier rounds. So the number of workers,
    the order in which trials end, and interruptions do not change the result.
    """
    if not journal.trials:
        _run_round(pool, task, journal, [Proposal(0)])
    ranges = distributions_of(space, journal.trials[0].settings)
    for first in range(1, trials, ROUND):
        if time.time() > deadline or any(number not in journal.trials for number in range(first)):
            return
        earlier = [journal.trials[number] for number in range(first)]
        thresholds = _median_thresholds(earlier)
        proposals = [
            Proposal(number, changes, thresholds, deadline)
            for number, changes in enumerate(_suggestions(earlier, ranges, task.seed), first)
            if number < trials and number not in journal.trials
        ]
        _run_round(pool, task, journal, proposals)


def _run_round(
    pool: Workers, task: TuningTask, journal: Journal, proposals: Sequence[Proposal]
) -> None:
    """A trial that was lost with its workers is not kept, and so the next call tries again."""
    lost = None
    results = pool.as_completed(run_trial, task, proposals, task.device.needs)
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
    if trial.ndcg is None:
        return trial.error or "pruned."
    return f"validation NDCG@{DEPTH} {trial.ndcg:.4f}."


def _suggestions(
    earlier: Sequence[Trial], ranges: dict[str, BaseDistribution], seed: int
) -> list[dict[str, Any]]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # Optuna's constant liar counts a round's other suggestions as bad, which spreads them out.
    sampler = optuna.samplers.TPESampler(seed=(seed + len(earlier)) % 2**32, constant_liar=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.add_trials(
        optuna.create_trial(
            state=TrialState.PRUNED if trial.ndcg is None else TrialState.COMPLETE,
            value=trial.ndcg,
            params=trial.changes,
            distributions={key: ranges[key] for key in trial.changes},
            intermediate_values=trial.curve,
        )
        for trial in earlier
        if not trial.error
    )
    return [study.ask(ranges).params for _ in range(ROUND)]


def _median_thresholds(earlier: Sequence[Trial]) -> Mapping[int, float]:
    """For each epoch, the median NDCG of the trials that ran to their end."""
    curves = [trial.curve for trial in earlier if trial.ndcg is not None]
    if len(curves) < FEWEST_TO_PRUNE_BY:
        return {}
    ndcgs = defaultdict(list)
    for curve in curves:
        for epoch, ndcg in curve.items():
            ndcgs[epoch].append(ndcg)
    return {epoch: median(each) for epoch, each in ndcgs.items()}
