"""A bad export must not replace a good model, and there is a way back."""

from dataclasses import replace

import polars as pl
import pytest

import palate
from palate.errors import PalateError
from palate.ranking.releases import Served
from palate.store.store import Store
from palate.trained import folder


@pytest.fixture
def model(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def train(run, model, tmp_path):
    """Trains on a log in which each user likes so many recipes, of `recipes` in all."""

    def train(*flags, users=20, likes=10, recipes=20):
        rows = [(f"u{u}", f"r{(u + n) % recipes}") for u in range(users) for n in range(likes)]
        pl.DataFrame(rows, ["user_id", "recipe_id"], orient="row").write_csv(tmp_path / "log.csv")
        status, _, messages = run(
            "train", tmp_path / "log.csv", "--out", model, "--model", "popularity", *flags
        )
        return status, " ".join(messages.split())

    return train


@pytest.mark.parametrize(
    ("cut", "fall"),
    [
        ({"likes": 4}, "likes from 200 to 80"),
        ({"users": 9, "likes": 20}, "users from 20 to 9"),
        ({"recipes": 9, "likes": 9}, "recipes from 20 to 9"),
    ],
)
def test_data_that_fell_by_over_half_need_force(train, model, cut, fall):
    train()
    good = folder.versions(model)
    status, messages = train(**cut)
    assert (status, f"short: {fall}." in messages, "--force" in messages) == (1, True, True)
    assert folder.versions(model) == good
    assert train("--force", **cut)[0] == 0
    assert folder.versions(model)[1:] == good


def test_half_is_enough_and_the_change_in_the_lists_is_told(train):
    train()
    assert "lists of 20 users keep 100% of their recipes" in train()[1]
    status, messages = train(likes=5)
    assert (status, "keep 100%" in messages, "keep" in messages) == (0, False, True)


def test_a_model_that_is_far_less_accurate_is_refused(demo_model, model):
    def record(ndcg):
        return replace(demo_model.record, validation={"mkcln": ndcg, "popularity": 0.1})

    served = Served(model, {}, record(0.3), {})
    served.check_model(record(0.06))
    with pytest.raises(PalateError, match=r"0\.40× popularity's, and the old one's was 3\.00×"):
        served.check_model(record(0.04))


def test_two_earlier_versions_are_kept_and_gone_back_to_in_turn(train, model, run):
    for users in (20, 21, 22, 23):
        train(users=users)
    assert len(list(model.glob("version-*"))) == 3
    for users in (22, 21):
        assert run("rollback", model)[0] == 0
        assert len(palate.load(model).users) == users
    status, _, messages = run("rollback", model)
    assert (status, "no earlier version" in messages) == (1, True)
    assert len(palate.load(model).users) == 21


def test_training_erases_a_deleted_user_from_every_kept_version(train, model, database):
    store = Store(database, create=True)
    train("--database", database)
    train()
    store.delete_user("u3")
    store.database.close()
    assert train()[0] == 0
    kept = [pl.read_parquet(file)["user_id"] for file in model.glob("*/users.parquet")]
    assert [(len(ids), "u3" in ids) for ids in kept] == [(19, False)] * 3
    palate.rollback(model)
    assert set(palate.load(model).recommend("u4", k=20).ids) == {
        f"r{n % 20}" for n in range(14, 24)
    }


def test_a_damaged_model_can_be_left_and_a_damaged_earlier_one_is_not_taken(train, model):
    for users in (20, 21, 22):
        train(users=users)
    current, _, oldest = folder.versions(model)
    for version in (current, oldest):
        (model / version / "recipes.parquet").write_bytes(b"")
    palate.rollback(model)
    with pytest.raises(PalateError, match="damaged"):
        palate.rollback(model)
    assert len(palate.load(model).users) == 21


def test_a_rollback_forgets_no_allergen(model):
    for added in ([], ["50 g peanuts"]):
        recipes = {
            "recipe_id": ["dal", "rice"],
            "name": ["Dal", "Rice"],
            "ingredients": [["lentils", *added], ["rice"]],
        }
        palate.train(palate.read(recipes=pl.DataFrame(recipes)), "content").save(model)
    palate.rollback(model)
    assert palate.load(model).recommend(avoid="peanuts").ids == ["rice"]
