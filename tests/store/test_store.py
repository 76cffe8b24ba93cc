import re
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import polars as pl
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import palate
from palate.data.schema import INTERACTIONS, RECIPES
from palate.ranking.recommender import live_model
from palate.store import tables
from palate.store.database import MissingError, UnavailableError
from palate.store.link import beside
from palate.store.merging import merged
from palate.store.records import Feedback, Restrictions
from palate.store.store import Store
from tests.kitchen import catalogue_of, following

NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)


def stars(user, recipe, rating):
    return Feedback.of_stars(user, recipe, rating, NOON)


def recipes(**names):
    return palate.read(
        recipes=pl.DataFrame({"recipe_id": list(names), "name": names.values()})
    ).recipes


def test_stars_mean_what_they_do_in_a_table():
    ratings = [1, 2, 2.5, 3, 3.5, 4, 5]
    table = pl.DataFrame(
        {"user_id": "u", "recipe_id": range(7), "rating": pl.Series(ratings, dtype=pl.Float64)}
    )
    read = palate.read(interactions=table).interactions["opinion"].to_list()
    assert [stars("u", "r", rating).opinion for rating in ratings] == read


def test_the_latest_feedback_wins_and_a_retry_counts_once(store):
    for rating in (5, 1, 1):
        store.record(stars("007", "pie", rating))
    assert store.feedback_of("007") == [stars("007", "pie", 1)]
    assert store.user("007").opinions == {"pie": -1}
    assert store.user("7").opinions == store.user(None).opinions == {}
    assert store.interactions().schema == INTERACTIONS


def test_deleting_a_user_leaves_only_a_mark_that_new_writes_keep(store):
    for user in ("ann", "bo"):
        store.record(stars(user, "pie", 5))
        store.restrict(user, Restrictions(avoid=("egg",)))
    store.delete_user("ann")
    assert store.feedback_of("ann") == []
    assert store.restrictions() == {"bo": Restrictions(avoid=("egg",))}
    store.restrict("ann", Restrictions(diet=("vegan",)))
    assert store.user("ann").deleted
    assert not store.user("bo").deleted


def test_each_change_of_the_catalogue_is_a_revision(store):
    store.add_recipes(recipes(pie="Pie"), RECIPES.to_frame())
    store.retire("pie")
    changes = store.changes()
    assert (changes.revision, changes.retired, changes.added[0].recipe["name"]) == (
        2,
        {"pie"},
        "Pie",
    )
    store.add_recipes(recipes(pie="Better pie"), RECIPES.to_frame())
    assert (store.user(None).revision, store.changes().retired) == (3, set())


def test_training_data_takes_the_stores_rows(store):
    log = pl.DataFrame({"user_id": ["ann", "ann", "bo"], "recipe_id": ["a", "b", "a"]})
    data = palate.read(recipes=recipes(a="Pie", b="Stew"), interactions=log)
    store.add_recipes(recipes(c="Soup"), RECIPES.to_frame())
    store.retire("b")
    store.delete_user("bo")
    for row in (("ann", "a", 1), ("cy", "c", 5), ("cy", "gone", 5)):
        store.record(stars(*row))
    both = merged(data, store)
    assert both.recipes["recipe_id"].to_list() == ["a", "c"]
    assert both.interactions["user_id", "recipe_id", "opinion"].rows() == [
        ("ann", "a", -1),
        ("cy", "c", 1),
    ]


@pytest.mark.parametrize(
    ("table_date", "opinion"),
    [(datetime(2026, 1, 1), -1), (datetime(2020, 1, 1), 1), (None, 1)],
)
def test_the_newer_rating_wins_in_training_and_in_every_list(store, table_date, opinion):
    log = pl.DataFrame(
        {"user_id": ["bo", "ann", "ann"], "recipe_id": ["b", "b", "a"], "rating": [5, 5, 1]}
    ).with_columns(date=pl.Series([NOON, NOON, table_date and table_date.replace(tzinfo=UTC)]))
    data = palate.read(recipes=recipes(a="Pie", b="Stew"), interactions=log)
    store.record(stars("ann", "a", 5))
    assert merged(data, store).interactions.filter(recipe_id="a")["opinion"].item() == opinion
    for trained_on in (data, merged(data, store)):
        live = following(palate.train(trained_on, "popularity"), store)
        options = {"among": ["a"], "repeats": True}  # A like is listed, and a dislike is not.
        batch = [row.user_id for answer in live.recommend_all(**options) for row in answer]
        assert bool(live.recommend("ann", **options)) == ("ann" in batch) == (opinion == 1)


def test_feedback_after_training_beats_a_rating_dated_in_the_future(store):
    log = pl.DataFrame({"user_id": ["ann"], "recipe_id": "a", "date": datetime(2200, 1, 1)})
    live = following(palate.train(palate.read(interactions=log), "popularity"), store)
    store.record(Feedback.of_stars("ann", "a", 1, datetime.now(UTC)))
    assert not live.recommend("ann", repeats=True)


