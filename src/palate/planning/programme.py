"""An integer programme with soft constraints, solved by HiGHS."""

import time
from dataclasses import dataclass, field
from typing import Any

import highspy
import numpy as np

from palate.scoring.arrays import Flags, Floats, Ints

KERNEL = 150
"""How many choices branch and bound gets, beyond those that the relaxation uses."""
GAP = 0.15
"""Solving ends when no solution could be better by this much."""
OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "threads": 1,
    "mip_rel_gap": 0.0,
    "mip_abs_gap": GAP,
    # A limit on work, unlike one on time, stops the solver at the same point on every run.
    "mip_max_nodes": 50,
    # These programmes are small, and proving that a solution is the best is not worth the time.
    "mip_allow_restart": False,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_detect_symmetry": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_lp_age_limit": 1,
    "mip_pool_soft_limit": 1,
    "mip_pscost_minreliable": 0,
}


@dataclass(frozen=True, eq=False)
class Solution:
    counts: Ints
    """How many times each choice is taken."""
    timed_out: bool


@dataclass(frozen=True, eq=False)
class Relaxation:
    """The best solution, if a choice may be taken in part."""

    counts: Floats
    gain: float
    """Less the penalties."""


@dataclass(eq=False)
class Programme:
    """Take each choice from `least` to `most` times, for the greatest gain less penalties."""

    gains: Floats
    least: Ints
    most: Ints
    is_pruned: bool = True
    """Whether branch and bound gets only the choices that the relaxation finds promising."""
    _highs: highspy.Highs = field(default_factory=highspy.Highs, init=False)

    def __post_init__(self) -> None:
        for option, value in OPTIONS.items():
            self._highs.setOptionValue(option, value)
        count = len(self.gains)
        self._highs.addVars(count, self.least.astype(float), self.most.astype(float))
        self.add_gains(np.zeros(count))

    def at_most(self, weights: Floats | Flags, limit: float, *penalties: float) -> int:
        """Limit a weighted sum of the choices.

        `penalties` are for the first unit of excess, the second and so on, and the last is for
        all the rest. With none, the limit cannot be passed. The result is for `set_penalty`.
        """
        row = self._add_row(weights, limit)
        for unit, penalty in enumerate(penalties, 1):
            self._add_variable(penalty, 0, 1 if unit < len(penalties) else np.inf, [row], -1)
        return self._highs.getNumCol() - 1

    def set_penalty(self, limits: Ints, penalty: float) -> None:
        """For limits that were given one."""
        self._highs.changeColsCost(
            len(limits), limits.tolist(), np.full(len(limits), float(penalty))
        )

    def add_gains(self, gains: Floats) -> None:
        self.gains = self.gains + gains
        self._highs.changeColsCost(len(gains), np.arange(len(gains)), -self.gains.astype(float))

    def at_least(self, weights: Floats | Flags, limit: float, *penalties: float) -> None:
        self.at_most(-weights.astype(float), -limit, *penalties)

    def reward_least(self, weights: Floats, reward: float) -> None:
        """Add to the gain the least of several weighted sums, which are the rows of `weights`."""
        rows = [self._add_row(-each, 0) for each in weights]
        self._add_variable(-reward, -np.inf, np.inf, rows, 1)

    def relaxed(self, deadline: float) -> Relaxation:
        if not self._run(deadline):
            return Relaxation(self.least.astype(float), 0)
        counts = np.array(self._highs.getSolution().col_value[: len(self.gains)])
        return Relaxation(counts, -self._highs.getObjectiveValue())

    def solve(self, deadline: float) -> Solution:
        """Solve the relaxation, then branch and bound over its most promising choices.

        `deadline` is on the clock of `time.monotonic`.
        """
        count = len(self.gains)
        if not self._run(deadline):
            return Solution(self.least, timed_out=True)
        relaxed = self._highs.getSolution()
        used = np.array(relaxed.col_value[:count]) > 1e-6
        by_promise = np.argsort(np.where(used, -np.inf, relaxed.col_dual[:count]), kind="stable")
        size = used.sum() + KERNEL if self.is_pruned else count
        kept, dropped = map(np.sort, np.split(by_promise, [size]))
        self._highs.deleteCols(len(dropped), dropped)
        whole = np.full(len(kept), highspy.HighsVarType.kInteger.value, np.uint8)
        self._highs.changeColsIntegrality(len(kept), np.arange(len(kept)), whole)

        self._highs.clearSolver()
        finished = self._run(deadline)
        found, counts = self._highs.getSolution(), self.least.copy()
        if found.value_valid:
            counts[kept] = np.rint(found.col_value[: len(kept)])
        return Solution(counts, timed_out=not finished)

    def _run(self, deadline: float) -> bool:
        spent = self._highs.getRunTime()  # The limit is on all runs together.
        self._highs.setOptionValue("time_limit", max(deadline - time.monotonic(), 0.0) + spent)
        self._highs.run()
        return self._highs.getModelStatus() != highspy.HighsModelStatus.kTimeLimit

    def _add_row(self, weights: Floats | Flags, limit: float) -> int:
        columns = np.flatnonzero(weights)
        self._highs.addRow(-np.inf, limit, len(columns), columns, weights[columns].astype(float))
        return self._highs.getNumRow() - 1

    def _add_variable(
        self, cost: float, low: float, high: float, rows: list[int], weight: float
    ) -> None:
        self._highs.addCol(cost, low, high, len(rows), np.array(rows), np.full(len(rows), weight))
