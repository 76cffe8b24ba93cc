import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate.errors import PalateError
from palate.food.allergens import TAGS
from palate.food.hierarchy import ALLERGENS, hierarchy
from palate.food.restrictions import DIETS, diet_name, foods_named, known_terms, restrictions_in
from palate.food.words import listed, word_lists


def avoided(text):
    return set().union(*(each.foods for each in restrictions_in(text)))


@pytest.mark.parametrize("tag", TAGS)
def test_a_tag_stands_for_itself(tag):
    assert foods_named(tag) == avoided(tag) == {tag}


@pytest.mark.parametrize(
    ("term", "foods"),
    [
        ("Dairy", "milk"),
        ("lactose", "milk"),
        ("EGGS", "egg"),
        ("groundnuts", "peanut"),
        ("nuts", "peanut,tree_nut"),
        (" Tree-Nuts ", "tree_nut"),
        ("shellfish", "crustacean,mollusc"),
        ("seafood", "fish,crustacean,mollusc"),
        ("sulfites", "sulphite"),
        ("soya", "soy"),
        ("mollusks", "mollusc"),
        ("gelatine", "gelatin"),
        ("sesame seeds", "sesame"),
        ("wheat", "wheat"),
        ("red_meat", "red meat"),
        ("poultry", "poultry"),
        ("prawns", "shrimp"),
        ("cashews", "cashew"),
        ("cashew nuts", "cashew"),
        ("shell fish", "crustacean,mollusc"),
        ("pea nuts", "peanut"),
        ("mixed nuts", "peanut,tree_nut"),
        ("Mushrooms", "mushroom"),
        ("coriander", "coriander,cilantro"),
    ],
)
def test_everyday_words(term, foods):
    assert foods_named(term) == avoided(term) == set(foods.split(","))


@pytest.mark.parametrize("term", ["penut", "", "sauce", "coconut milk", "tomato frobnitz"])
def test_unknown_terms(term):
    assert not foods_named(term)


def test_every_suggestion_resolves():
    assert all(map(foods_named, known_terms()))


def test_diets():
    assert DIETS["pescatarian"] == {"meat", "pork", "gelatin"}
    assert DIETS["vegetarian"] - DIETS["pescatarian"] == {"fish", "crustacean", "mollusc"}
    assert DIETS["vegan"] - DIETS["vegetarian"] == {"milk", "egg", "honey"}


@pytest.mark.parametrize(
    ("typed", "diet"),
    [("Vegan", "vegan"), ("gluten_free", "gluten-free"), ("pescetarian", "pescatarian")],
)
def test_diet_spellings(typed, diet):
    assert diet_name(typed) == diet


def test_a_misspelt_diet_gets_a_suggestion():
    with pytest.raises(PalateError, match="Did you mean 'vegan'"):
        diet_name("vegn")


