"""A paper's experiments as its data file gives them, and the trainings that they need."""

import json
import tomllib
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from palate.errors import unknown
from palate.evaluation.holdout import Holdout
from palate.evaluation.results import POPULARITY
from palate.evaluation.runs import Cutoffs, Job
from palate.evaluation.settings import fingerprint
from palate.models.configuration import settings_for
from palate.models.registry import model_named

PAPERS = ("mkcln", "cghf")

CUTOFFS = Cutoffs((5, 10, 20, 50, 100))
QUICK_SETTINGS = {"epochs": 2, "steps": 10, "dimensions": 16}
QUICK_GUESSES = {"l2": 1.0, "health_weight": 0.1}
"""For the settings that validation would otherwise choose, by fitting several times."""


@dataclass(frozen=True)
class Variant:
    """A row of a table."""

    label: str
    model: str | None = None
    """None for a model that has only published figures."""
    settings: dict[str, Any] = field(default_factory=dict)
    published: tuple[float, ...] = ()
    """In the order of the paper's `published`, with NaN where it gives none."""


@dataclass(frozen=True)
class Experiment:
    name: str
    """Usable as a file name."""
    title: str
    note: str
    rows: tuple[Variant, ...]
    reference: str
    """The label of the row that the others are tested against."""
    swept: str | None = None
    """The setting that the rows vary, if the paper draws that as a figure."""


@dataclass(frozen=True)
class Paper:
    name: str
    """Of its model and of its protocol."""
    title: str
    caution: str
    """Why the published figures are no pass marks."""
    figures: tuple[str, ...]
    """Ours, for each table."""
    published: tuple[str, ...]
    by_length: str
    by_popularity: str
    """The paper's numbers for those two figures."""
    experiments: tuple[Experiment, ...]
    """The first compares models, and the others vary the paper's own."""


def paper_named(name: str) -> Paper:
    if name.lower() not in PAPERS:
        raise unknown("paper", name, PAPERS)
    text = (files(__package__) / f"{name.lower()}.toml").read_text("utf-8")
    return TypeAdapter(Paper).validate_python(tomllib.loads(text))


@dataclass(frozen=True, eq=False)
class Schedule:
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
