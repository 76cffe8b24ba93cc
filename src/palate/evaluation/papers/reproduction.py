"""Running a paper's experiments, and writing our figures beside the published ones."""

import logging
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from palate.data import splits
from palate.data.dataset import Dataset, dataset_for
from palate.evaluation.papers.experiments import (
    CUTOFFS,
    Experiment,
    Schedule,
    Variant,
    paper_named,
    rows_of,
)
from palate.evaluation.protocols import split
from palate.evaluation.report import sections
from palate.evaluation.report.document import (
    Chart,
    Page,
    Section,
    Table,
    drawings,
    shown,
    shown_p,
    title_of,
    write_page,
)
from palate.evaluation.results import Results
from palate.evaluation.runs import Context, Device, Failure, Outcome, run_jobs, seeds_from
from palate.workers import workers
from palate.writing import replacing

PUBLISHED = "published on other data: "
QUICK_WARNING = "This is a quick run, on few users for few epochs. Its figures mean nothing."

SEEDS = 3
QUICK_ROWS = 5000
NOT_RUN = Failure("It has not been run.")

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Reproduction:
    schedule: Schedule
    results: Mapping[Path, Outcome | Failure]
    """By each job's path."""

    @cached_property
    def comparisons(self) -> dict[str, Results]:
        """For each experiment, with its rows as the models."""
        return {each.name: self._compared(each) for each in self.schedule.paper.experiments}

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {each.name: self._table(each) for each in self.schedule.paper.experiments}

    @cached_property
    def page(self) -> Page:
        schedule, paper = self.schedule, self.schedule.paper
        first, *others = paper.experiments
        models = self.comparisons[first.name]
        names = [variant.label for variant in rows_of(first)]
        parts = [
            self._section(first),
            _numbered(sections.by_length(models, names), paper.by_length),
            _numbered(sections.by_popularity(models, names), paper.by_popularity),
            *map(self._section, others),
            sections.by_dial(models, names),
            sections.learning(models, names),
            sections.settings(*self.comparisons.values()),
        ]
        lead = [
            paper.title,
            f"{schedule.holdout.description} Seeds for each model: {len(schedule.seeds)}.",
            paper.caution,
        ]
        failures = (line for each in self.comparisons.values() for line in sections.failures(each))
        warnings = [QUICK_WARNING] * schedule.quick + list(dict.fromkeys(failures))
        return Page(f"{paper.name.upper()}, reproduced", lead, warnings, sections.filled(parts))

    @property
    def report(self) -> Path:
        """Each preset's results have a folder of their own, and share the jobs."""
        preset = self.schedule.preset
        return self.schedule.folder / ("" if preset == "default" else preset) / "report.html"

    @property
    def failed(self) -> bool:
        return any(isinstance(result, Failure) for result in self.results.values())

    def write(self) -> None:
        folder = self.report.parent
        models = self.comparisons[self.schedule.paper.experiments[0].name]
        behind = {"figures": models.figures, "groups": models.groups, "dial": models.dial}
        for name, table in (self.tables | behind).items():
            with replacing(folder / f"{name}.csv") as draft:
                table.write_csv(draft)
        drawn = drawings(self.page)
        for name, svg in drawn.items():
            with replacing(folder / f"{name}.svg") as draft:
                draft.write_bytes(svg)
        write_page(self.page, self.report, drawn)

    def _compared(self, experiment: Experiment) -> Results:
        schedule = self.schedule
        results = {
            variant.label: [
                self.results[schedule.path_of(job)] for job in schedule.jobs_of(variant)
            ]
            for variant in rows_of(experiment)
        }
        return Results.of(schedule.holdout, CUTOFFS, results)

    def _table(self, experiment: Experiment) -> pl.DataFrame:
        paper = self.schedule.paper
        published = [PUBLISHED + title for title in paper.published]
        deviations = [f"{figure} seed deviation" for figure in paper.figures]
        numbers = [*paper.figures, *deviations, "p_value", *published]
        schema = pl.Schema({"model": pl.String, **dict.fromkeys(numbers, pl.Float64)})
        rows = [self._row(experiment, variant) for variant in rows_of(experiment)]
        return pl.DataFrame(rows, schema, orient="row").fill_nan(None)

    def _row(self, experiment: Experiment, variant: Variant) -> list[Any]:
        paper, comparison, label = (
            self.schedule.paper,
            self.comparisons[experiment.name],
            variant.label,
        )
        measured = comparison.figures.filter(model=label)
        values = dict(measured["figure", "value"].rows())
        deviations = dict(measured["figure", "seed_deviation"].rows())
        ours = [*map(values.get, paper.figures), *map(deviations.get, paper.figures)]
        reference = experiment.reference
        p_value = None if label == reference else comparison.p_value(label, reference)
        published = variant.published or [math.nan] * len(paper.published)
        return [label, *ours, p_value, *published]

    def _section(self, experiment: Experiment) -> Section:
        paper, table = self.schedule.paper, self.tables[experiment.name]
        published = paper.published if any(row.published for row in experiment.rows) else ()
        rows = [
            [
                row["model"],
                *(shown(row[figure], figure) for figure in paper.figures),
                shown_p(row["p_value"]),
                *(shown(row[PUBLISHED + title]) for title in published),
            ]
            for row in table.iter_rows(named=True)
        ]
        titles = ["Model", *map(title_of, paper.figures), "p", *published]
        note = f"{experiment.note} p is a paired test of NDCG@10 against “{experiment.reference}”."
        if experiment is not paper.experiments[0]:
            note += f" The variants start from the {self.schedule.preset} preset."
        charts = _sweep(experiment, table) if experiment.swept else []
        return Section(experiment.title, note, Table(titles, rows, len(published)), charts)


