"""Several models' outcomes on one holdout, as tables."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from palate.evaluation import measures, uncertainty
from palate.evaluation.groups import by_popularity
from palate.evaluation.holdout import Holdout
from palate.evaluation.outcome import Cutoffs, Failure, Outcome
from palate.scoring.arrays import Floats

POPULARITY = "popularity"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Make one with `palate.evaluate`. A figure is named as `ndcg@10` or `auc`."""

    holdout: Holdout
    cutoffs: Cutoffs
    outcomes: Mapping[str, Sequence[Outcome]]
    """For each model, one for each seed."""
    failures: Mapping[str, str]
    """Why a model has no outcome, or lacks one for some seed."""

    @classmethod
    def of(
        cls, holdout: Holdout, cutoffs: Cutoffs, results: Mapping[str, Sequence[Outcome | Failure]]
    ) -> Self:
        outcomes, failures = defaultdict(list), {}
        for model, attempts in results.items():
            for result in attempts:
                if isinstance(result, Failure):
                    failures[model] = result.reason
                else:
                    outcomes[model].append(result)
        return cls(holdout, cutoffs, dict(outcomes), failures)

    def __repr__(self) -> str:
        shown = ("model", f"^(ndcg|recall|health)@{self.cutoffs.main}$", "p_value", "error")
        return f"{self.holdout.description}\n{self.table.select(shown)}"

    @property
    def headline(self) -> str:
        """The figure that models are ranked and tested by."""
        return f"ndcg@{self.cutoffs.main}"

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each model, the best first, with every figure.

        `margin` is half the 95% interval of the headline figure, and `p_value` tests that figure
        against the best other model, which is `rival`.
        """
        models = dict.fromkeys([*self._ranked, *self.outcomes, *self.failures])
        names = dict.fromkeys([self.headline, *self.figures["figure"]])
        schema = pl.Schema(
            {"model": pl.String, "protocol": pl.String, "seeds": pl.Int64}
            | dict.fromkeys([*names, "margin", "p_value", "seconds"], pl.Float64)
            | {"rival": pl.String, "error": pl.String}
        )
        return pl.DataFrame([self._row(model) for model in models], schema)

    @cached_property
    def figures(self) -> pl.DataFrame:
        """A row for each model and figure, with its 95% `margin` and its deviation over seeds."""
        rows = [
            (
                model,
                name,
                values.mean(),
                uncertainty.margin(values) if values.shape[1] > 1 else None,
                values.mean(axis=1).std(ddof=1) if len(values) > 1 else None,
            )
            for model, samples in self._samples.items()
            for name, values in samples.items()
        ]
        numbers = dict.fromkeys(["value", "margin", "seed_deviation"], pl.Float64)
        schema = pl.Schema({"model": pl.String, "figure": pl.String, **numbers})
        return pl.DataFrame(rows, schema, orient="row")

    @cached_property
    def groups(self) -> pl.DataFrame:
        """A row for each model and quarter of the recipes by popularity. New recipes have none."""
        k = self.cutoffs.main
        rows = [
            {"model": model, **asdict(group)}
            for model in (self._ranked if self.holdout.new_recipes.is_empty() else ())
            for group in by_popularity(self.outcomes[model], self.holdout, k)
        ]
        return pl.DataFrame(rows, infer_schema_length=None)

    @cached_property
    def dial(self) -> pl.DataFrame:
        """A row for each model and position of the health dial. Empty without nutrients."""
        points = pl.DataFrame(
            {"model": model, **asdict(point)}
            for model in self._ranked
            for outcome in self.outcomes[model]
            for point in outcome.notes.dial
        )
        return (
            points.group_by("model", "dial", maintain_order=True).mean() if len(points) else points
        )

    @cached_property
    def learning(self) -> pl.DataFrame:
        """Loss and validation figure by epoch, in each model's best fit with its first seed."""
        rows = [
            {"model": model, **asdict(step)}
            for model in self._ranked
            for step in self.outcomes[model][0].notes.learning
        ]
        return pl.DataFrame(rows, infer_schema_length=None)

    def p_value(self, model: str, other: str, figure: str | None = None) -> float | None:
        """The paired test of two models. None unless both have the figure for each user."""
        first, second = (
            self._samples.get(name, {}).get(figure or self.headline) for name in (model, other)
        )
        if first is None or second is None or first.shape[1] == 1:
            return None
        return uncertainty.p_value(first, second)

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file that needs nothing beside it."""
        from palate.evaluation.report.page import write_page
        from palate.evaluation.report.sections import comparison_page

        write_page(comparison_page(self), Path(path))

    def _row(self, model: str) -> dict[str, Any]:
        outcomes, samples = self.outcomes.get(model, ()), self._samples.get(model, {})
        row = {
            "model": model,
            "protocol": self.holdout.protocol.name,
            "seeds": len(outcomes),
            **{name: values.mean() for name, values in samples.items()},
            "seconds": np.mean([each.notes.seconds for each in outcomes]) if outcomes else None,
            "error": self.failures.get(model),
        }
        if model in self._ranked:
            row["margin"] = uncertainty.margin(samples[self.headline])
            if rival := next((other for other in self._ranked if other != model), None):
                row |= {"rival": rival, "p_value": self.p_value(model, rival)}
        return row

    @cached_property
    def _ranked(self) -> list[str]:
        measured = [model for model, samples in self._samples.items() if self.headline in samples]
        return sorted(measured, key=lambda model: -self._samples[model][self.headline].mean())

    @cached_property
    def _samples(self) -> dict[str, dict[str, Floats]]:
        """By model and figure: (seeds, users), or (seeds, 1) if it is no mean over users."""
        samples = {}
        for model, outcomes in self.outcomes.items():
            seeds = [self._measured(outcome) for outcome in outcomes]
            samples[model] = {name: np.vstack([seed[name] for seed in seeds]) for name in seeds[0]}
        return samples

    def _measured(self, outcome: Outcome) -> dict[str, Floats | float]:
        figures: dict[str, Floats | float] = {}
        for k in self.cutoffs.every:
            if k <= outcome.lists.shape[1]:
                for measure in (measures.for_each_user, measures.for_everyone):
                    measured = measure(outcome.lists[:, :k], self.holdout)
                    figures |= {f"{name}@{k}": value for name, value in measured.items()}
        if outcome.aucs.size:
            relevant = self.holdout.targets.relevant
            figures["auc"] = relevant.sums(outcome.aucs) / relevant.sizes
        return figures | dict(outcome.notes.pooled)
