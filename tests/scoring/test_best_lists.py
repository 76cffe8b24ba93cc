import numpy as np
import pytest

from palate.scoring import topk
from palate.scoring.arrays import Csr, Vectors


@pytest.mark.parametrize("k", [1, 5, 40])
@pytest.mark.parametrize("filtered", [False, True])
def test_a_scoring_function_gives_the_lists_of_its_vectors(monkeypatch, k, filtered):
    monkeypatch.setattr(topk, "SCORES_AT_A_TIME", 100)
    rng = np.random.default_rng(0)
    shapes = ((20, 3), (30, 3), 30)  # Small integers, so that ties abound.
    vectors = Vectors(*(rng.integers(1, 4, shape).astype(np.float32) for shape in shapes))
    scores = vectors.users @ vectors.recipes.T + vectors.bias
    users = rng.permutation(20)[:11]
    seen = Csr.from_pairs(*(rng.random((11, 30)) < 0.3).nonzero(), 11)
    eligible = rng.random(30) < 0.5 if filtered else None

    found = topk.best_lists(lambda rows: scores[rows], users, k, seen, eligible)
    expected = topk.best_lists(vectors, users, k, seen, eligible)
    np.testing.assert_array_equal(found.recipes, expected.recipes)
    np.testing.assert_array_equal(found.scores, expected.scores)
