import polars as pl
import pytest

import palate
from palate.data.splits import without_excess
from tests.kitchen import group_of


def likes_of(sizes):
    rows = [(user, f"r{number}") for user, size in sizes.items() for number in range(size)]
    return pl.DataFrame(rows, ["user_id", "recipe_id"], orient="row")


def test_a_crawler_is_cut_and_everyone_else_keeps_their_taste(planted, caplog):
    log = pl.concat([planted.interactions["user_id", "recipe_id"], likes_of({"bot": 30_000})])
    data = palate.read(interactions=log)
    kept = without_excess(data).interactions
    assert len(kept.filter(user_id="bot")) == pytest.approx(2000, rel=0.05)
    assert len(kept.filter(pl.col("user_id") != "bot")) == 900
    model = palate.train(data, "als", settings={"dimensions": 4})
    assert "'bot' has 30,000" in caplog.text
    assert set(model.recommend("bot").ids) <= set(planted.recipes["recipe_id"])
    for user in planted.user_ids[::9]:
        listed = model.recommend(user, k=5, discovery=0).ids
        assert set(map(group_of, listed)) == {group_of(user)}


def test_large_accounts_stay_whole_where_they_are_usual():
    data = palate.read(interactions=likes_of({f"u{n}": 2500 + 100 * n for n in range(12)}))
    assert len(without_excess(data).interactions) == len(data.interactions)
