import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import palate
from palate.errors import PalateError
from palate.food.allergens import screen

EVERYTHING = {"satay", "stollen", "dal", "caesar", "mystery", "blank", "007", "7"}
READABLE = EVERYTHING - {"mystery", "blank"}


def ids(answer):
    return {each.recipe_id for each in answer}


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({"avoid": "Peanuts"}, READABLE - {"satay"}),
        ({"avoid": "nuts"}, READABLE - {"satay", "stollen"}),
        ({"avoid": "almond"}, READABLE - {"stollen"}),
        ({"avoid": "dairy, alcohol"}, READABLE - {"stollen", "caesar", "007"}),
        ({"avoid": ["fish"]}, READABLE - {"caesar"}),
        ({"avoid": "mushroom"}, READABLE - {"007", "7"}),
        ({"avoid": "kiwi"}, READABLE),
        ({"avoid": "no peanuts or mushrooms"}, READABLE - {"satay", "007", "7"}),
        ({"avoid": "whey"}, READABLE - {"stollen", "caesar"}),
        ({"avoid": "frobnitz"}, READABLE),
        ({"avoid": "coconut milk"}, EVERYTHING - {"blank"}),
        ({"diet": "Vegan"}, {"dal", "007", "7"}),
        ({"with_": "cheese"}, {"caesar"}),
        ({"with": ["mushrooms", "thyme"]}, {"7"}),
        ({"tag": "QUICK"}, {"dal", "mystery"}),
        ({"course": "Soups"}, {"mystery", "7"}),
        ({"max_minutes": 25}, {"dal", "caesar"}),
        ({"max": {"sodium_mg": 600}}, EVERYTHING - {"satay", "007", "caesar"}),
        ({"min": {"calories": 500}}, {"satay", "007"}),
        ({"min": {"protein_g": 0}}, set()),
        ({"exclude": [7, "creme brulee"]}, EVERYTHING - {"7", "blank"}),
        ({"among": ["007", "absent"]}, {"007"}),
        ({"among": []}, set()),
    ],
)
def test_each_filter_leaves_what_it_should(pantry, options, left):
    assert ids(pantry.recommend(**options)) == left
    assert ids(pantry.similar("dal", **options)) == left - {"dal"}


@pytest.mark.parametrize("seven", [np.int64(7), np.float64(7), 7.0])
def test_ids_may_come_from_a_data_frame(pantry, seven):
    assert pantry.recommend(seven)[0].user_id == "7"
    assert ids(pantry.similar(seven)) == EVERYTHING - {"7"}
    for among in (seven, [seven], np.array([seven]), pl.Series([seven])):
        assert ids(pantry.recommend(among=among)) == {"7"}


def test_repeats_bring_back_likes_only(pantry):
    assert ids(pantry.recommend("ann")) == EVERYTHING - {"dal", "stollen", "satay"}
    assert ids(pantry.recommend("ann", repeats=True)) == EVERYTHING - {"stollen", "satay"}
    assert "dal" not in ids(pantry.recommend("ann", disliked="dal", repeats=True))


def test_an_answer_says_which_terms_were_matched_only_as_written(pantry):
    notes = pantry.recommend(avoid=["frobnitz", "mushroom"]).notes
    assert [note.split()[0] for note in notes if "only as written" in note] == ["'frobnitz'"]


def test_an_answer_lists_the_foods_that_were_understood(pantry):
    answer = pantry.recommend(avoid="nut and egg white allergy", diet="vegan")
    assert answer.avoided == ("nut", "egg white", "vegan")
    assert "avoiding nut (peanut, tree nut), avoiding egg white (egg), vegan" in answer.notes[1]


@pytest.mark.parametrize(
    ("term", "recipe"),
    [
        ("sour cherries", {"ingredients": ["1 cup raisins or sour cherries"]}),
        ("sour cherry", {"ingredients": ["1 cup Cherries, sour"]}),
        ("sour cherries", {"instructions": "Top with sour cherries."}),
        ("frobnitz leaf", {"ingredients": ["salt or frobnitz leaves"]}),
        ("red aubergines", {"ingredients": ["2 red or white eggplants"]}),
        ("green jalapeno", {"ingredients": ["2 green JALAPEÑOS"]}),
        ("E102", {"ingredients": ["colouring (e102)"]}),
        ("花生", {"ingredients": ["油炸花生米 50克"]}),
        ("땅콩", {"ingredients": ["볶은 땅콩을"]}),
        ("garlic", {"ingredients": ["4 slices garlic bread"]}),
        ("chicken", {"ingredients": ["6 chicken nuggets"]}),
        ("strawberries", {"ingredients": ["1 cup mixed berries"]}),
        ("kiwi", {"ingredients": ["2 cups fruit salad"]}),
        ("kiwi", {"ingredients_complete": False}),
        ("kiwi", {"ingredients": ["猕猴桃 2个"]}),
        ("coconut milk", {"ingredients": ["For the sauce:"]}),
    ],
)
def test_a_food_is_found_however_the_recipe_has_it(pantry, term, recipe):
    plain = {"recipe_id": "plain", "ingredients": ["2 cups rice", "1 cup sour cream"]}
    rows = pl.DataFrame([plain, plain | recipe | {"recipe_id": "has"}])
    model = pantry.with_recipes(palate.read(recipes=rows))
    assert ids(model.recommend(avoid=term, among=["plain", "has"])) == {"plain"}


