import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import palate

dial = st.sampled_from([0, 0.3, 0.5, 1])
pages = {"offset": st.integers(0, 210), "k": st.integers(1, 40)}
dials = {
    "health": dial,
    "discovery": dial,
    "variety": dial,
    "diet": st.sampled_from([None, "vegan"]),
}


@settings(max_examples=60)
@given(user=st.sampled_from([None, "u17", "u99"]), new_like=st.booleans(), **pages, **dials)
def test_a_page_is_a_slice_of_the_whole_list(demo_model, user, new_like, offset, k, **options):
    options["liked"] = "chana-masala" if new_like else None
    whole = demo_model.recommend(user, k=1000, **options)
    assert demo_model.recommend(user, k=k, offset=offset, **options)[:] == whole[offset:][:k]
    plain = options | {"health": 0, "discovery": 0, "variety": 0}
    assert sorted(whole.ids) == sorted(demo_model.recommend(user, k=1000, **plain).ids)


@settings(max_examples=25)
@given(**pages, **dials)
def test_so_is_a_page_of_similar_recipes_or_of_a_search(demo_model, offset, k, **options):
    for ask, subject in ((demo_model.similar, "beef-lasagne"), (demo_model.search, "onion")):
        whole = ask(subject, k=1000, **options)
        assert ask(subject, k=k, offset=offset, **options)[:] == whole[offset:][:k]


def test_so_are_the_pages_of_many_users(demo_model):
    def lists(**options):
        return pl.concat(each.table for each in demo_model.recommend_all(**options))

    assert lists(k=10, offset=25).equals(lists(k=50).filter(pl.col("rank").is_between(26, 35)))


def test_next_offset_leads_through_the_list_and_ends(demo_model):
    found, offset = [], 0
    while offset is not None:
        page = demo_model.recommend("u17", k=70, offset=offset)
        found, offset = found + page.ids, page.next_offset
    assert found == demo_model.recommend("u17", k=1000).ids


def test_the_command_line_pages(run, demo_folder, demo_model):
    flags = "--user", "u17", "--discovery", "0.8", "-k", "3", "--offset", "4", "--format", "json"
    rows = json.loads(run("recommend", demo_folder, *flags)[1])
    assert [row["rank"] for row in rows] == [5, 6, 7]
    assert [row["recipe_id"] for row in rows] == demo_model.recommend("u17", discovery=0.8).ids[4:7]


def test_a_plan_has_no_pages(demo_model):
    with pytest.raises(palate.PalateError, match="set by days and meals"):
        palate.plan(demo_model, offset=3)
