"""The trainings behind a paper's tables: independent of each other, and each kept in a file."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from palate.evaluation.attempts import Job
from palate.evaluation.comparison import POPULARITY
from palate.evaluation.holdout import Holdout
from palate.evaluation.outcome import Cutoffs
from palate.evaluation.papers.paper import Experiment, Paper, Variant
from palate.evaluation.provenance import fingerprint
from palate.models.configuration import settings_for
from palate.models.registry import model_named

CUTOFFS = Cutoffs((5, 10, 20, 50, 100))
QUICK_SETTINGS = {"epochs": 2, "steps": 10, "dimensions": 16}
QUICK_GUESSES = {"l2": 1.0, "health_weight": 0.1}
"""For the settings that validation would otherwise choose, by fitting several times."""


@dataclass(frozen=True, eq=False)
class Plan:
    paper: Paper
    holdout: Holdout
    seeds: list[int]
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
                    jobs.setdefault(self.path_of(job), job)
        return list(jobs.values())

    def jobs_of(self, variant: Variant) -> list[Job]:
        if variant.model is None:
            return []
        settings = self._settings(variant.model, variant.settings)
        return [Job(variant.label, variant.model, settings, seed) for seed in self.seeds]

    def path_of(self, job: Job) -> Path:
        """Named for all that decides the outcome, so that a stale one is never used."""
        key = fingerprint(self._data, json.dumps(asdict(job.settings), sort_keys=True))
        return self.folder / "runs" / f"{job.model}-{key}-seed{job.seed}.npz"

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
