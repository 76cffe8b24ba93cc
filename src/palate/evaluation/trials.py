"""One tuning trial, and the journal that keeps them."""

import math
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, Field, TypeAdapter, ValidationError

from palate.errors import PalateError
from palate.evaluation.holdout import Holdout
from palate.evaluation.runs import Device
from palate.evaluation.scorers import training_graph
from palate.models.configuration import flattened, settings_for
from palate.models.graph import Graph
from palate.models.registry import model_named
from palate.models.run import Progress, Run, device_named
from palate.models.validation import FEWEST_USERS, Validation
from palate.writing import replacing


@dataclass(frozen=True, eq=False)
class TuningTask:
    """What all trials share."""

    holdout: Holdout
    model: str
    fixed: Mapping[str, Any]
    seed: int
    device: Device

    @cached_property
    def rows(self) -> tuple[Graph, Validation]:
        """To learn from, and to measure on."""
        graph = training_graph(self.holdout, self.seed)
        if (validation := Validation.of(graph)) is None:
            raise PalateError(
                f"There are too few ratings to tune on: it takes {FEWEST_USERS} users with likes "
                "in both the training and the validation rows."
            )
        return graph.without_validation(), validation


@dataclass(frozen=True)
class Proposal:
    number: int
    changes: dict[str, Any] = field(default_factory=dict)
    thresholds: Mapping[int, float] = field(default_factory=dict)
    """By epoch, the NDCG that it must have reached to go on."""
    deadline: float = math.inf
    """By the wall clock, which a cluster's machines share."""


@dataclass(frozen=True)
class Trial:
    """With neither an NDCG nor an error, it was pruned."""

    changes: dict[str, Any]
    curve: dict[int, float]
    """The validation NDCG by epoch, in its first stage."""
    ndcg: Annotated[float | None, Field(validation_alias=AliasChoices("ndcg", "figure"))] = None
    """Journals that 0.1.0 wrote call it "figure"."""
    settings: dict[str, Any] = field(default_factory=dict)
    """With all that validation chose filled in."""
    error: str | None = None


class _PrunedError(Exception):
    pass


def run_trial(task: TuningTask, proposal: Proposal) -> Trial | None:
    """None if the time ran out."""
    if time.time() > proposal.deadline:
        return None
    model, changes = model_named(task.model), proposal.changes
    pruner = _Pruner(proposal)
    run = Run(task.seed, device_named(task.device.name), pruner.report)
    with task.device.threaded():
        graph, validation = task.rows
        try:
            settings = settings_for(model, {**task.fixed, **changes})
            fit = model.fit(graph, settings, run, validation)
        except TimeoutError:
            return None
        except _PrunedError:
            return Trial(changes, pruner.curve)
        except PalateError as error:
            return Trial(changes, pruner.curve, error=str(error))
    return Trial(changes, pruner.curve, fit.ndcg, flattened(asdict(fit.settings)))


class _Pruner:
    """Stops a trial that is out of time, or below the threshold in its first stage."""

    def __init__(self, proposal: Proposal) -> None:
        self.curve: dict[int, float] = {}
        self._proposal = proposal
        self._steps = 0

    def report(self, now: Progress) -> None:
        self._steps += 1
        if time.time() > self._proposal.deadline:
            raise TimeoutError
        if now.ndcg is not None and now.epoch == self._steps:
            self.curve[now.epoch] = now.ndcg
            if max(self.curve.values()) < self._proposal.thresholds.get(now.epoch, 0):
                raise _PrunedError


_STUDIES = TypeAdapter(dict[str, dict[int, Trial]])


class Journal:
    """One study's trials by number, so that tuning can resume. The file may hold others."""

    def __init__(self, path: Path, study: str) -> None:
        self._path, self._study = path, study
        studies = self._read()
        self.trials = studies.get(study, {})
        self._write(studies)  # A folder that cannot be written should not cost a trial.

    def add(self, number: int, trial: Trial) -> None:
        self.trials[number] = trial
        self._write(self._read() | {self._study: self.trials})

    def _read(self) -> dict[str, dict[int, Trial]]:
        try:
            return _STUDIES.validate_json(self._path.read_bytes()) if self._path.exists() else {}
        except OSError as error:
            raise PalateError(f"Cannot open {self._path}: {error.strerror}.") from error
        except ValidationError:
            raise PalateError(f"{self._path} is no journal of trials. Move it away.") from None

    def _write(self, studies: dict[str, dict[int, Trial]]) -> None:
        with replacing(self._path) as draft:
            draft.write_bytes(_STUDIES.dump_json(studies))
