from collections import Counter

from palate.food.hierarchy import TAGS, entries, hierarchy, kinds
from palate.food.parsing.vocabulary import rule_words
from palate.food.words import listed, plain_words, word_lists

LINKS, NAMES = hierarchy()


def test_names_are_written_as_lines_are_read():
    assert [name for name in NAMES if " ".join(plain_words(name)) != name] == []


def test_no_name_is_given_twice():
    counts = Counter(name for _, names in entries() for name in names)
    assert [name for name, count in counts.items() if count > 1] == []


def test_links_lead_to_foods():
    linked = {food for each in LINKS.values() for food in each.is_a + each.has + each.may}
    explaining = {food for each in LINKS.values() for food in each.unless}
    assert {*TAGS, *linked, *explaining} - set(LINKS) == set()


def test_word_lists_name_foods():
    modifiers = word_lists("allergen_words.toml")["modifiers"]
    named = {f for each in modifiers for f in listed(f"{each['cancels']}|{each.get('spares', '')}")}
    lists = (("prose", "dishes"), ("headings", "parts"), ("claims", "genuine"))
    assert named.union(*(rule_words(*each) for each in lists)) - set(LINKS) == set()
    assert rule_words("prose", "verbs") <= set(NAMES)


def test_no_food_is_a_kind_of_itself():
    assert not any(food in kinds(parent) for food in LINKS for parent in LINKS[food].is_a)


def test_kinds():
    assert kinds("parmesan") == {"parmesan", "cheese", "milk"}
    assert kinds("bacon") == {"bacon", "pork", "red meat", "meat"}
