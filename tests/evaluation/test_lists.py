import json

import numpy as np
import polars as pl
import pytest

import palate
from palate.evaluation.scorers import read_lists


@pytest.fixture(scope="module")
def lists(holdout, guesser):
    users, recipes = holdout.known.user_ids, holdout.known.recipes["recipe_id"]
    scores = guesser(holdout.known, 0)(users.to_list())
    rows = users.to_frame().join(recipes.to_frame(), how="cross", maintain_order="left_right")
    rows = rows.with_columns(score=scores.ravel())
    rows = rows.join(holdout.known.interactions, ["user_id", "recipe_id"], "anti")
    rank = pl.col("score").rank("ordinal", descending=True).over("user_id")
    return rows.with_columns(rank=rank).filter(pl.col("rank") <= 10).sort("user_id", "rank")


def test_lists_measure_as_the_function_that_made_them(cooks, guesser, lists):
    given = {"ranks": lists.drop("score").reverse(), "scores": lists.drop("rank")}
    table = palate.evaluate(cooks, scorers={"own": guesser}, lists=given, protocol="random").table
    table = table.filter(pl.col("model") != "popularity")
    assert table.select("^.*@(5|10)$").n_unique() == 1
    assert table.drop_nulls(["recall@20", "auc"])["model"].to_list() == ["own"]


def test_a_spreadsheets_spelling_reads_the_same(holdout, lists, tmp_path):
    table = lists.select(User="user_id", Item="recipe_id", Score="score")
    text = table.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    (tmp_path / "lists.csv").write_bytes(f"My lists\r\n{text}".encode("utf-16"))
    users = holdout.targets.users
    read, plain = (read_lists(each, holdout) for each in (tmp_path / "lists.csv", table))
    np.testing.assert_allclose(read.scores(users), plain.scores(users))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.drop("rank", "score"), "'rank' or 'score'"),
        (lambda rows: rows.drop("user_id"), "needs a column 'user_id'"),
        (lambda rows: rows.with_columns(rank=pl.lit("first")), "row 1: 'first' is no number"),
        (lambda rows: rows.with_columns(pl.col("recipe_id").shift()), "row 1 is empty"),
        (lambda rows: rows.with_columns(recipe_id=pl.lit("soup")), "'soup' is no candidate"),
        (lambda rows: rows.with_columns(user_id=pl.lit("nobody")), "'nobody' is no user"),
        (lambda rows: pl.concat([rows, rows.head(1)]), "twice"),
        (lambda rows: rows.head(30), "has no list for"),
    ],
)
def test_a_faulty_file_is_refused(holdout, lists, spoil, message):
    with pytest.raises(palate.PalateError, match=message):
        read_lists(spoil(lists), holdout)


def test_lists_from_another_split_are_refused(cooks, lists):
    with pytest.raises(palate.PalateError, match="same protocol and seed"):
        palate.evaluate(cooks, lists={"own": lists}, protocol="random", seed=1)


def test_split_then_train_then_evaluate(run, cooks_folder, tmp_path):
    model, lists = tmp_path / "model", tmp_path / "lists.csv"
    run("split", cooks_folder, "--out", tmp_path)
    run("train", tmp_path / "train", "--model", "content", "--out", model)
    run("recommend", model, "--all-users", "--health", 0, "--out", lists)
    status, out, _ = run("evaluate", cooks_folder, "--lists", lists, "--format", "json")
    assert status == 0
    assert {row["model"] for row in json.loads(out) if row["ndcg@10"]} == {str(lists), "popularity"}
