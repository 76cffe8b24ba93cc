"""Evaluating model folders on newer rows, and data that bring their own split."""

import math

import polars as pl
import pytest

import palate
from palate.errors import PalateError

IS_NEWER = pl.int_range(pl.len()).over("user_id") >= 8
"""The last two of each user's ten likes."""


@pytest.fixture
def saved(planted, tmp_path):
    older = planted.with_interactions(planted.interactions.filter(~IS_NEWER))
    palate.train(older, "als", settings={"dimensions": 3}).save(tmp_path / "night")
    return tmp_path / "night"


def test_a_saved_model_is_measured_on_the_rows_that_it_has_not_seen(planted, saved):
    model, gains = palate.load(saved), []
    for (user,), newer in planted.interactions.filter(IS_NEWER).group_by("user_id"):
        listed = model.recommend(user, k=10, discovery=0, health=0).ids
        found = [place for place, id_ in enumerate(listed) if id_ in newer["recipe_id"]]
        gains.append(sum(1 / math.log2(place + 2) for place in found) / (1 + 1 / math.log2(3)))
    comparison = palate.evaluate(planted, saved)
    assert len(comparison.holdout.test) == 180
    figures = dict(comparison.table["model", "ndcg@10"].rows())
    assert figures["night"] == pytest.approx(sum(gains) / 90)
    assert figures["night"] > 2 * figures["popularity"]


def test_a_saved_model_is_never_tested_on_its_training_rows(planted, saved):
    with pytest.raises(PalateError, match="trained on held-out rows"):
        palate.evaluate(planted, saved, protocol="random")
    with pytest.raises(PalateError, match="Give newer rows"):
        palate.evaluate(planted.with_interactions(planted.interactions.filter(~IS_NEWER)), saved)


def test_the_command_takes_a_folder_and_writes_its_report(planted, saved, run, tmp_path):
    planted.interactions["user_id", "recipe_id"].write_csv(tmp_path / "log.csv")
    flags = ("--model", saved, "--format", "csv", "--report", tmp_path / "report.html")
    status, out, messages = run("evaluate", tmp_path / "log.csv", *flags)
    assert status == 0, messages
    assert pl.read_csv(out.encode())["model", "protocol"].rows() == [
        ("night", "newer"),
        ("popularity", "newer"),
    ]
    assert "night" in (tmp_path / "report.html").read_text()


def test_a_split_column_is_used_unless_a_protocol_is_named(planted):
    split = pl.when(IS_NEWER).then(pl.lit("test")).otherwise(pl.lit("train"))
    log = planted.interactions.select("user_id", "recipe_id", split=split)
    data = palate.read(interactions=log)
    held = palate.evaluate(data, "popularity").holdout.test["user_id", "recipe_id"]
    assert set(held.rows()) == set(log.filter(split="test").drop("split").rows())
    assert palate.split(data, "random").protocol.name == "random"
