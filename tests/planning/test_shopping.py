import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate.food.nutrition.foods import entries
from palate.food.scaling import scaled_line
from palate.food.words import listed, word_lists
from palate.planning.shopping import is_metric, shopping_list


def purchases(*lines, batch=1):
    recipes = pl.DataFrame({"recipe_id": ["r"], "ingredients": [list(lines)]})
    return shopping_list(recipes, [batch], metric=is_metric(recipes))


@pytest.mark.parametrize(
    ("lines", "bought"),
    [
        (["6 onions", "1 cup chopped onion"], {"onion": "8"}),  # A cup is 160 g, and an onion 120.
        (["6 onions", "2 tbsp minced onion", "1 l water"], {"onion": "7"}),
        (["5 1/4 cups shredded cabbage"], {"cabbage": "1 head"}),
        (["3 garlic cloves", "1 tbsp minced garlic"], {"garlic": "1 head"}),
        (
            ["1 (15 oz) can black beans", "1 cup black beans"],
            {"canned black bean": "2 cans (15 oz)"},
        ),
        (["400 g tin tomatoes", "2 tomatoes"], {"canned tomato": "1 can (400 g)", "tomato": "2"}),
        (["2 lemons, zested and juiced", "3 tbsp lemon juice", "1 lemon"], {"lemon": "4"}),
        (["2 eggs", "3 egg yolks", "2 egg whites"], {"egg": "5"}),
        (["200 g rice", "300 g cooked rice"], {"rice": "200 g", "cooked rice": "300 g"}),
        (["600 g beef", "1 lb beef"], {"beef": "1.1 kg"}),
        (["4 pork chops", "2 pork chops"], {"pork chop": "6"}),
        (["250 ml milk", "1 cup milk", "100 g ham"], {"milk": "500 ml", "ham": "100 g"}),
        (["2 tbsp fresh basil", "1 tsp dried basil"], {"basil": "1 bunch", "dried basil": "1 tsp"}),
        (["1 tsp salt", "2 tsp salt", "salt to taste"], {"salt": "1 tbsp"}),
        (["8 oz gluten-free pasta", "8 oz pasta"], {"gluten-free pasta": "8 oz", "pasta": "8 oz"}),
        (["100 g vegetarian parmesan"], {"vegetarian parmesan cheese": "100 g"}),
        (
            ["4 oz unsalted butter", "2 oz frozen butter"],
            {"unsalted butter": "4 oz", "butter": "2 oz"},
        ),
        (["4 oz green chiles (canned, drained)"], {"canned green chili": "1 can (4 oz)"}),
        (["2 frobs", "For the sauce:", "1 baking dish"], {"frob": "2"}),
    ],
)
def test_one_line_for_each_thing_as_it_is_sold(lines, bought):
    assert {each.name: " + ".join(each.amounts) for each in purchases(*lines)} == bought


def test_aisles_are_in_order_and_staples_last():
    found = purchases("1 tsp cumin", "1 cup frozen peas", "2 cod fillets", "1 leek", "2 l oil")
    assert [(each.name, each.aisle) for each in found] == [
        ("leek", "Fruit and vegetables"),
        ("cod", "Meat and fish"),
        ("vegetable oil", "Dry goods"),  # No cupboard has so much.
        ("frozen pea", "Frozen"),
        ("cumin", "Staples"),
    ]


def test_the_lexicon_names_only_known_foods():
    lists, foods = word_lists("shopping.toml"), {names[0] for _, names, _ in entries()}
    sold = lists["sold"].values()
    texts = [each.get("foods", "") for each in (*lists["aisles"].values(), lists["staples"])]
    texts += [each if isinstance(each, str) else " | ".join(each) for each in sold]
    assert {name for text in texts for name in listed(text)} - foods == set()


LINES = st.tuples(
    st.sampled_from(["", "1", "1/2", "2-3", "400", "1 1/2"]),
    st.sampled_from(["", "g", "cups", "tsp", "can", "jar", "bunch", "(14 oz) cans", "pinch"]),
    st.sampled_from(
        ["onion", "black beans", "milk", "lemon juice", "dried thyme", "chicken", "xyz"]
    ),
).map(" ".join)


@given(st.lists(LINES, min_size=1, max_size=5))
def test_a_larger_batch_never_needs_less(lines):
    one, two = ({p.name: p for p in purchases(*lines, batch=batch)} for batch in (1, 2))
    assert one.keys() == two.keys()
    assert all(two[name].quantity >= each.quantity for name, each in one.items())


@pytest.mark.parametrize(
    ("line", "factor", "scaled"),
    [
        ("1 1/2 cups milk", 0.5, "3/4 cups milk"),
        ("½ tsp salt", 3, "1 1/2 tsp salt"),
        ("2-3 carrots, in 1 inch pieces", 2, "4-6 carrots, in 1 inch pieces"),
        ("1 (14.5 ounce) can tomatoes", 2, "2 (14.5 ounce) can tomatoes"),
        ("2 x 400g tins chickpeas", 1.5, "3 x 400g tins chickpeas"),
        ("225g (8 oz) flour", 1.5, "338g (12 oz) flour"),
        ("1 cup (240 ml) 2% milk", 2, "2 cup (480 ml) 2% milk"),
        ("1 lb 2 oz beef", 2, "2 lb 4 oz beef"),
        ("Juice of 2 limes", 0.5, "Juice of 1 limes"),
        ("1/4 cup butter, melted + 2 tbsp butter", 2, "1/2 cup butter, melted + 4 tbsp butter"),
        (
            "1/2 cup (1 stick) butter, at 70 F (note 2)",
            2,
            "1 cup (2 stick) butter, at 70 F (note 2)",
        ),
        ("10 small plums (or 3 large)", 2, "20 small plums (or 6 large)"),
        ("2 cups 00 flour", 2, "4 cups 00 flour"),
        ("600g/1lb 5oz cheese", 2, "1200g/2lb 10oz cheese"),
        ("Two onions", 1.5, "Two onions (× 1.5)"),
        ("salt to taste", 2, "salt to taste"),
    ],
)
def test_a_line_is_scaled_in_its_own_words(line, factor, scaled):
    assert scaled_line(line, factor) == scaled


@given(st.text("0123456789 /.,-()x½gcupto", max_size=25))
def test_any_line_can_be_scaled_and_shopped_for(start):
    assert "onion" in scaled_line(f"{start} onion", 1.5)
    assert all(each.quantity >= 0 for each in purchases(f"{start} onion"))
