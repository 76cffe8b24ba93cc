import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

import palate
from palate.data import features
from palate.data.schema import Opinion
from palate.food.allergens import screen
from palate.planning.weeks import State
from palate.ranking.recommender import live_model
from palate.store.merging import merged
from palate.store.records import Feedback, Restrictions
from palate.store.store import Store
from tests.kitchen import catalogue_of, following

COLUMNS = ("user_id", "recipe_id", "name", "health", "contains")
"""The stored rows end with `may_contain` too, which screening again may narrow."""
of_format_1 = pytest.mark.parametrize("files", [1], indirect=True)


@pytest.fixture(params=[1, 2])
def files(request):
    return Path(__file__).parent / f"format-{request.param}"


@pytest.fixture
def answers(files):
    return json.loads((files / "answers.json").read_text("utf-8"))


@pytest.fixture
def stored(files, database):
    """A copy of the stored database, of each kind."""
    if database.startswith("sqlite"):
        shutil.copy(files / "feedback.db", database.removeprefix("sqlite:///"))
    else:
        with pytest.importorskip("psycopg").connect(database) as connection:
            connection.execute((files / "feedback.sql").read_bytes())
    return database


@pytest.fixture
def model(files, tmp_path):
    """A copy, as opening a model may write to its folder."""
    return shutil.copytree(files / "model", tmp_path / "model")


def check(run, model, case, *flags):
    command, *words = case["command"]
    dials = "--health=0", "--discovery=0"
    status, out, _ = run(command, model, *words, *dials, "--format=json", *flags)
    rows = json.loads(out)
    assert status == 0
    assert [[row[column] for column in COLUMNS] for row in rows] == [r[1:-1] for r in case["rows"]]
    scores = [row[0] for row in case["rows"]]
    assert [row["score"] for row in rows] == pytest.approx(scores, abs=1e-4)


def test_the_model_gives_the_same_answers(run, model, answers):
    for case in answers["model"]:
        check(run, model, case)


def test_the_model_is_whole(model, answers):
    model = palate.load(model)
    assert (model.record.seed, len(catalogue_of(model))) == (0, 24)
    assert model.record.settings.get("mkcln", model.record.settings)["dimensions"] == 4
    assert len(live_model(model).trained.model.users.histories.opinions) == answers["rows"]


@of_format_1
def test_the_model_is_screened_again_once_and_stays_the_same_version(model, monkeypatch):
    pointer = (model / "palate-model.json").read_bytes()
    monkeypatch.setattr(features, "screen", lambda *_: screen(None, ["peanuts"], None))
    assert not palate.load(model).recommend(avoid="peanut")
    monkeypatch.undo()
    assert not palate.load(model).recommend(avoid="peanut")  # So it was not screened again.
    assert (model / "palate-model.json").read_bytes() == pointer
    (kept,) = model.glob("*/screening-*")
    kept.write_bytes(kept.read_bytes().replace(b"peanut", b"walnut"))
    assert "walnut" not in str(palate.load(model).details("chana-masala").allergens)
    assert palate.load(model).recommend(avoid="peanut")


@of_format_1
def test_a_recipe_stored_under_schema_1_may_be_older_than_the_tables(stored, caplog):
    row = {"recipe_id": "stew", "name": "Stew", "ingredients": ["peanuts"]}
    data, store = palate.read(recipes=pl.DataFrame([row])), Store(stored)
    for trained_on, shown in ((data, "Chickpea and Spinach Stew"), (merged(data, store), "Stew")):
        live = following(palate.train(trained_on, "content"), store)
        assert live.details("stew").name == shown
        assert not live.recommend(avoid="peanut").ids + live.recommend(avoid="spinach").ids
    assert "which is newer: 1 ('stew')" in caplog.text
    store.database.close()


@of_format_1
def test_the_file_is_no_longer_readable_by_everyone(files, tmp_path):
    path = Path(shutil.copy(files / "feedback.db", tmp_path))
    path.chmod(0o664)
    Store(path).database.close()
    assert path.stat().st_mode & 0o777 == 0o660


def test_the_database_is_whole(stored, answers):
    store, day = Store(stored), datetime(2027, 1, 2, 12, tzinfo=UTC)
    assert store.feedback_of("zoë") == [
        Feedback("zoë", "chana-masala", Opinion.LIKE, 4.5, day),
        Feedback("zoë", "beef-lasagne", Opinion.DISLIKE, None, day.replace(day=3)),
    ]
    assert store.restrictions() == {"zoë": Restrictions(diet=("vegetarian",), avoid=("nuts",))}
    assert store.deleted_users() == [answers["deleted"]]
    changes = store.changes()
    assert changes.added[-1].recipe["name"] == "Chickpea and Spinach Stew"
    assert changes.retired == {answers["retired"]}
    store.database.close()


def test_the_database_gives_the_same_answers(run, model, stored, answers):
    for case in answers["database"]:
        check(run, model, case, "--database", stored)


@pytest.mark.parametrize("files", [3], indirect=True)
def test_a_household_is_whole(stored):
    store = Store(stored)
    home = store.households.read(store.households.id_for("zoë"))
    state = State.model_validate(home.state)
    assert [(each.name, each.appetite) for each in home.members] == [("Zoë", 1), ("Mia", 0.5)]
    assert (len(state.week.meals), len(state.history), state.preferences.people) == (7, 7, 3)
    assert home.ticks == {state.week.week_id: {"onion": 240}}
    store.database.close()
