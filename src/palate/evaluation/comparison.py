"""Comparing models on rows that none of them has seen."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from palate.data.dataset import Dataset, dataset_for
from palate.errors import PalateError
from palate.evaluation.protocols import newer_than
from palate.evaluation.report.document import write_page
from palate.evaluation.report.sections import comparison_page
from palate.evaluation.results import POPULARITY, Results
from palate.evaluation.runs import Context, Cutoffs, Device, Job, run_jobs, run_model, seeds_from
from palate.evaluation.scorers import (
    ModelFactory,
    OwnModel,
    Scorer,
    from_folder,
    own_model,
    read_lists,
)
from palate.evaluation.settings import Provenance, settings_by_model, unseen_holdout
from palate.models.registry import MODELS
from palate.models.run import Run
from palate.ranking.query import read_toml
from palate.scoring.arrays import Flags
from palate.trained.model import TrainedModel
from palate.workers import workers

File = str | os.PathLike[str]


class Comparison(Results):
    """Make one with `palate.evaluate`."""

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file that needs nothing beside it."""
        write_page(comparison_page(self), Path(path))


def evaluate(
    data: Dataset,
    models: File | Sequence[File] = (),
    *,
    scorers: Mapping[str, OwnModel] | None = None,
    lists: Mapping[str, object] | None = None,
    protocol: str | None = None,
    k: int | Sequence[int] = Cutoffs.every,
    seed: int = 0,
    seeds: int = 1,
    settings: Mapping[str, Any] | None = None,
    config: File | Sequence[File] = (),
    device: str = "auto",
    ray: str | None = None,
    progress: bool = True,
) -> Comparison:
    """Train models on one split and measure them beside popularity, with the dials at 0.

    A model that fails is named in the result's `failures`, and the others carry on.

    Args:
        data: From `palate.read` or `palate.simulate`.
        models: Names in the table of models, or model folders. With no model of any kind, "blend".
            A folder is not trained again, and is tested on the rows that it has not seen.
        scorers: Your own models, by name. Each takes a `Dataset` to learn from and a seed, and
            returns a function from a list of user ids to their scores: a row for each id and a
            column for each row of that data set's `recipes`.
        lists: Files or frames of `user_id`, `recipe_id`, and `rank` or `score`, by name. Make them
            on `palate.split` with the same protocol and seed.
        protocol: How rows are held out. None chooses as `palate.split` does.
        k: The list lengths to measure at.
        seed: Chooses the split, and is the first seed that models are trained with.
        seeds: How many times to train each model, on the same split.
        settings: `epochs` goes to every model that has it, and `mkcln.epochs` to that one.
        config: TOML files of settings, which `settings` overrides. A file from `palate.tune`
            adds its model, and fixes the split to the one that tuning left unseen.
        device: "auto", "cpu", "cuda" or "cuda:N".
        ray: A Ray cluster's address or "auto", to run several trainings at once. The results
            are the same. `scorers` and `lists` are measured in this process.
        progress: Show a bar on standard error, if that is a terminal or a notebook.
    """
    scorers, lists = scorers or {}, lists or {}
    given = [models] if isinstance(models, str) or not isinstance(models, Iterable) else [*models]
    if not all(isinstance(name, str | os.PathLike) for name in given):
        raise PalateError("models takes names. Give a function as scorers={'name': function}.")
    saved = _by_name([Path(each) for each in given if _is_folder(each)])
    asked = [str(each) for each in given if not _is_folder(each)]
    files = [config] if isinstance(config, str | os.PathLike) else config
    layers = [*map(read_toml, files), settings or {}]
    asked += [tuned.model for layer in layers if (tuned := Provenance.of(layer))]
    asked = asked if asked or scorers or lists or saved else ["blend"]
    names = list(dict.fromkeys([*map(str.lower, asked), POPULARITY]))
    for name, count in Counter([*names, *scorers, *lists, *saved]).items():
        if count > 1:
            raise PalateError(f"Two models are called {name!r}. Give yours another name.")
    cutoffs = Cutoffs((k,) if isinstance(k, int) else tuple(sorted(set(k))))
    every_seed = seeds_from(seed, seeds)
    typed = settings_by_model(names, layers)
    if saved and protocol is None:
        rows = dataset_for("An evaluation", data).interactions
        holdout = newer_than(data, _seen_by(saved.values(), rows), seed)
    else:
        holdout = unseen_holdout(data, protocol, seed, layers)
    if _seen_by(saved.values(), holdout.test).any():
        raise PalateError("A saved model was trained on held-out rows. Leave the protocol out.")

    ready = {name: _ready(read_lists(source, holdout)) for name, source in lists.items()}
    ready |= {name: partial(from_folder, model) for name, model in saved.items()}
    jobs = [Job(name, name, typed[name], each) for name in names for each in every_seed]
    with workers(ray) as pool:
        context = Context(holdout, cutoffs, Device.on(pool, device), progress, with_defaults=True)
        results = {
            name: [run_model(context, name, each, Run(seed))] for name, each in ready.items()
        }
        for name, model in scorers.items():
            factory = partial(own_model, model)
            results[name] = [run_model(context, name, factory, Run(each)) for each in every_seed]
        ended = dict(run_jobs(pool, context, jobs))
    for job in jobs:
        results.setdefault(job.label, []).append(ended[job])
    return Comparison.of(holdout, cutoffs, results)


def _is_folder(model: File) -> bool:
    return not isinstance(model, str) or (model.lower() not in MODELS and Path(model).is_dir())


def _by_name(folders: Sequence[Path]) -> dict[str, TrainedModel]:
    """A folder goes by its own name or, where another model has that, by its whole path."""
    counts = Counter([*MODELS, "", *(each.name for each in folders)])
    return {
        each.name if counts[each.name] == 1 else str(each.absolute()): TrainedModel.load(each)
        for each in folders
    }


def _seen_by(models: Iterable[TrainedModel], rows: pl.DataFrame) -> Flags:
    seen = np.zeros(len(rows), bool)
    for model in models:
        users, recipes = (
            model.users.rows_of(rows["user_id"]),
            model.catalogue.rows_of(rows["recipe_id"]),
        )
        seen |= model.users.entries_of(users, recipes) >= 0
    return seen


def _ready(trained: Scorer) -> ModelFactory:
    return lambda holdout, run: trained
