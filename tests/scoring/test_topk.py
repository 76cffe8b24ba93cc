from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from palate.scoring import topk
from palate.scoring.arrays import Rows, Vectors


@given(
    seed=st.integers(0, 999),
    recipes=st.integers(1, 60),
    dimensions=st.integers(0, 4),
    k=st.integers(1, 70),
    allowed_share=st.sampled_from([0.0, 0.3, 1.0]),
)
def test_top_k_equals_a_full_sort(seed, recipes, dimensions, k, allowed_share):
    """Whole numbers keep the scores exact, and make many ties."""
    rng = np.random.default_rng(seed)
    lengths = rng.choice([0, 1, 1, 1, 9], (recipes, 1))
    vectors = Vectors(
        rng.integers(-3, 4, (7, dimensions)).astype(np.float32),
        (rng.integers(-3, 4, (recipes, dimensions)) * lengths).astype(np.float32),
        rng.integers(-5, 6, recipes).astype(np.float32),
    )
    seen, eligible = rng.random((7, recipes)) < 0.2, rng.random(recipes) < allowed_share
    with patch.multiple(topk, FIRST_BLOCK=4, LARGEST_BLOCK=8, USERS_AT_A_TIME=3):
        index = topk.Index.of(vectors)
        lists = index.top(vectors.users, k, Rows.from_pairs(*seen.nonzero(), 7), eligible)

    for user, scores in enumerate(vectors.users @ vectors.recipes.T + vectors.bias):
        allowed = [r for r in range(recipes) if eligible[r] and not seen[user, r]]
        best = sorted(allowed, key=lambda r, scores=scores: (-scores[r], r))[:k]
        padding = [topk.NONE] * (min(k, recipes) - len(best))
        assert lists.recipes[user].tolist() == best + padding
        assert lists.scores[user, : len(best)].tolist() == scores[best].tolist()


@given(seed=st.integers(0, 999), users=st.integers(0, 5))
def test_centring_and_folding_keep_the_scores(seed, users):
    rng = np.random.default_rng(seed)
    vectors = Vectors(rng.normal(size=(users, 3)), rng.normal(size=(6, 3)), rng.normal(size=6))
    first, second = vectors.centred().with_bias_folded_in()
    assert np.allclose(first @ second.T, vectors.users @ vectors.recipes.T + vectors.bias)
