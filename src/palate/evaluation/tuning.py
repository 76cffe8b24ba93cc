"""Searching for a model's settings, on validation rows alone."""

import json
import logging
import math
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tomli_w
from threadpoolctl import threadpool_limits

from palate.data.dataset import Dataset
from palate.errors import PalateError
from palate.evaluation.entrants import training_graph
from palate.evaluation.holdout import fingerprint
from palate.evaluation.provenance import Provenance, rows_seen, unseen_holdout
from palate.evaluation.spaces import Space, space_of, suggest
from palate.models.configuration import TUNED, flattened, settings_for
from palate.models.registry import model_named
from palate.models.run import Fit, Progress, Run, device_named
from palate.models.validation import DEPTH, FEWEST_USERS, Validation
from palate.writing import replacing

if TYPE_CHECKING:
    from optuna import Study, Trial
    from optuna.trial import FrozenTrial

Objective = Callable[[Mapping[str, Any], Callable[[Progress], None]], Fit[Any]]
"""From changes to the settings, and where to report, to a fit with its validation figure."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuning:
    settings: dict[str, Any]
    """As in the file. `palate.train` and `palate.evaluate` take them."""
    figure: float
    """NDCG@50 on the validation rows. It is the best of many tries, and so too high."""
    untuned_figure: float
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
) -> Tuning:
    """Set the test rows aside, search on the rest, and write the best settings to `out`.

    Trials are kept in a journal beside `out`, and the same call carries on from them.

    Args:
        data: From `palate.read` or `palate.simulate`.
        model: A name in the table of models.
        out: The TOML file to write.
        protocol: How the test rows are held out, as in `palate.evaluate`.
        trials: How many settings to try in all, counting those of earlier calls.
        minutes: Stop after this long. The first trial, of the untuned settings, always ends.
        settings: These stay as given.
        seed: Chooses the split and the search.
        device: "auto", "cpu", "cuda" or "cuda:N".
    """
    if trials < 1 or not (minutes is None or minutes > 0):
        raise PalateError("The trials and the minutes must both be above 0.")
    deadline = time.monotonic() + 60 * (minutes or math.inf)
    name, chosen, path = model.lower(), model_named(model), Path(out)
    if path.suffix.lower() != ".toml":
        raise PalateError(f"The settings file {path} must end in .toml.")
    given = settings or {}
    fixed = flattened({key: value for key, value in given.items() if key != TUNED})
    start = settings_for(chosen, fixed)
    space = space_of(name, start, fixed)
    run = Run(seed, device_named(device))
    holdout = unseen_holdout(data, protocol, seed, [given])
    graph = training_graph(holdout, seed)
    validation, learned = Validation.of(graph), graph.without_validation()
    if validation is None:
        raise PalateError(
            f"There are too few ratings to tune on: it takes {FEWEST_USERS} users with likes in "
            "both the training and the validation rows."
        )

    def objective(changes: Mapping[str, Any], report: Callable[[Progress], None]) -> Fit[Any]:
        typed = settings_for(chosen, {**fixed, **changes})
        with threadpool_limits(1, "blas"):
            return chosen.fit(learned, typed, replace(run, report=report), validation)

    provenance = Provenance(name, holdout.protocol.name, holdout.seed, rows_seen(holdout))
    problem = json.dumps([asdict(provenance), asdict(start), space, seed])
    train = holdout.train
    study = _study(path, fingerprint(problem, train.recipes, train.interactions))
    _search(study, objective, space, trials, deadline, seed)
    return _conclude(study, fixed, provenance, path)


def _study(out: Path, name: str) -> "Study":
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    journal = out.with_suffix(".trials")
    try:
        journal.parent.mkdir(parents=True, exist_ok=True)
        return optuna.create_study(
            storage=JournalStorage(JournalFileBackend(str(journal))),
            pruner=optuna.pruners.MedianPruner(),
            study_name=name,
            direction="maximize",
            load_if_exists=True,
        )
    except (OSError, ValueError, KeyError) as error:
        raise PalateError(f"Cannot keep the trials in {journal} ({error}).") from error


def _search(
    study: "Study", objective: Objective, space: Space, trials: int, deadline: float, seed: int
) -> None:
    import optuna
    from optuna.trial import TrialState

    if not _ended(study):
        trial = study.ask()
        fit = objective({}, _watcher(trial, math.inf))
        trial.set_user_attr("settings", flattened(asdict(fit.settings)))
        _complete(study, trial, fit)
    untuned = _ended(study)[0].user_attrs["settings"]
    # A search that resumed with its first seed would try the same settings again.
    study.sampler = optuna.samplers.TPESampler(seed=(seed + len(study.trials)) % 2**32)
    while len(_ended(study)) < trials and time.monotonic() < deadline:
        trial = study.ask()
        try:
            fit = objective(suggest(trial, space, untuned), _watcher(trial, deadline))
        except TimeoutError:
            break
        except optuna.TrialPruned:
            study.tell(trial, state=TrialState.PRUNED)
            log.info("Trial %d: pruned.", len(_ended(study)))
        except PalateError as error:
            study.tell(trial, state=TrialState.FAIL)
            log.info("Trial %d: %s", len(_ended(study)), error)
        else:
            _complete(study, trial, fit)


def _complete(study: "Study", trial: "Trial", fit: Fit[Any]) -> None:
    study.tell(trial, fit.figure)
    log.info("Trial %d: validation NDCG@%d %.4f.", len(_ended(study)), DEPTH, fit.figure)


def _watcher(trial: "Trial", deadline: float) -> Callable[[Progress], None]:
    """Stops a trial that is out of time, or behind the others in its first stage."""
    import optuna

    steps = 0

    def report(now: Progress) -> None:
        nonlocal steps
        steps += 1
        if time.monotonic() > deadline:
            raise TimeoutError
        if now.figure is not None and now.epoch == steps:
            trial.report(now.figure, now.epoch)
            if trial.should_prune():
                raise optuna.TrialPruned

    return report


def _ended(study: "Study") -> list["FrozenTrial"]:
    """An interrupted trial stays running for ever, and does not count."""
    return [trial for trial in study.trials if trial.state.is_finished()]


def _conclude(study: "Study", fixed: Mapping[str, Any], made: Provenance, out: Path) -> Tuning:
    ended = _ended(study)
    given = {key: "auto" if value is None else value for key, value in fixed.items()}
    settings = {**given, **study.best_params, TUNED: asdict(made)}
    with replacing(out) as draft:
        draft.write_text(tomli_w.dumps(settings), "utf-8")
    return Tuning(settings, study.best_value, ended[0].values[0], len(ended))
