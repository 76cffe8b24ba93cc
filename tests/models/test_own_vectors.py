import numpy as np
import pytest

import palate
from palate.errors import PalateError
from tests.kitchen import GROUPS, group_of


def by_group(ids):
    return np.array([[group_of(id_) == group for group in GROUPS] for id_ in ids], float)


def test_lists_follow_the_inner_product_and_the_bias(planted, tmp_path):
    rng, ids = np.random.default_rng(0), planted.recipes["recipe_id"].to_list()
    users, recipes, bias = rng.normal(size=(90, 4)), rng.normal(size=(72, 4)), rng.normal(size=72)
    palate.from_vectors(planted, users, recipes, bias, name="mine").save(tmp_path / "model")
    model = palate.load(tmp_path / "model")
    assert model.record.model == "mine"
    for row in (0, 47, 89):
        user = planted.user_ids[row]
        own = set(planted.interactions.filter(user_id=user)["recipe_id"])
        best = [ids[n] for n in np.argsort(-(recipes @ users[row] + bias)) if ids[n] not in own]
        assert model.recommend(user, k=5, discovery=0, health=0).ids == best[:5]


def test_a_newcomer_is_folded_in(planted):
    users, recipes = by_group(planted.user_ids), by_group(planted.recipes["recipe_id"])
    model = palate.from_vectors(planted, users, recipes)
    answer = model.recommend(liked=["salad-1", "salad-2"], k=5, discovery=0)
    assert set(map(group_of, answer.ids)) == {"salad"}


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"users": np.ones((89, 3))}, r"users has the shape \(89, 3\).*\(90, 3\)"),
        ({"recipes": np.ones(72)}, r"\(72, dimensions\)"),
        ({"bias": np.full(72, np.nan)}, "bias holds NaN"),
        ({"users": "vectors.npy"}, "array of numbers"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(planted, wrong, message):
    arrays = {"users": np.ones((90, 3)), "recipes": np.ones((72, 3))} | wrong
    with pytest.raises(PalateError, match=message):
        palate.from_vectors(planted, **arrays)


def test_train_says_what_to_do_with_a_function(planted):
    with pytest.raises(PalateError, match="from_vectors"):
        palate.train(planted, lambda data, seed: None)
