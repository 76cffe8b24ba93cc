"""Lists for many users, a few at a time, wherever they are made."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from threadpoolctl import threadpool_info

import palate
from palate.ranking import pipeline
from palate.workers.pool import Threads

pytest_plugins = ["tests.cluster"]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(pipeline, "CANDIDATES_AT_A_TIME", 2000)


def test_threads_give_each_user_their_own_list_in_order(demo_model):
    table = pl.concat(answer.table for answer in demo_model.recommend_all(k=3, avoid="milk"))
    assert table["user_id"].unique(maintain_order=True).equals(demo_model.users)
    for user in demo_model.users[::37]:
        alone = demo_model.recommend(user, k=3, avoid="milk").table
        assert table.filter(user_id=user)["recipe_id"].equals(alone["recipe_id"])


def test_lists_are_made_only_as_they_are_taken(demo_model, monkeypatch):
    made, batch = [], pipeline._run_batch
    monkeypatch.setattr(pipeline, "_run_batch", lambda *parts: made.append(1) or batch(*parts))
    next(demo_model.recommend_all())
    assert made == [1]


def test_every_batch_rounds_as_on_one_blas_thread():
    def blas_threads(*_):
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    before = blas_threads()
    assert list(Threads().map(blas_threads, None, range(3))) == [{1}] * 3
    assert blas_threads() == before


def test_the_first_list_needs_no_index_and_equals_the_next(demo_folder):
    model = palate.load(demo_folder)
    first = list(model.recommend("u17"))
    assert first == list(model.recommend("u17"))
    assert [each.recipe_id for each in first] == model.recommend("u17").ids


@pytest.mark.usefixtures("killing")
def test_ray_gives_the_same_though_a_worker_is_killed(run, demo_folder, ray):
    command = ("recommend", demo_folder, "--all-users", "--reasons", "--avoid=egg", "--format=csv")
    alone, spread = run(*command), run(*command, "--ray", ray)
    assert alone[:2] == spread[:2]
    assert alone[1].count("\n") > 1000


def test_a_long_table_for_a_person_has_every_row_in_columns(run, demo_folder, demo_model):
    status, out, _ = run("recommend", demo_folder, "--all-users", "-k", 2)
    rows = [line.split()[:3] for line in out.splitlines() if line.startswith("u")]
    table = pl.concat(answer.table for answer in demo_model.recommend_all(k=2))
    found = pl.DataFrame(rows, ["user_id", "rank", "recipe_id"], orient="row")
    assert status == 0
    assert_frame_equal(found, table.select(found.columns).cast(pl.String))


def test_subscribers_get_nothing_that_they_were_sent(run, demo_folder, demo_model, tmp_path):
    (tmp_path / "users.csv").write_text("user_id,email\nu17,a@example.org\nnew,\nu17,\nu3,\n")
    weeks, plain = [], ("--discovery", 0)
    for week in range(3):
        out, sent = tmp_path / f"week{week}.csv", ["--sent", *weeks] if weeks else []
        flags = ("--users", tmp_path / "users.csv", "-k", 2, "--out", out, *plain, *sent)
        assert run("recommend", demo_folder, *flags)[0] == 0
        weeks.append(out)
    mails = pl.concat(pl.read_csv(week)["user_id", "recipe_id"] for week in weeks)
    assert set(mails["user_id"]) == {"u17", "u3", "new"}
    for user in ("u17", "u3", "new"):
        best = demo_model.recommend(user, k=6, discovery=0).ids
        assert mails.filter(user_id=user)["recipe_id"].to_list() == best


def test_a_table_of_what_was_sent_needs_both_ids(demo_model):
    with pytest.raises(palate.PalateError, match="recipe_id"):
        demo_model.recommend_all(sent=pl.DataFrame({"user_id": ["u3"]}))