def test_recipes_that_training_took_in_are_not_added_again(store):
    store.add_recipes(recipes(c="Soup"), RECIPES.to_frame())
    data = merged(palate.read(recipes=recipes(a="Pie", b="Stew")), store)
    trained = palate.train(data, "content", device="cpu")
    live = following(trained, store)
    assert live_model(live).current().pipeline.catalogue is catalogue_of(trained)
    store.add_recipes(recipes(c="Broth"), RECIPES.to_frame())
    assert live.details("c").name == "Broth"


def test_a_file_that_goes_away_takes_no_writes_and_comes_back_whole(tmp_path):
    path = tmp_path / "a ?#%20 b.sqlite"
    store = Store(path, create=True)
    store.record(stars("ann", "pie", 5))
    away = path.rename(tmp_path / "away")
    for _ in range(2):  # On the open connection, and on a new one.
        with pytest.raises(UnavailableError):
            store.record(stars("bo", "pie", 5))
    assert not path.exists()
    away.rename(path)
    assert store.interactions()["user_id"].to_list() == ["ann"]
    store.database.close()


def test_dropped_connections_are_made_again(cluster):
    store = Store(f"{cluster}&application_name=dropped", create=True)
    store.record(stars("ann", "pie", 5))
    with pytest.importorskip("psycopg").connect(cluster) as other:
        ours = "FROM pg_stat_activity WHERE application_name = 'dropped'"
        assert other.execute(f"SELECT pg_terminate_backend(pid, 60000) {ours}").fetchone()[0]
    assert store.user("ann").opinions == {"pie": 1}
    store.database.close()


def test_a_foreign_or_damaged_file_is_refused_and_left_as_it_was(tmp_path):
    with closing(sqlite3.connect(tmp_path / "app")) as connection:
        connection.execute("CREATE TABLE orders (id)")
    (tmp_path / "text").write_text("Not a database. " * 100)
    Store(tmp_path / "cut", create=True).database.close()
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:6000])
    for name, cause in (("app", "no tables"), ("text", "not a database"), ("cut", "malformed")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(palate.PalateError, match=cause):
            Store(tmp_path / name, create=name != "app")
        assert (tmp_path / name).read_bytes() == before


def test_servers_that_start_together_make_one_schema(database):
    with ThreadPoolExecutor() as pool:
        stores = list(pool.map(lambda _: Store(database, create=True), range(4)))
    with stores[0].database.reading() as connection:
        assert len(connection.execute(tables.state.select()).all()) == 1
    for store in stores:
        store.database.close()


def test_the_migrations_make_the_schema_that_the_code_uses(store):
    with store.database.reading() as connection:
        context = MigrationContext.configure(
            connection, opts={"version_table": "palate_alembic_version"}
        )
        assert compare_metadata(context, tables.metadata) == []
        assert context.get_current_revision() == str(tables.VERSION)


def test_a_file_is_private_and_keeps_no_trace_of_a_deleted_user(tmp_path):
    store = Store(tmp_path / "db", create=True)
    for terms in (("frobnitz",), ("quokka",)):
        store.restrict("ann", Restrictions(avoid=terms))
    store.record(stars("ann", "secret-pie", 5))
    store.delete_user("ann")
    files = list(tmp_path.iterdir())
    assert {file.name: file.stat().st_mode & 0o777 for file in files} == dict.fromkeys(
        ("db", "db-wal", "db-shm"), 0o600
    )
    # Read by another process: closing the file in this one would drop SQLite's locks.
    content = subprocess.check_output(["cat", *files])
    assert not re.search(b"frobnitz|quokka|secret-pie", content)
    with store.database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
    store.database.close()


def test_a_newer_schema_is_refused(store, database):
    with store.database.writing() as connection:
        connection.execute(tables.state.update().values(schema_version=tables.VERSION + 1))
    with pytest.raises(palate.PalateError, match="Upgrade palate"):
        Store(database, create=True)


def test_only_a_server_makes_a_database(database):
    with pytest.raises(MissingError):
        Store(database)


@pytest.mark.parametrize(
    "location", ["", "sqlite://", "mysql://u:secret@/d", "://", "postgresql://u:secret@/d?host={}"]
)
def test_an_unusable_location_is_reported_without_its_password(location, tmp_path):
    with pytest.raises(palate.PalateError) as caught:
        Store(location.format(tmp_path), create=True)
    assert "secret" not in str(caught.value)


def test_the_default_database_is_outside_the_model(tmp_path):
    assert beside(tmp_path / "model.v2" / "x" / "..") == tmp_path / "model.v2.sqlite"
