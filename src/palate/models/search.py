"""Choosing one positive number, such as an L2 weight, on the validation rows."""

from collections.abc import Callable

from palate.models.run import Fit, S
from palate.models.validation import Validation

MOST_TRIALS = 8
LEAST_GAIN = 0.01
"""A smaller improvement is within the noise of the validation rows, and no reason to move."""
FIRST_STEP = 1.4


def climb(fit: Callable[[float], Fit[S]], start: float, first_step: float) -> Fit[S]:
    """The best fit met by walking from `start`, down or else up, while the figure improves.

    Each step multiplies by `first_step`, and by more once the walk has gone two steps one way.
    """
    best, value, trials = fit(start), start, 1
    for direction in (-1, 1):
        steps = 0
        while trials < MOST_TRIALS:
            next_value = round(value * first_step ** (direction * max(1, steps)), 3)
            trial = fit(next_value)
            trials += 1
            if (trial.figure or 0) <= (1 + LEAST_GAIN) * (best.figure or 0):
                break
            best, value, steps = trial, next_value, steps + 1
        if steps:
            break
    return best


def settle(
    fit: Callable[[float], Fit[S]],
    given: float | None,
    guess: float,
    validation: Validation | None,
    first_step: float = FIRST_STEP,
) -> Fit[S]:
    """The fit at `given`. Failing that, climb from `guess` if there are rows to measure on."""
    if given is None and validation is not None:
        return climb(fit, guess, first_step)
    return fit(guess if given is None else given)
