"""Searching for a model's settings, on validation rows alone."""

import json
import math
import os
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import tomli_w

from palate.data.dataset import Dataset
from palate.errors import PalateError
from palate.evaluation.hardware import Device
from palate.evaluation.provenance import Provenance, fingerprint, rows_seen, unseen_holdout
from palate.evaluation.search.journal import Journal
from palate.evaluation.search.rounds import search
from palate.evaluation.search.spaces import space_of
from palate.evaluation.search.trials import Problem
from palate.models.configuration import TUNED, flattened, settings_for
from palate.models.registry import model_named
from palate.workers import workers
from palate.writing import replacing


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
    ray: str | None = None,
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
        ray: "local" or a Ray cluster's address, to run several trials at once. The results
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
        problem = Problem(holdout, name, fixed, seed, Device.on(pool, device))
        journal = Journal(path.with_suffix(".trials"), key)
        search(pool, problem, space, journal, trials, deadline)
    return _conclude(journal, fixed, provenance, path)


def _conclude(journal: Journal, fixed: Mapping[str, Any], made: Provenance, out: Path) -> Tuning:
    trials = journal.trials
    figures = {number: each.figure for number, each in trials.items() if each.figure is not None}
    best = max(sorted(figures), key=figures.__getitem__)
    given = {key: "auto" if value is None else value for key, value in fixed.items()}
    settings = {**given, **trials[best].changes, TUNED: asdict(made)}
    with replacing(out) as draft:
        draft.write_text(tomli_w.dumps(settings), "utf-8")
    return Tuning(settings, figures[best], figures[0], len(trials))
