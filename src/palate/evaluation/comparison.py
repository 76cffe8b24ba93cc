"""Comparing models on rows that none of them has seen."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from palate.data.dataset import Dataset
from palate.errors import PalateError
from palate.evaluation.report.document import write_page
from palate.evaluation.report.sections import comparison_page
from palate.evaluation.results import POPULARITY, Results
from palate.evaluation.runs import Context, Cutoffs, Device, Job, run_jobs, run_model, seeds_from
from palate.evaluation.scorers import ModelFactory, OwnModel, Scorer, own_model, read_lists
from palate.evaluation.settings import Provenance, settings_by_model, unseen_holdout
from palate.models.run import Run
from palate.ranking.query import read_toml
from palate.workers import workers

File = str | os.PathLike[str]


class Comparison(Results):
    """Make one with `palate.evaluate`."""

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file that needs nothing beside it."""
        write_page(comparison_page(self), Path(path))


def evaluate(
    data: Dataset,
    models: str | Sequence[str] = (),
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
        models: Names in the table of models. With no model of any kind, "blend".
        scorers: Your own models, by name. Each takes a `Dataset` to learn from and a seed, and
            returns a function from a list of user ids to their scores: a row for each id and a
            column for each row of that data set's `recipes`.
        lists: Files or frames of `user_id`, `recipe_id`, and `rank` or `score`, by name. Make them
            on `palate.split` with the same protocol and seed.
        protocol: How rows are held out. None is "time" if the dates allow it, or else "random".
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
    asked = [models] if isinstance(models, str) else list(models)
    if not all(isinstance(name, str) for name in asked):
        raise PalateError("models takes names. Give a function as scorers={'name': function}.")
    files = [config] if isinstance(config, str | os.PathLike) else config
    layers = [*map(read_toml, files), settings or {}]
    asked += [tuned.model for layer in layers if (tuned := Provenance.of(layer))]
    asked = asked if asked or scorers or lists else ["blend"]
    names = list(dict.fromkeys([*map(str.lower, asked), POPULARITY]))
    for name, count in Counter([*names, *scorers, *lists]).items():
        if count > 1:
            raise PalateError(f"Two models are called {name!r}. Give yours another name.")
    cutoffs = Cutoffs((k,) if isinstance(k, int) else tuple(sorted(set(k))))
    every_seed = seeds_from(seed, seeds)
    typed = settings_by_model(names, layers)
    holdout = unseen_holdout(data, protocol, seed, layers)

    ready = {name: _ready(read_lists(source, holdout)) for name, source in lists.items()}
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


def _ready(trained: Scorer) -> ModelFactory:
    return lambda holdout, run: trained
