"""Several models' outcomes on one holdout, as tables with intervals and paired tests."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import special

from palate.evaluation import measures
from palate.evaluation.holdout import Holdout
from palate.evaluation.runs import Cutoffs, Failure, Outcome
from palate.scoring.arrays import Floats
from palate.scoring.topk import NONE

POPULARITY = "popularity"

GROUPS = 4

CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Models measured on one holdout. A figure is named as `ndcg@10` or `auc`."""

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
        for model, runs in results.items():
            for result in runs:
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
                interval_margin(values) if values.shape[1] > 1 else None,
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
    def at_defaults(self) -> pl.DataFrame:
        """A row for each model that can be saved: its figures with the dials at their defaults."""
        k = self.cutoffs.main
        rows = pl.DataFrame(
            {"model": model, **{f"{name}@{k}": value for name, value in measured.items()}}
            for model in self._ranked
            for outcome in self.outcomes[model]
            if (measured := outcome.notes.at_defaults)
        )
        return rows.group_by("model", maintain_order=True).mean() if len(rows) else rows

    @cached_property
    def learning(self) -> pl.DataFrame:
        """Loss and validation NDCG (`figure`) by epoch, in each model's best fit with one seed."""
        rows = [
            {"model": model, **asdict(step)}
            for model in self._ranked
            for step in self.outcomes[model][0].notes.learning
        ]
        return pl.DataFrame(rows, infer_schema_length=None).rename({"ndcg": "figure"}, strict=False)

    def p_value(self, model: str, other: str, figure: str | None = None) -> float | None:
        """The paired test of two models. None unless both have the figure for each user."""
        first, second = (
            self._samples.get(name, {}).get(figure or self.headline) for name in (model, other)
        )
        if first is None or second is None or first.shape[1] == 1:
            return None
        return paired_p_value(first, second)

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
            row["margin"] = interval_margin(samples[self.headline])
            if rival := next((other for other in self._ranked if other != model), None):
                row |= {"rival": rival, "p_value": self.p_value(model, rival)}
        return row

    @cached_property
    def _ranked(self) -> list[str]:
        measured = [model for model, samples in self._samples.items() if self.headline in samples]
        return sorted(measured, key=lambda model: -self._samples[model][self.headline].mean())

    @cached_property
    def _samples(self) -> dict[str, dict[str, Floats]]:
        """By model and figure: (seeds, users), or (seeds, 1) for one such as coverage."""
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


@dataclass(frozen=True)
class GroupFigures:
    """Means are over the held-out likes of the group's recipes, and over seeds."""

    group: int
    """From 1, the least liked in training. Each has the same number of recipes."""
    fewest_likes: int
    most_likes: int
    held_out: int
    recall: float | None
    auc: float | None
    exposure: float
    """The group's share of all that is listed."""


def by_popularity(outcomes: Sequence[Outcome], holdout: Holdout, k: int) -> Iterator[GroupFigures]:
    counts, relevant = holdout.like_counts, holdout.targets.relevant
    lists = np.stack([outcome.lists[:, :k] for outcome in outcomes])
    found = (lists[:, relevant.owners] == relevant.items[:, None]).any(axis=2)  # (seeds, likes)
    aucs = np.stack([outcome.aucs for outcome in outcomes])
    groups = np.array_split(np.argsort(counts, kind="stable"), min(GROUPS, len(counts)))
    for number, recipes in enumerate(groups, 1):
        inside = np.isin(relevant.items, recipes)
        yield GroupFigures(
            number,
            fewest_likes=int(counts[recipes].min()),
            most_likes=int(counts[recipes].max()),
            held_out=int(inside.sum()),
            recall=float(found[:, inside].mean()) if inside.any() else None,
            auc=float(aucs[:, inside].mean()) if inside.any() and aucs.size else None,
            exposure=float(np.isin(lists, recipes).sum() / max((lists != NONE).sum(), 1)),
        )


def interval_margin(values: Floats) -> float:
    """Half the width of the confidence interval of the mean of (seeds, users) values."""
    error, freedom = _standard_error(values.mean(axis=0), values.mean(axis=1))
    return float(special.stdtrit(freedom, (1 + CONFIDENCE) / 2) * error)


def paired_p_value(first: Floats, second: Floats) -> float:
    """A two-sided test of two models' (seeds, users) values, paired by user."""
    leads = first.mean(axis=0) - second.mean(axis=0)
    error, freedom = _standard_error(leads, first.mean(axis=1), second.mean(axis=1))
    if not error:
        return float(not leads.any())
    return float(2 * special.stdtr(freedom, -abs(leads.mean()) / error))


def _standard_error(*samples: Floats) -> tuple[float, float]:
    """The error and degrees of freedom of a mean, allowing for both users and training seeds.

    The samples' variances are added, with Satterthwaite's degrees of freedom. With one seed, this
    gives Student's interval and the paired t-test.
    """
    sizes = np.array([len(sample) for sample in samples if len(sample) > 1])
    variances = np.array([sample.var(ddof=1) for sample in samples if len(sample) > 1]) / sizes
    if not variances.any():
        return 0, 1
    shares = variances / variances.sum()
    return float(np.sqrt(variances.sum())), float(1 / (shares**2 / (sizes - 1)).sum())
