"""One try of some settings, which needs nothing from the tries that run beside it."""

import math
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from palate.errors import PalateError
from palate.evaluation.entrants import training_graph
from palate.evaluation.hardware import Device
from palate.evaluation.holdout import Holdout
from palate.models.configuration import flattened, settings_for
from palate.models.graph import Graph
from palate.models.registry import model_named
from palate.models.run import Progress, Run, device_named
from palate.models.validation import FEWEST_USERS, Validation


@dataclass(frozen=True, eq=False)
class Problem:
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
    bars: Mapping[int, float] = field(default_factory=dict)
    """By epoch, the figure that it must have reached to go on."""
    deadline: float = math.inf
    """By the wall clock, which a cluster's machines share."""


@dataclass(frozen=True)
class Trial:
    """With neither a figure nor an error, it was pruned."""

    changes: dict[str, Any]
    curve: dict[int, float]
    """The validation figure by epoch, in its first stage."""
    figure: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """With all that validation chose filled in."""
    error: str | None = None


class _BehindError(Exception):
    pass


def try_out(problem: Problem, proposal: Proposal) -> Trial | None:
    """None if the time ran out."""
    if time.time() > proposal.deadline:
        return None
    model, changes = model_named(problem.model), proposal.changes
    watcher = _Watcher(proposal)
    run = Run(problem.seed, device_named(problem.device.name), watcher.report)
    with problem.device.threaded():
        graph, validation = problem.rows
        try:
            settings = settings_for(model, {**problem.fixed, **changes})
            fit = model.fit(graph, settings, run, validation)
        except TimeoutError:
            return None
        except _BehindError:
            return Trial(changes, watcher.curve)
        except PalateError as error:
            return Trial(changes, watcher.curve, error=str(error))
    return Trial(changes, watcher.curve, fit.figure, flattened(asdict(fit.settings)))


class _Watcher:
    """Stops a trial that is out of time, or behind the bar in its first stage."""

    def __init__(self, proposal: Proposal) -> None:
        self.curve: dict[int, float] = {}
        self._proposal = proposal
        self._steps = 0

    def report(self, now: Progress) -> None:
        self._steps += 1
        if time.time() > self._proposal.deadline:
            raise TimeoutError
        if now.figure is not None and now.epoch == self._steps:
            self.curve[now.epoch] = now.figure
            if max(self.curve.values()) < self._proposal.bars.get(now.epoch, 0):
                raise _BehindError
