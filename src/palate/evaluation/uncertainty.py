"""Intervals and tests that allow for both the choice of users and the luck of training.

Arrays are (seeds, users). The two variances are added, with Satterthwaite's degrees of freedom.
With one seed, these are Student's interval and the paired t-test.
"""

import numpy as np
from scipy import special

from palate.scoring.arrays import Floats

CONFIDENCE = 0.95


def margin(values: Floats) -> float:
    """Half the width of the confidence interval of the mean."""
    error, freedom = _standard_error(values.mean(axis=0), values.mean(axis=1))
    return float(special.stdtrit(freedom, (1 + CONFIDENCE) / 2) * error)


def p_value(first: Floats, second: Floats) -> float:
    """Two-sided, that two models measured on the same users have the same mean."""
    leads = first.mean(axis=0) - second.mean(axis=0)
    error, freedom = _standard_error(leads, first.mean(axis=1), second.mean(axis=1))
    if not error:
        return float(not leads.any())
    return float(2 * special.stdtr(freedom, -abs(leads.mean()) / error))


def _standard_error(*samples: Floats) -> tuple[float, float]:
    sizes = np.array([len(sample) for sample in samples if len(sample) > 1])
    variances = np.array([sample.var(ddof=1) for sample in samples if len(sample) > 1]) / sizes
    if not variances.any():
        return 0, 1
    shares = variances / variances.sum()
    return float(np.sqrt(variances.sum())), float(1 / (shares**2 / (sizes - 1)).sum())