def _numbered(section: Section, number: str) -> Section:
    return replace(section, title=f"{number}: {section.title.lower()}")


def _sweep(experiment: Experiment, table: pl.DataFrame) -> list[Chart]:
    """The values are spaced evenly, as they run from zero over several powers of ten."""
    setting = experiment.swept or ""
    ticks = {float(at): f"{row.settings[setting]:g}" for at, row in enumerate(experiment.rows)}
    model = (experiment.rows[0].model or "").upper()
    rows = table.head(len(ticks)).with_columns(model=pl.lit(model)).with_row_index("at")
    return [
        Chart(f"{name}-by-{setting}", setting, title_of(f"{name}@10"), lines, ticks)
        for name in ("ndcg", "health")
        if (lines := sections.lines_of(rows, "at", f"{name}@10", [model]))
    ]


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
) -> Reproduction:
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
        ray: A Ray cluster's address or "auto", to run several trainings at once. The results
            are the same.
        progress: Show a bar on standard error, if that is a terminal or a notebook.
    """
    data, chosen = dataset_for("reproduce", data), paper_named(paper)
    every_seed = seeds_from(seed, (1 if quick else SEEDS) if seeds is None else seeds)
    holdout = split(_sample(data, seed) if quick else data, chosen.name, seed)
    schedule = Schedule(chosen, holdout, every_seed, preset, quick, Path(out))
    results = {path: Outcome.load(path) or NOT_RUN for path in map(schedule.path_of, schedule.jobs)}
    left = [job for job in schedule.jobs if results[schedule.path_of(job)] is NOT_RUN]
    log.info("%d of %d jobs are left to run.", len(left), len(results))
    if train and left:
        with workers(ray) as pool:
            context = Context(holdout, CUTOFFS, Device.on(pool, device), progress)
            for job, result in run_jobs(pool, context, left):
                results[path := schedule.path_of(job)] = result
                if isinstance(result, Outcome):  # The next call tries a failure again.
                    result.save(path)
    reproduction = Reproduction(schedule, results)
    reproduction.write()
    return reproduction


def _sample(data: Dataset, seed: int) -> Dataset:
    """Some of the users, and the recipes that they rated."""
    share = QUICK_ROWS / max(len(data.interactions), QUICK_ROWS)
    kept = splits.random_flags(len(data.user_ids), share, seed)[data.user_rows]
    rated = pl.Series(np.unique(data.recipe_rows[kept]))
    return Dataset(data.recipes[rated], data.interactions.filter(kept), glossary=data.glossary)
