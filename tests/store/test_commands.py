import json
import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest

import palate
from palate.service import server
from palate.service.settings import Settings
from palate.store.link import beside
from palate.store.records import Feedback, Restrictions


@pytest.fixture
def database(demo_folder):
    """Where `palate serve` puts it, so no command is told of it."""
    return beside(demo_folder)


@pytest.fixture
def users(store, demo_model):
    """A vegan of the training data, a deleted user and a newcomer."""
    vegan, deleted = demo_model.users[:2]
    store.restrict(vegan, Restrictions(diet=("vegan",)))
    store.delete_user(deleted)
    store.record(Feedback.of_stars("new", "chana-masala", 5, datetime.now(UTC)))
    return vegan, deleted, "new"


@pytest.fixture
def ask(run, demo_folder):
    def ask(command, *flags):
        status, out, err = run(command, demo_folder, *flags, "--format=json")
        assert status == 0, err
        return json.loads(out)

    return ask


def ids(rows):
    return [row["recipe_id"] for row in rows]


def test_saved_restrictions_hold_in_every_command(ask, users, demo_model):
    allowed = set(demo_model.recommend(diet="vegan", k=200).table["recipe_id"])
    who = ("--user", users[0])
    plan = ask("plan", "--user", "new", *who, "--days", 2, "--meals", "dinner")
    for rows in (ask("recommend", *who), ask("similar", "beef-lasagne", *who), plan["dishes"]):
        assert set() < set(ids(rows)) <= allowed


def test_a_batch_agrees_with_single_lists_and_leaves_deleted_users_out(ask, users):
    vegan, deleted, new = users
    rows = ask("recommend", "--all-users")
    assert deleted not in {row["user_id"] for row in rows}
    for user in (vegan, new):
        assert ids(r for r in rows if r["user_id"] == user) == ids(ask("recommend", "--user", user))


def test_histories_add_to_stored_feedback(ask, users, tmp_path):
    (tmp_path / "log.csv").write_text("user_id,recipe_id\nnew,beef-lasagne\n")
    batch = ask("recommend", "--histories", tmp_path / "log.csv")
    assert ids(batch) == ids(ask("recommend", "--liked", "chana-masala", "beef-lasagne"))


def test_a_deleted_users_old_rows_get_no_list(ask, users, tmp_path):
    (tmp_path / "log.csv").write_text(f"user_id,recipe_id\n{users[1]},dal\nbo,beef-lasagne\n")
    assert {row["user_id"] for row in ask("recommend", "--histories", tmp_path / "log.csv")} == {
        "bo"
    }


def test_python_follows_the_store_as_it_changes(users, store, demo_folder, planted):
    model = palate.load(demo_folder)
    assert users[1] not in model.users
    store.restrict("new", Restrictions(avoid=("nuts and eggs",)))  # As 0.1.0 saved a phrase.
    store.retire("beef-lasagne")
    for each in (model, model.with_recipes(planted), model.without_recipes("dal")):
        for answer in (each.recommend("new", k=300), each.search("beef", user="new")):
            assert answer.avoided == ("nuts", "eggs")
            assert "beef-lasagne" not in answer.ids
            assert not {"egg", "peanut", "tree_nut"} & {t for row in answer for t in row.contains}
    with pytest.raises(palate.PalateError, match="is retired"):
        model.details("Beef Lasagne")


def test_a_saved_phrase_that_is_not_understood_stops_only_that_users_lists(
    run, users, store, demo_folder
):
    store.restrict("new", Restrictions(avoid=("peanuts and cashws",)))
    status, _, err = run("recommend", demo_folder, "--user", "new")
    assert (status, "Did you mean 'cashew'" in err) == (1, True)
    status, out, err = run("recommend", demo_folder, "--all-users", "--format=json")
    assert (status, "no list: 1 ('new')" in err) == (0, True)
    assert {users[0], "new"} & {row["user_id"] for row in json.loads(out)} == {users[0]}


def test_an_export_follows_the_store(run, ask, users, store, demo_folder, tmp_path):
    store.retire("beef-lasagne")
    assert run("export", demo_folder, "--out", tmp_path)[0] == 0
    people, recipes = (
        dict(pl.read_parquet(tmp_path / f"{name}s.parquet")[f"{name}_id", "vector"].rows())
        for name in ("user", "recipe")
    )
    assert (users[1] in people, "beef-lasagne" in recipes, len(recipes)) == (False, False, 199)
    for user in (users[0], "new"):
        best = ask("recommend", "--user", user)[0]
        product = sum(map(float.__mul__, people[user], recipes[best["recipe_id"]]))
        assert product == pytest.approx(best["score"], abs=1e-4)


def test_training_learns_from_the_store(run, users, demo_folder, demo_data, tmp_path):
    (tmp_path / "data").mkdir()
    demo_data.recipes.write_parquet(tmp_path / "data/recipes.parquet")
    demo_data.interactions.drop("opinion").write_parquet(tmp_path / "data/interactions.parquet")
    flags = ("--out", demo_folder, "--model", "popularity")
    assert run("train", tmp_path / "data", *flags)[0] == 0
    trained = palate.load(demo_folder, database=False).users
    assert [user in trained for user in users] == [True, False, True]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("from palate.cli import main; main(['recommend', sys.argv[1]])", "sqlalchemy fastapi"),
        ("import palate.service.app", "torch"),
    ],
)
def test_commands_import_only_what_they_need(demo_folder, code, absent):
    check = f"import sys; {code}; assert not set({absent.split()}) & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check, demo_folder], check=True, capture_output=True)


def test_the_demo_ends_by_serving_with_a_database_that_outlasts_it(
    run, demo_model, tmp_path, monkeypatch
):
    served = []
    monkeypatch.setattr(palate, "train", lambda *_, **__: demo_model)
    monkeypatch.setattr(server, "serve", lambda settings, _: served.append(settings))
    for flags in (["--no-serve"], []):
        assert run("demo", "--out", tmp_path / "demo", *flags)[0] == 0
    assert served == [Settings(tmp_path / "demo", database=None)]
