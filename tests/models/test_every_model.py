"""What every model that can be served must do."""

import polars as pl
import pytest

import palate
from palate.models.registry import MODELS
from tests.kitchen import GROUPS, LIKES, QUICK_BASELINES, USERS_IN_GROUP, catalogue_of, group_of

IMPERSONAL = {"popularity", "recent"}
SERVABLE = [name for name, model in MODELS.items() if model.servable]
QUICK = {
    **QUICK_BASELINES,
    "blend": {"l2": 0.5, "epochs": 10, "mkcln.dimensions": 8, "cghf.dimensions": 8},
    "cghf": {"l2": 0.5, "epochs": 20, "dimensions": 8, "health_weight": 0.05},
    "mkcln": {"l2": 0.5, "epochs": 20, "dimensions": 8},
}


def train(data, name, seed=0):
    return palate.train(data, name, settings=QUICK.get(name), seed=seed)


@pytest.fixture(scope="module", params=SERVABLE)
def model(request, planted):
    return train(planted, request.param)


@pytest.fixture
def personal(model):
    if model.record.model in IMPERSONAL:
        pytest.skip("everyone gets the same scores")
    return model


def all_lists(model, **options):
    return pl.concat(answer.table for answer in model.recommend_all(**options))


def test_finds_the_planted_groups(personal):
    lists = all_lists(personal, k=5, health=0, discovery=0)
    own = [group_of(u) == group_of(r) for u, r in lists["user_id", "recipe_id"].rows()]
    assert len(own) == 5 * len(GROUPS) * USERS_IN_GROUP
    assert sum(own) / len(own) > 0.95


def test_leaves_out_the_history(model, planted):
    lists = all_lists(model, k=1000)
    assert lists.join(planted.interactions, on=["user_id", "recipe_id"]).is_empty()
    assert set(lists["user_id"].value_counts()["count"]) == {len(planted.recipes) - LIKES}


def test_saved_equals_loaded(model, tmp_path):
    model.save(tmp_path)
    loaded = palate.load(tmp_path)
    assert loaded.record == model.record
    assert all_lists(loaded, reasons=True).equals(all_lists(model, reasons=True))
    assert list(loaded.recommend(liked="cake-1")) == list(model.recommend(liked="cake-1"))


def test_the_same_seed_gives_the_same_model(model, planted):
    assert all_lists(train(planted, model.record.model)).equals(all_lists(model))


@pytest.mark.parametrize("group", GROUPS)
def test_a_new_user_gets_their_group(personal, group):
    answer = personal.recommend(
        liked=[f"{group}-{n}" for n in range(3)], k=5, health=0, discovery=0
    )
    assert {group_of(each.recipe_id) for each in answer} == {group}
    assert all(set(each.because) <= {f"{group}-{n}" for n in range(3)} for each in answer)


def test_with_the_default_dials_a_list_follows_both_interests(model):
    answer = model.recommend(
        liked=[f"{group}-{n}" for group in ("curry", "salad") for n in range(2)]
    )
    groups = [group_of(recipe) for recipe in answer.ids]
    assert min(groups.count("curry"), groups.count("salad")) >= 3


def test_a_dislike_pushes_its_group_down(personal):
    answer = personal.recommend(
        disliked=[f"cake-{n}" for n in range(8)], k=5, health=0, discovery=0
    )
    assert "cake" not in {group_of(each.recipe_id) for each in answer}


def test_a_new_recipe_goes_to_its_group(personal):
    ids = [f"{group}-new" for group in GROUPS]
    new = pl.DataFrame({"recipe_id": ids, "ingredients": [foods[:4] for foods in GROUPS.values()]})
    extended = personal.with_recipes(palate.read(recipes=new))
    best = all_lists(extended, k=1, among=ids, health=0)
    assert all(group_of(u) == group_of(r) for u, r in best["user_id", "recipe_id"].rows())
    assert len(catalogue_of(personal)) == len(catalogue_of(extended)) - len(ids)


@pytest.mark.parametrize("user", [None, "nobody"])
def test_an_empty_history_gets_what_is_popular(model, planted, user):
    answer = model.recommend(user, k=4, health=0, discovery=0)
    counts = planted.interactions["recipe_id"].value_counts()["count"].sort(descending=True)
    assert [each.score for each in answer] == counts.head(4).to_list()
    assert "popular" in answer.notes[0]
