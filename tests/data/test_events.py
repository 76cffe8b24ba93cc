"""What a user's events for one recipe come to."""

import polars as pl
import pytest

import palate
from palate.errors import PalateError
from tests.kitchen import group_of

MEANINGS = {
    "view": 0.2,
    "print": "0.5",
    "cook": "like",
    "hide": "dislike",
    "unsave": "unlike",
    "shown": "seen",
    "scroll": "ignore",
}


def read(steps, order=1):
    """One a day. A number is a rating."""
    rows = [
        ("ann", "dal", f"2024-01-{day:02}", *((step, None) if step in MEANINGS else (None, step)))
        for day, step in enumerate(steps.split(), 1)
    ]
    columns = dict.fromkeys(["user_id", "recipe_id", "date", "event", "rating"], pl.String)
    log = pl.DataFrame(rows[::order], columns, orient="row")
    return palate.read(interactions=log, events=MEANINGS, rating_scale="1-5")


@pytest.mark.parametrize(
    ("steps", "opinion", "strength"),
    [
        ("view", 0, 0.2),
        ("view scroll view", 0, 0.36),
        ("view view view", 0, 0.488),
        ("view view view view", 1, 0.5904),
        ("print", 1, 0.5),
        ("view print", 1, 0.6),
        ("shown", 0, 0),
        ("cook view shown", 1, 1),
        ("view cook unsave", 0, 0),
        ("cook unsave view", 0, 0.2),
        ("cook unsave cook", 1, 1),
        ("cook hide print print", -1, 0),
        ("hide cook", 1, 1),
        ("1 cook", -1, 0),
        ("3 cook", 0, 0),
        ("5 hide unsave", 1, 1),
        ("cook 1", -1, 0),
    ],
)
def test_events_add_up_by_date_and_a_rating_outranks_them(steps, opinion, strength):
    for data in (read(steps), read(steps, order=-1)):
        assert data.interactions["opinion"].to_list() == [opinion]
        assert data.strengths.tolist() == pytest.approx([strength])


@pytest.mark.parametrize("meaning", ["1.5", -0.1, "nan", "love"])
def test_a_meaning_that_is_no_weight_is_refused(meaning):
    log = pl.DataFrame({"user_id": ["ann"], "recipe_id": ["dal"], "event": ["view"]})
    with pytest.raises(PalateError, match="weight from 0 to 1"):
        palate.read(interactions=log, events={"view": meaning})


def test_a_user_who_only_viewed_curries_gets_curries(planted, run, tmp_path):
    cooks = planted.interactions.select("user_id", "recipe_id", event=pl.lit("cook"))
    viewed = [f"curry-{number}" for number in range(12)]
    views = pl.DataFrame({"user_id": "vic", "recipe_id": viewed, "event": "view"})
    pl.concat([cooks, views]).write_csv(tmp_path / "interactions.csv")
    planted.recipes.write_parquet(tmp_path / "recipes.parquet")
    flags = ("--model", "als", "--set", "dimensions=3", "--event", "view=0.2", "cook=like")
    status, _, messages = run("train", tmp_path, "--out", tmp_path / "model", *flags)
    assert (status, "12 count as part of a like" in " ".join(messages.split())) == (0, True)
    answer = palate.load(tmp_path / "model").recommend("vic", k=5, discovery=0)
    assert (set(map(group_of, answer.ids)), answer.is_popular) == ({"curry"}, False)
    assert set(answer.ids).isdisjoint(viewed)
