"""A paper's tables and figures, with ours beside the published."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from palate.evaluation.comparison import Comparison
from palate.evaluation.outcome import Failure, Outcome
from palate.evaluation.papers.paper import Experiment, Variant
from palate.evaluation.papers.plan import CUTOFFS, Plan, rows_of
from palate.evaluation.report import sections
from palate.evaluation.report.charts import drawings
from palate.evaluation.report.page import write_page
from palate.evaluation.report.parts import Chart, Page, Section, Table, shown, shown_p, title_of
from palate.writing import replacing

PUBLISHED = "published on other data: "
QUICK_WARNING = "This is a quick run, on few users for few epochs. Its figures mean nothing."


@dataclass(frozen=True, eq=False)
class Findings:
    plan: Plan
    results: Mapping[Path, Outcome | Failure]
    """By each job's path."""

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        """For each experiment, with its rows as the models."""
        return {each.name: self._compared(each) for each in self.plan.paper.experiments}

    @cached_property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {each.name: self._table(each) for each in self.plan.paper.experiments}

    @cached_property
    def page(self) -> Page:
        plan, paper = self.plan, self.plan.paper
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
            f"{plan.holdout.description} Seeds for each model: {len(plan.seeds)}.",
            paper.caution,
        ]
        failures = (line for each in self.comparisons.values() for line in sections.failures(each))
        warnings = [QUICK_WARNING] * plan.quick + list(dict.fromkeys(failures))
        return Page(f"{paper.name.upper()}, reproduced", lead, warnings, sections.filled(parts))

    @property
    def report(self) -> Path:
        """Each preset's results have a folder of their own, and share the jobs."""
        preset = self.plan.preset
        return self.plan.folder / ("" if preset == "default" else preset) / "report.html"

    @property
    def failed(self) -> bool:
        return any(isinstance(result, Failure) for result in self.results.values())

    def write(self) -> None:
        folder = self.report.parent
        models = self.comparisons[self.plan.paper.experiments[0].name]
        behind = {"figures": models.figures, "groups": models.groups, "dial": models.dial}
        for name, table in (self.tables | behind).items():
            with replacing(folder / f"{name}.csv") as draft:
                table.write_csv(draft)
        drawn = drawings(self.page)
        for name, svg in drawn.items():
            with replacing(folder / f"{name}.svg") as draft:
                draft.write_bytes(svg)
        write_page(self.page, self.report, drawn)

    def _compared(self, experiment: Experiment) -> Comparison:
        plan = self.plan
        results = {
            variant.label: [self.results[plan.path_of(job)] for job in plan.jobs_of(variant)]
            for variant in rows_of(experiment)
        }
        return Comparison.of(plan.holdout, CUTOFFS, results)

    def _table(self, experiment: Experiment) -> pl.DataFrame:
        paper = self.plan.paper
        published = [PUBLISHED + title for title in paper.published]
        deviations = [f"{figure} seed deviation" for figure in paper.figures]
        numbers = [*paper.figures, *deviations, "p_value", *published]
        schema = pl.Schema({"model": pl.String, **dict.fromkeys(numbers, pl.Float64)})
        rows = [self._row(experiment, variant) for variant in rows_of(experiment)]
        return pl.DataFrame(rows, schema, orient="row").fill_nan(None)

    def _row(self, experiment: Experiment, variant: Variant) -> list[Any]:
        paper, comparison, label = self.plan.paper, self.comparisons[experiment.name], variant.label
        measured = comparison.figures.filter(model=label)
        values = dict(measured["figure", "value"].rows())
        deviations = dict(measured["figure", "seed_deviation"].rows())
        ours = [*map(values.get, paper.figures), *map(deviations.get, paper.figures)]
        reference = experiment.reference
        p_value = None if label == reference else comparison.p_value(label, reference)
        published = variant.published or [math.nan] * len(paper.published)
        return [label, *ours, p_value, *published]

    def _section(self, experiment: Experiment) -> Section:
        paper, table = self.plan.paper, self.tables[experiment.name]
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
            note += f" The variants start from the {self.plan.preset} preset."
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
