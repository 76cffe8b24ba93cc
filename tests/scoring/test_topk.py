from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from palate.scoring import index, topk
from palate.scoring.arrays import Csr, Vectors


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
    with (
        patch.multiple(index, FIRST_BLOCK=4, LARGEST_BLOCK=8, AXES=2),
        patch.multiple(topk, USERS_AT_A_TIME=3, CELLS_FOR_A_PAIR=2, PAIRS_AT_A_TIME=2),
    ):
        histories = Csr.from_pairs(*seen.nonzero(), 7)
        lists = topk.top(index.Index(vectors), vectors.users, k, histories, eligible)

    for user, scores in enumerate(vectors.users @ vectors.recipes.T + vectors.bias):
        allowed = [r for r in range(recipes) if eligible[r] and not seen[user, r]]
        best = sorted(allowed, key=lambda r, scores=scores: (-scores[r], r))[:k]
        padding = [topk.NONE] * (min(k, recipes) - len(best))
        assert lists.recipes[user].tolist() == best + padding
        assert lists.scores[user, : len(best)].tolist() == scores[best].tolist()


@given(
    seed=st.integers(0, 999), spread=st.sampled_from([0, 1, 4]), users=st.sampled_from([0, 1, 90])
)
def test_bounds_hold_at_any_scale_and_for_users_unlike_the_sample(seed, spread, users):
    rng = np.random.default_rng(seed)

    def draw(count):
        scales = 10 ** rng.uniform(-spread, spread, 40)
        return (rng.normal(size=(count, 3)) @ rng.normal(size=(3, 40)) * scales).astype(np.float32)

    vectors = Vectors(draw(users), draw(50), rng.normal(size=50).astype(np.float32))
    found, asked = index.Index(vectors), np.vstack([vectors.users, draw(5), vectors.recipes])
    scores = (asked @ vectors.recipes.T + vectors.bias)[:, found.order]
    summaries, coarse = found.summarise(asked)
    assert (summaries @ found.summaries.T >= scores).all()
    assert (coarse @ found.coarse >= scores).all()
    assert (found.block_bounds(coarse) >= scores).all()


def test_a_user_whose_scores_all_tie_gets_the_first_recipes_among_others_who_do_not():
    rng = np.random.default_rng(0)
    users, recipes = (rng.integers(-9, 9, (n, 8)).astype(np.float32) for n in (60, 3000))
    users[7] = 0
    vectors, nothing = Vectors(users, recipes, np.zeros(3000, np.float32)), np.zeros(0, int)
    lists = topk.best_lists(vectors, np.arange(60), 3, Csr.from_pairs(nothing, nothing, 60))
    assert (lists.recipes == np.argsort(-users @ recipes.T, kind="stable")[:, :3]).all()


@given(seed=st.integers(0, 999), users=st.integers(0, 5))
def test_centring_and_folding_keep_the_scores(seed, users):
    rng = np.random.default_rng(seed)
    vectors = Vectors(rng.normal(size=(users, 3)), rng.normal(size=(6, 3)), rng.normal(size=6))
    first, second = vectors.centred().with_bias_folded_in()
    assert np.allclose(first @ second.T, vectors.users @ vectors.recipes.T + vectors.bias)
