import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

import palate
from palate.data.schema import Opinion
from palate.store.records import Feedback, Restrictions
from palate.store.store import Store

HERE = Path(__file__).parent / "format-1"
ANSWERS = json.loads((HERE / "answers.json").read_text("utf-8"))
COLUMNS = ("user_id", "recipe_id", "name", "health", "contains", "may_contain")


@pytest.fixture
def stored(database):
    """A copy of the stored database, of each kind."""
    if database.startswith("sqlite"):
        shutil.copy(HERE / "feedback.db", database.removeprefix("sqlite:///"))
    else:
        with pytest.importorskip("psycopg").connect(database) as connection:
            connection.execute((HERE / "feedback.sql").read_bytes())
    return database


def check(run, case, *flags):
    command, *words = case["command"]
    status, out, _ = run(command, HERE / "model", *words, "--health=0", "--format=json", *flags)
    rows = json.loads(out)
    assert status == 0
    assert [[row[column] for column in COLUMNS] for row in rows] == [r[1:] for r in case["rows"]]
    scores = [row[0] for row in case["rows"]]
    assert [row["score"] for row in rows] == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("case", ANSWERS["model"], ids=lambda case: " ".join(case["command"]))
def test_the_model_gives_the_same_answers(run, case):
    check(run, case)


def test_the_model_is_whole():
    model = palate.load(HERE / "model")
    assert (model.record.model, model.record.seed, len(model.catalogue)) == ("blend", 0, 24)
    assert model.record.settings["mkcln"]["dimensions"] == 4
    assert len(model.model.tastes.histories.opinions) == ANSWERS["rows"]


def test_the_database_is_whole(stored):
    store, day = Store(stored), datetime(2027, 1, 2, 12, tzinfo=UTC)
    assert store.feedback_of("zoë") == [
        Feedback("zoë", "chana-masala", Opinion.LIKE, 4.5, day),
        Feedback("zoë", "beef-lasagne", Opinion.DISLIKE, None, day.replace(day=3)),
    ]
    assert store.restrictions() == {"zoë": Restrictions(diet=("vegetarian",), avoid=("nuts",))}
    assert store.deleted_users() == [ANSWERS["deleted"]]
    changes = store.changes()
    assert [recipe["name"] for recipe in changes.added] == ["Chickpea and Spinach Stew"]
    assert changes.retired == {ANSWERS["retired"]}
    store.database.close()


def test_the_database_gives_the_same_answers(run, stored):
    for case in ANSWERS["database"]:
        check(run, case, "--database", stored)
