import numpy as np
import pytest

from palate.scoring.arrays import best_first, distinct, repeats_before, stable_order


@pytest.mark.parametrize("count", [0, 1, 50, 3000])
@pytest.mark.parametrize("largest", [5, 1 << 62])
def test_the_quick_sorts_agree_with_numpys(count, largest):
    keys = np.random.default_rng(count).integers(0, largest, count)
    assert stable_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
    for found, expected in zip(distinct(keys), np.unique(keys, return_inverse=True), strict=True):
        assert found.tolist() == expected.tolist()


@pytest.mark.parametrize("count", [0, 30, 600])
def test_order_and_repeats_within_groups(count):
    groups, values = np.random.default_rng(count).integers([[0], [-3]], 4, (2, count))
    expected = sorted(range(count), key=lambda at: (groups[at], -values[at]))
    assert best_first(groups, values / 2).tolist() == expected
    pairs = list(zip(groups, values + 3, strict=True))
    earlier = [pairs[:at].count(pair) for at, pair in enumerate(pairs)]
    assert repeats_before(groups, values + 3).tolist() == earlier
