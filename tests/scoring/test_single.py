import numpy as np
import pytest

from palate.scoring.arrays import Vectors
from palate.scoring.index import Index
from palate.scoring.single import top_by_score, top_for_one
from palate.scoring.topk import NONE


@pytest.mark.parametrize("dimensions", [0, 3, 60])
@pytest.mark.parametrize("share", [0, 0.01, 1])
@pytest.mark.parametrize("k", [1, 50, 9500])
def test_the_index_finds_what_scoring_every_recipe_does(dimensions, share, k):
    rng = np.random.default_rng(0)
    # Whole numbers make the scores exact, and many of them equal.
    recipes = rng.integers(-3, 4, (9000, dimensions)).astype(np.float32)
    bias, allowed = rng.integers(-9, 9, 9000).astype(np.float32), rng.random(9000) < share
    users = rng.integers(-2, 3, (5, dimensions)).astype(np.float32)
    index = Index(Vectors(users[:3], recipes, bias))
    for user in users:
        scores = recipes @ user + bias
        order = np.argsort(-scores, kind="stable")
        expected = [*order[allowed[order]], *[NONE] * 9000][: min(k, 9000)]
        assert top_for_one(index, user, k, allowed).recipes[0].tolist() == expected
        assert top_by_score(scores, k, allowed).recipes[0].tolist() == expected
