"""The trainings behind a paper's tables: independent of each other, and each kept in a file."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from palate.evaluation.comparison import POPULARITY
from palate.evaluation.entrants import built_in
from palate.evaluation.holdout import Holdout, fingerprint
from palate.evaluation.outcome import Cutoffs, Failure, Outcome, attempt
from palate.evaluation.papers.paper import Experiment, Paper, Variant
from palate.models.configuration import settings_for
from palate.models.registry import model_named
from palate.models.run import Run

CUTOFFS = Cutoffs((5, 10, 20, 50, 100))
QUICK_SETTINGS = {"epochs": 2, "steps": 10, "dimensions": 16}
QUICK_GUESSES = {"l2": 1.0, "health_weight": 0.1}
"""For the settings that validation would otherwise choose, by fitting several times."""


@dataclass(frozen=True)
class Job:
    label: str
    model: str
    settings: Any
    run: Run
    path: Path
    """Named for all that decides the outcome, so that a stale one is never used."""

    def saved(self) -> Outcome | None:
        try:
            return Outcome.load(self.path)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile):
            return None

    def result(self, holdout: Holdout, progress: bool) -> Outcome | Failure:
        """A failure is not kept, and so the next call tries again."""
        if outcome := self.saved():
            return outcome
        entrant = partial(built_in, self.model, self.settings)
        result = attempt(self.label, entrant, holdout, self.run, CUTOFFS, progress)
        if isinstance(result, Outcome):
            result.save(self.path)
        return result


@dataclass(frozen=True, eq=False)
class Plan:
    paper: Paper
    holdout: Holdout
    runs: list[Run]
    preset: str
    """What the paper's own model starts from, where a row names none."""
    quick: bool
    folder: Path

    @cached_property
    def jobs(self) -> list[Job]:
        """Each once, though a variant may stand in several tables."""
        jobs: dict[Path, Job] = {}
        for experiment in self.paper.experiments:
            for variant in rows_of(experiment):
                for job in self.jobs_of(variant):
                    jobs.setdefault(job.path, job)
        return list(jobs.values())

    def jobs_of(self, variant: Variant) -> Iterator[Job]:
        if variant.model is None:
            return
        settings = self._settings(variant.model, variant.settings)
        key = fingerprint(self._data, json.dumps(asdict(settings), sort_keys=True))
        for run in self.runs:
            path = self.folder / "runs" / f"{variant.model}-{key}-seed{run.seed}.npz"
            yield Job(variant.label, variant.model, settings, run, path)

    def _settings(self, name: str, changes: dict[str, Any]) -> Any:
        model = model_named(name)
        given = ({"preset": self.preset} if name == self.paper.name else {}) | changes
        if self.quick:
            full = asdict(settings_for(model, given))
            given |= {key: value for key, value in QUICK_SETTINGS.items() if key in full}
            given |= {
                key: value for key, value in QUICK_GUESSES.items() if full.get(key, 0) is None
            }
        return settings_for(model, given)

    @cached_property
    def _data(self) -> str:
        train = self.holdout.train
        return fingerprint(train.recipes, train.interactions, self.holdout.test)


def rows_of(experiment: Experiment) -> list[Variant]:
    """Popularity stands in every table."""
    return [*experiment.rows, Variant(POPULARITY, POPULARITY)]
