from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import palate
from palate.evaluation.holdout import export_split
from palate.evaluation.protocols import PROTOCOLS
from palate.evaluation.scorers import built_in
from palate.evaluation.settings import settings_by_model
from palate.models.run import Run


def pairs(rows):
    return set(rows["user_id", "recipe_id"].rows())


@pytest.fixture(scope="module")
def marked(cooks):
    parts = np.random.default_rng(0).choice(["train", "train", "validation", "test"], 3000)
    return cooks.with_interactions(cooks.interactions.with_columns(split=pl.Series(parts)))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_held_out_rows_are_unknown_and_the_order_of_rows_is_no_matter(marked, protocol):
    holdout = palate.split(marked, protocol, seed=3)
    reversed_ = palate.split(marked.with_interactions(marked.interactions.reverse()), protocol, 3)
    assert not pairs(holdout.test) & pairs(holdout.known.interactions)
    assert pairs(holdout.train.interactions) <= pairs(holdout.known.interactions)
    assert pairs(holdout.test) == pairs(reversed_.test)


@pytest.mark.parametrize("protocol", ["random", "time", "published", "new-users", "mkcln"])
def test_changing_the_held_out_rows_leaves_the_model_unchanged(marked, protocol):
    before = palate.split(marked, protocol)
    rows = marked.interactions
    keys = pl.struct("user_id", "recipe_id")
    held = keys.is_in(before.test.select(keys).to_series().implode())
    changes = {"rating": 9 - pl.col("rating")}  # New users must keep their likes to be split alike.
    if protocol != "new-users":
        changes = {"rating": 6 - pl.col("rating"), "opinion": -pl.col("opinion")}
    changed = rows.with_columns(
        pl.when(held).then(new).otherwise(name).alias(name) for name, new in changes.items()
    )
    after = palate.split(marked.with_interactions(changed), protocol)

    settings = settings_by_model(["mkcln"], [{"epochs": 2, "dimensions": 8, "l2": 1}])["mkcln"]
    everyone = np.arange(len(before.known.user_ids))
    scores = [built_in("mkcln", settings, h, Run()).scores(everyone) for h in (before, after)]
    assert not before.test.equals(after.test)
    np.testing.assert_array_equal(*scores)


def test_the_default_is_by_time_only_where_there_are_dates(cooks, planted):
    holdout = palate.split(cooks)
    assert holdout.protocol.name == "time"
    assert holdout.train.interactions["date"].max() < holdout.test["date"].min()
    assert palate.split(planted).protocol.name == "random"


def test_random_holds_out_a_fifth_of_each_user(planted):
    assert set(palate.split(planted, "random").test["user_id"].value_counts()["count"]) == {2}


def test_mkcln_drops_short_histories_and_deals_six_two_two(planted):
    brief = planted.interactions.head(2).with_columns(user_id=pl.lit("brief"))
    data = planted.with_interactions(pl.concat([planted.interactions, brief]))
    holdout = palate.split(data, "mkcln")
    assert "brief" not in {*holdout.train.user_ids, *holdout.test["user_id"]}
    sizes = (~holdout.validation_rows).sum(), holdout.validation_rows.sum(), len(holdout.test)
    assert sizes == (540, 180, 180)


def test_published_follows_the_split_column(marked):
    holdout, rows = palate.split(marked, "published"), marked.interactions
    assert pairs(holdout.test) == pairs(rows.filter(split="test"))
    validation = holdout.train.interactions.filter(holdout.validation_rows)
    assert pairs(validation) == pairs(rows.filter(split="validation"))


def test_new_users_arrive_with_their_first_five_likes(cooks):
    holdout = palate.split(cooks, "new-users")
    assert not set(holdout.histories["user_id"]) & set(holdout.train.user_ids)
    for (user,), later in holdout.test.group_by("user_id"):
        shown = holdout.histories.filter(user_id=user)
        assert len(shown) == 5
        assert shown["date"].max() <= later["date"].min()


def test_new_recipes_are_unseen_and_the_only_candidates(cooks):
    holdout = palate.split(cooks, "new-recipes")
    new = set(holdout.new_recipes["recipe_id"])
    assert len(new) == 24
    assert not new & set(holdout.train.recipes["recipe_id"])
    assert set(holdout.known.recipes["recipe_id"].filter(holdout.targets.eligible)) == new


@pytest.mark.parametrize(
    ("protocol", "reason"),
    [("time", "date column"), ("published", "split column"), ("randm", "Did you mean 'random'")],
)
def test_an_unsupported_protocol_says_why(planted, protocol, reason):
    with pytest.raises(palate.PalateError, match=reason):
        palate.split(planted, protocol)


@pytest.mark.parametrize("protocol", ["random", "new-users", "new-recipes", "mkcln", "cghf"])
def test_too_few_ratings_say_so(planted, protocol):
    with pytest.raises(palate.PalateError, match="too few ratings"):
        palate.split(planted.with_interactions(planted.interactions.head(2)), protocol)


def test_one_rating_for_each_recipe_is_too_few():
    rows = pl.DataFrame({"user_id": np.arange(300) // 10, "recipe_id": np.arange(300)})
    data = palate.read(interactions=rows)
    with pytest.raises(palate.PalateError, match="too few ratings of each recipe"):
        palate.split(data)
    with pytest.raises(palate.PalateError, match="names or ingredients"):
        palate.split(data, "new-recipes")


def test_the_handout_reads_back_with_the_opinions_that_events_gave(cooks, tmp_path):
    unrated = cooks.interactions.with_columns(rating=pl.lit(None, pl.Float32))
    holdout = palate.split(replace(cooks, interactions=unrated), "new-users")
    export_split(holdout, tmp_path)
    columns = ("user_id", "recipe_id", "opinion")
    read = palate.read(tmp_path / "train").interactions
    assert set(read[columns].rows()) == set(holdout.train.interactions[columns].rows())
    assert pairs(pl.read_parquet(tmp_path / "histories.parquet")) == pairs(holdout.histories)

    export_split(palate.split(cooks, "random"), tmp_path)
    assert not (tmp_path / "histories.parquet").exists()
    with pytest.raises(palate.PalateError, match="no split"):
        export_split(holdout, tmp_path / "train")