def test_a_short_list_says_what_removed_how_many(pantry):
    answer = pantry.recommend(avoid="peanut", max_minutes=45)
    assert answer.avoided == ("peanut",)
    counts = (
        '"avoid peanut" removed 1, "unreadable ingredients" removed 2, "max minutes 45" removed 3'
    )
    assert counts in answer.notes[-1]
    assert "safe" not in " ".join(answer.notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"avoid": "penut"}, "Did you mean 'peanut'"),
        ({"avoid": "mushrom"}, "Did you mean 'mushroom'"),
        ({"avoid": "milk and penuts"}, "Did you mean 'peanuts'"),
        ({"avoid": "peanuts and zzzz"}, "Unknown allergen or ingredient 'zzzz'"),
        ({"avoid": "peanuts zzzz"}, "Unknown allergen or ingredient 'peanuts zzzz'"),
        ({"avoid": "zzzz"}, "Unknown allergen or ingredient 'zzzz'"),
        ({"avoid": ""}, "avoid="),
        ({"diet": "vegen"}, "Did you mean 'vegan'"),
        ({"tag": "quik"}, "Did you mean 'quick'"),
        ({"course": "desert island"}, "Unknown course"),
        ({"max": {"sodium": 1}}, "Did you mean 'sodium_mg'"),
        ({"avoids": "egg"}, "Did you mean 'avoid'"),
        ({"health": 1.5}, "health=1.5"),
        ({"k": 0}, "k=0"),
        ({"liked": "mushroom"}, r"2 recipes go by 'mushroom'.*007 \(Mushroom Risotto\)"),
        ({"liked": "Ceasar Salad"}, r"Did you mean caesar \(Caesar Salad\)"),
        ({"liked": "dal", "disliked": "Dal"}, "both liked and disliked"),
    ],
)
def test_a_mistake_is_an_error_and_never_a_filter_that_removes_nothing(pantry, options, message):
    with pytest.raises(PalateError, match=message):
        pantry.recommend(**options)


def test_a_profile_can_be_added_to_but_not_loosened(pantry, tmp_path):
    profile = tmp_path / "me.toml"
    profile.write_text('avoid = ["peanut"]\nmax-minutes = 45\nk = 1\n[max]\nsodium_mg = 600\n')
    assert len(pantry.recommend(profile=profile)) == 1
    answer = pantry.recommend(
        profile=profile, k=9, avoid="lentil", max_minutes=999, max={"sodium_mg": 999}
    )
    assert ids(answer) == {"7"}
    assert answer.avoided == ("peanut", "lentil")
    profile.write_text('avoids = ["peanut"]')
    with pytest.raises(PalateError, match=r"me\.toml: Unknown option 'avoids'"):
        pantry.recommend(profile=profile)


@settings(max_examples=60)
@given(
    user=st.sampled_from([None, "u1", "u17", "u300"]),
    avoid=st.lists(st.sampled_from(["milk", "gluten", "egg", "meat", "sesame"]), max_size=2),
    options=st.fixed_dictionaries(
        {
            "k": st.integers(1, 250),
            "health": st.floats(0, 1),
            "variety": st.sampled_from([0, 0.6]),
            "max_minutes": st.integers(10, 700),
            "course": st.sampled_from([None, "main", "dessert"]),
        }
    ),
    sodium=st.integers(0, 3000),
)
def test_no_list_breaks_a_filter_or_is_needlessly_short(
    demo_model, demo_data, user, avoid, options, sodium
):
    seen = {
        recipe
        for who, recipe in demo_data.interactions["user_id", "recipe_id"].rows()
        if who == user
    }
    eligible = {
        row["recipe_id"]
        for row in demo_data.recipes.iter_rows(named=True)
        if row["minutes"] <= options["max_minutes"]
        and row["sodium_mg"] <= sodium
        and options["course"] in (None, row["course"])
        and not any(
            finding.tag in avoid
            for finding in screen(row["name"], row["ingredients"], row["instructions"]).findings
        )
    } - seen
    answer = demo_model.recommend(user, avoid=avoid, max={"sodium_mg": sodium}, **options)
    assert ids(answer) <= eligible
    assert len(ids(answer)) == len(answer) == min(options["k"], len(eligible))
    assert [each.rank for each in answer] == list(range(1, len(answer) + 1))


@pytest.mark.parametrize(
    ("course", "expected"),
    [
        (["soup", "Salads"], {"soup", "salad"}),
        ("soup, salad", {"soup", "salad"}),
        ("soups or salads", {"soup", "salad"}),
        (["soup", "salad", "no-salad"], {"soup"}),
    ],
)
def test_several_courses_allow_any_of_them(demo_model, course, expected):
    assert {each.course for each in demo_model.recommend(course=course, k=200)} == expected


@pytest.mark.parametrize("course", ["no-dessert", "not desserts", "-dessert", "!Dessert"])
def test_a_course_can_be_left_out(demo_model, course):
    every = demo_model.recommend(k=200)
    others = {each.recipe_id for each in every if each.course != "dessert"}
    assert set(demo_model.recommend(course=course, k=200).ids) == others < set(every.ids)


def test_an_unknown_course_cannot_be_left_out(demo_model):
    with pytest.raises(palate.PalateError, match=r"'desert'.*dessert"):
        demo_model.recommend(course="no-desert")


@pytest.mark.parametrize("option", ["exclude", "seen"])
def test_an_unknown_recipe_to_leave_out_is_noted_and_skipped(pantry, option):
    answer = pantry.recommend(**{option: ["gone", "dal", "chicken satay", "404", ""]})
    assert set(pantry.recommend().ids) - set(answer.ids) == {"dal", "satay"}
    assert f"Skipped in {option}, as naming no one recipe: 3 ('gone', '404', '')." in answer.notes
