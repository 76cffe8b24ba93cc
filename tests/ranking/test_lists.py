from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import palate
from palate.errors import PalateError
from palate.food.health import Health
from palate.ranking.pool import Pool
from palate.ranking.rerankers import HealthDial
from tests.kitchen import catalogue_of


def everyone(model, *arguments, **options):
    return pl.concat(answer.table for answer in model.recommend_all(*arguments, **options))


def test_with_both_dials_at_0_a_list_is_the_best_scores_of_the_exported_vectors(
    demo_model, demo_data, tmp_path
):
    demo_model.export(tmp_path)
    users, recipes = (
        pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("users", "recipes")
    )
    vector = users.filter(user_id="u17")["vector"].to_numpy()[0]
    best = (
        recipes.with_columns(score=recipes["vector"].to_numpy() @ vector)
        .join(demo_data.interactions.filter(user_id="u17"), on="recipe_id", how="anti")
        .sort("score", descending=True)
        .head(10)
    )
    answer = demo_model.recommend("u17", health=0, discovery=0).table
    assert answer["recipe_id"].equals(best["recipe_id"])
    assert np.allclose(answer["score"], best["score"], atol=1e-5)
    assert "milk" in recipes.filter(recipe_id="beef-lasagne")["contains"][0]


def test_export_does_not_overwrite_a_recipes_table(demo_model, tmp_path):
    pl.DataFrame({"recipe_id": ["mine"]}).write_parquet(tmp_path / "recipes.parquet")
    with pytest.raises(PalateError, match="is not an export"):
        demo_model.export(tmp_path)
    assert pl.read_parquet(tmp_path / "recipes.parquet").item() == "mine"


def test_a_batch_gives_each_user_their_own_answer(demo_model, monkeypatch):
    monkeypatch.setattr("palate.ranking.pipeline.CANDIDATES_AT_A_TIME", 20_000)
    lists = everyone(demo_model, avoid="egg", reasons=True)
    assert lists["user_id"].n_unique() == 600
    for user in ("u1", "u17", "u99"):
        alone = demo_model.recommend(user, avoid="egg").table
        assert lists.filter(user_id=user).drop("score").equals(alone.drop("score"))


def test_histories_equal_the_same_likes_given_one_by_one(demo_model):
    rows = [("new", "beef-lasagne", 5), ("new", "gone", 5), ("u17", "chana-masala", 1)]
    log = palate.read(
        interactions=pl.DataFrame(rows, ["user_id", "recipe_id", "rating"], orient="row")
    )
    (batch,) = demo_model.recommend_all(log)
    singly = [
        *demo_model.recommend(liked="beef-lasagne"),
        *demo_model.recommend("u17", disliked="chana-masala"),
    ]
    assert [each.recipe_id for each in batch] == [each.recipe_id for each in singly]
    assert "unknown recipe, such as 'gone': 1" in batch.notes[0]


def test_a_new_like_moves_a_known_user_and_an_old_one_does_not(demo_model, demo_data):
    def scores(**options):
        return dict(
            demo_model.recommend("u17", k=200, **options).table["recipe_id", "score"].rows()
        )

    old = demo_data.interactions.filter(user_id="u17", rating=5)["recipe_id"][0]
    assert scores(liked=old) == pytest.approx(scores(), abs=1e-5)
    italian = demo_data.recipes.filter(cuisine="italian")["recipe_id"]
    before, after = scores(), scores(liked=italian[:6])
    assert all(after[r] > before[r] for r in italian[6:] if r in before)


def test_an_added_recipe_with_a_known_id_replaces_its_description(pantry):
    changed = pl.DataFrame({"recipe_id": ["7"], "ingredients": [["mushrooms", "walnuts"]]})
    model = pantry.with_recipes(palate.read(recipes=changed))
    assert len(catalogue_of(model)) == 8
    assert "7" not in model.recommend(avoid="nuts").table["recipe_id"]


@settings(max_examples=40)
@given(seed=st.integers(0, 9999), k=st.integers(1, 8))
def test_raising_the_dial_never_lowers_a_lists_points(seed, k):
    rng = np.random.default_rng(seed)
    amounts = rng.lognormal(np.log([400, 14, 55, 12, 12, 5, 5, 400]), 0.6, (40, 8))
    amounts[:, rng.integers(1, 8)] = np.nan
    health, best = Health(amounts), np.array([rng.permutation(40) for _ in range(30)])
    pool = Pool.ranked(best, suits=rng.random(best.shape) < 0.7)
    totals = []
    for setting in np.linspace(0, 1, 14):
        totals.append(health.points[HealthDial(health, setting)(pool).as_lists(30, k)].sum(axis=1))
    assert (np.diff(totals, axis=0) >= 0).all()
    assert totals[-1].sum() > totals[0].sum()