@pytest.mark.parametrize(
    ("text", "foods"),
    [
        ("peanuts and cashews", "peanut,cashew"),
        ("nut and egg allergy", "peanut,tree_nut,egg"),
        ("nuts, eggs and mushrooms", "peanut,tree_nut,egg,mushroom"),
        ("no mushrooms", "mushroom"),
        ("gluten-free", "gluten"),
        ("lactose free", "milk"),
        ("I'm allergic to shrimp & kiwi.", "shrimp,kiwi"),
        ("no chicken", "chicken"),
        ("eggs (raw or cooked)", "egg"),
        ("raw onions", "onion"),
        ("wild mushrooms", "mushroom"),
        ("half and half", "half and half"),
        # Lists with nothing between their items.
        ("gluten soy dairy free", "gluten,soy,milk"),
        ("soy dairy", "soy,milk"),
        ("peanut milk allergy", "peanut,milk"),
        ("egg tomato allergy", "egg,tomato"),
        ("eggs noodles", "egg,noodle"),
        ("fish meat", "fish,meat"),
        ("soy-milk-free", "soy,milk"),
        ("onion cheese", "onion,cheese"),
        # Foods that share their last word.
        ("tree or pea nuts", "tree_nut,peanut"),
        ("kidney, navy or black beans", "kidney,kidney bean,navy bean,black bean"),
        ("cream or cottage cheese", "cream,cream cheese,cottage cheese"),
        ("shellfish (shrimp, crab, etc.)", "crustacean,mollusc,shrimp,crab"),
        ("only egg(s), but also no milk", "egg,milk"),
        ("leche, cacahuete", "milk,peanut"),
        # Names of products that start like an allergy.
        ("dairy milk", "milk"),
        ("just eggs", "egg"),
        # Parts.
        ("egg white", "egg"),
        ("no egg yolks", "egg"),
        ("whey", "milk"),
        ("casein", "milk"),
        ("milk protein", "milk"),
        ("gliadin", "gluten"),
        ("peanut oil", "peanut"),
        ("almond milk", "almond"),
        ("lemon zest", "lemon"),
    ],
)
def test_every_food_in_a_phrase_is_avoided(text, foods):
    assert avoided(text) == set(foods.split(","))


def test_seeds_are_more_than_sesame():
    assert avoided("nuts and seeds") > {"peanut", "tree_nut", "sesame", "edible seed"}


@given(
    st.lists(st.sampled_from([*ALLERGENS, "kiwi", "cashew", "onion"]), min_size=1, max_size=4),
    st.sampled_from([" and ", " or ", ", ", "/", " & ", "; ", " + ", " no ", "-free ", ". "]),
    st.sampled_from(["{}", "no {}", "{} allergy", "I can't eat {}, please", "{}-free"]),
)
def test_however_a_list_is_worded_it_means_its_foods(foods, joiner, wording):
    assert avoided(wording.format(joiner.join(foods))) == set(foods)


@given(
    st.text(max_size=40)
    | st.lists(st.sampled_from([*"(),'-.", "no", "soy", "milks", "raw"])).map(" ".join)
)
def test_any_text_is_read_or_refused(text):
    try:
        restrictions = restrictions_in(text)
    except PalateError:
        return
    assert all(each.name and (each.foods or each.words) for each in restrictions)


@given(
    st.lists(
        st.sampled_from([*known_terms()[::40], *ALLERGENS, "red", "raw", "and", "frobnitz"]),
        min_size=2,
        max_size=4,
    )
)
def test_a_phrase_that_is_saved_as_its_parts_loses_nothing(words):
    parts = restrictions_in(" ".join([*words, "kiwi"]))
    assert [restrictions_in(part.name) for part in parts] == [(part,) for part in parts]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("coconut milk", "coconut milk"),
        ("vegan cheese", "vegan cheese"),
        ("no sour cherries", "sour cherry"),
        ("chopped red onions", "red onion"),
    ],
)
def test_a_narrower_food_is_matched_as_written(text, words):
    (restriction,) = restrictions_in(text)
    assert (restriction.foods, restriction.words) == (set(), tuple(words.split()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nuts except almonds", "makes an exception"),
        ("milk is ok", "exception"),
        ("no", "no food"),
        ("kosher", "diet"),
        ("I only eat fish", "exception"),
    ],
)
def test_a_phrase_that_cannot_be_followed_is_refused(text, message):
    with pytest.raises(PalateError, match=message):
        restrictions_in(text)


def test_the_word_lists_name_foods():
    lists = word_lists("restriction_words.toml")
    texts = [*lists["groups"].values(), *lists["wholes"].values()]
    texts += [lists["wording"][name] for name in ("products", "classes", "species")]
    assert set(listed("|".join(texts))) - set(hierarchy().links) == set()


def test_a_free_from_diet_is_not_mistaken_for_another():
    with pytest.raises(PalateError, match="Give 'nut' as something to avoid"):
        diet_name("nut-free")
