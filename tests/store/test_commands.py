import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import palate
from palate.service import server
from palate.store.records import Feedback, Restrictions


@pytest.fixture
def database(tmp_path):
    return tmp_path / "feedback.sqlite"


@pytest.fixture
def users(store, demo_model):
    """A vegan of the training data, a deleted user and a newcomer."""
    vegan, deleted = demo_model.users[:2]
    store.restrict(vegan, Restrictions(diet=("vegan",)))
    store.delete_user(deleted)
    store.record(Feedback.of_stars("new", "chana-masala", 5, datetime.now(UTC)))
    return vegan, deleted, "new"


@pytest.fixture
def ask(run, demo_folder, database):
    def ask(command, *flags):
        status, out, err = run(
            command, demo_folder, *flags, "--database", database, "--format=json"
        )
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


def test_training_learns_from_the_store(run, users, database, demo_data, tmp_path):
    (tmp_path / "data").mkdir()
    demo_data.recipes.write_parquet(tmp_path / "data/recipes.parquet")
    demo_data.interactions.drop("opinion").write_parquet(tmp_path / "data/interactions.parquet")
    flags = ("--out", tmp_path / "model", "--model", "popularity", "--database", database)
    assert run("train", tmp_path / "data", *flags)[0] == 0
    trained = palate.load(tmp_path / "model").users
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
    monkeypatch.setattr(server, "serve", lambda settings, _: served.append(settings.database))
    for flags in (["--no-serve"], []):
        assert run("demo", "--out", tmp_path / "demo", *flags)[0] == 0
    assert served == [str(tmp_path / "demo.sqlite")]