def test_nor_does_it_with_every_source_on(demo_model):
    lists = [everyone(demo_model, health=setting) for setting in (0, 0.3, 0.5, 0.8, 1)]
    totals = [each["health"].to_numpy().reshape(-1, 10).cumsum(axis=1) for each in lists]
    assert (np.diff(totals, axis=0) >= 0).all()


def test_a_healthy_recipe_rises_only_for_those_whom_it_suits():
    amounts = np.array(
        [[400.0, 30, 20, 15, 22, 10, 1, 900]] * 3 + [[400, 12, 60, 5, 12, 2, 8, 100]]
    )
    suits = np.array([[True] * 4, [True, True, True, False]])
    pool = HealthDial(Health(amounts), 0.5)(Pool.ranked(np.tile(np.arange(4), (2, 1)), suits))
    assert pool.as_lists(2).tolist() == [[3, 0, 1, 2], [0, 1, 2, 3]]
    assert pool.promoted.tolist() == [True] + [False] * 7


def test_the_dial_lowers_sugar_saturated_fat_and_sodium(demo_model, demo_data):
    per_calorie = (pl.col("sugar_g", "saturated_fat_g", "sodium_mg") / pl.col("calories")).mean()
    means = [
        everyone(demo_model, health=setting)
        .join(demo_data.recipes, on="recipe_id")
        .select(per_calorie)
        for setting in (0, None, 1)
    ]
    assert all((lower.to_numpy() < higher.to_numpy()).all() for higher, lower in pairwise(means))


def test_variety_spreads_a_list_over_dishes():
    names = ["Banana Bread", "Banana Nut Bread", "Best Banana Bread", "Lentil Soup", "Greek Salad"]
    likes = [(f"u{user}", str(recipe)) for recipe in range(5) for user in range(5 - recipe)]
    data = palate.read(
        recipes=pl.DataFrame({"recipe_id": range(5), "name": names}),
        interactions=pl.DataFrame(likes, ["user_id", "recipe_id"], orient="row"),
    )
    model = palate.train(data, "popularity")
    assert [each.name for each in model.recommend(k=3, discovery=0)] == names[:3]
    varied = model.recommend(k=3, discovery=0, variety=0.5)
    assert [each.name for each in varied] == [names[0], *names[3:]]


def test_a_healthier_lasagne_is_a_lasagne(demo_model, demo_data):
    swaps = demo_model.similar("Beef Lasagne", healthier=True)
    assert swaps[0].recipe_id == "lentil-lasagne"
    assert all(each.course == "main" and each.health > 1 for each in swaps)
    beef, lentil = (
        demo_data.recipes.filter(recipe_id=id_)
        .select(pl.col("sodium_mg") / pl.col("calories"))
        .item()
        for id_ in ("beef-lasagne", "lentil-lasagne")
    )
    assert f"{1 - lentil / beef:.0%} less sodium" in swaps[0].reason


def test_nothing_is_healthier_than_a_recipe_of_unknown_health(demo_model):
    bare = palate.read(recipes=pl.DataFrame({"recipe_id": ["x"], "name": ["Lasagne"]}))
    answer = demo_model.with_recipes(bare).similar("x", healthier=True)
    assert not answer
    assert "nutrients of Lasagne are unknown" in answer.notes[0]


def test_details_give_the_line_behind_an_allergen(pantry):
    details = pantry.details("stollen")
    assert ("tree_nut", True, "200 g marzipan") in [
        (f.tag, f.certain, f.source) for f in details.allergens
    ]
    assert [v.status for v in details.criteria] == ["unknown"] * 6 + ["met"]


@pytest.mark.parametrize("method", ["with_recipes", "recommend_all"])
def test_a_path_in_place_of_a_dataset_is_explained(pantry, method):
    with pytest.raises(palate.PalateError, match=r"takes what palate\.read returns, not a str"):
        getattr(pantry, method)("new.csv")


@pytest.mark.parametrize(("given", "gone"), [("007", "007"), ([7], "7")])
def test_one_id_or_a_number_retires_that_recipe(pantry, given, gone):
    left = {each.recipe_id for each in pantry.without_recipes(given).recommend()}
    assert set(catalogue_of(pantry).ids) - left == {gone}


def test_a_retired_recipe_stays_retired_when_others_are_added(pantry):
    new = palate.read(recipes=pl.DataFrame({"recipe_id": ["stew"], "name": ["Lentil Stew"]}))
    left = pantry.without_recipes("dal").without_recipes("7").with_recipes(new).recommend().ids
    assert set(left) == {*catalogue_of(pantry).ids, "stew"} - {"dal", "7"}
