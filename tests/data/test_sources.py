"""Folders and archives."""

import pytest

from palate.data.reading import read
from palate.data.tables import files
from palate.errors import PalateError

RECIPES = "id,title\n1,Pie\n"
RATINGS = "user,item,stars\nann,1,5\n"


@pytest.mark.parametrize(
    "files",
    [
        {"recipes.csv": RECIPES, "ratings.csv": RATINGS, "old.zip": "broken", "a/recipes.csv": ""},
        {"site/recipes.csv": RECIPES, "site/ratings (1).csv": RATINGS},
        {"menu.csv": RECIPES, "log.csv": RATINGS, "settings.json": {"theme": "dark"}},
    ],
)
def test_tables_are_found_in_a_folder_or_its_zip(folder, zipped, files):
    root = folder({f"plain/{name}": content for name, content in files.items()})
    members = {name: content for name, content in files.items() if name != "old.zip"}
    folder({"packed.zip": zipped(members | {"__MACOSX/._recipes.csv": b"\0"})})
    for path in (root / "plain", root / "packed.zip"):
        data = read(path)
        assert (data.recipes["name"].item(), data.interactions["rating"].item()) == ("Pie", 5)


def test_one_file_is_known_by_its_columns(folder):
    root = folder(
        {"a.csv": RATINGS, "b.csv": "recipe_id\n7\n", "c.csv": "id,user,ingredients\n1,a,b\n"}
    )
    assert read(root / "a.csv").interactions.height == 1
    assert read(root / "b.csv").recipes["recipe_id"].to_list() == ["7"]
    assert read(root / "c.csv").recipes["ingredients"].to_list() == [["b"]]


def test_two_sets_are_not_mixed(folder):
    with pytest.raises(PalateError, match=r"Both .*a and .*b hold tables"):
        read(folder({"a/recipes.csv": RECIPES, "b/recipes.csv": RECIPES}))


def test_an_archive_writes_nothing(folder, zipped):
    root = folder({"in/a.zip": zipped({"../out.csv": RECIPES, "/recipes.csv": RECIPES})})
    assert read(root / "in/a.zip").recipes.height == 1
    assert sorted(path.name for path in root.rglob("*")) == ["a.zip", "in"]


def test_nesting_is_limited(folder, zipped):
    packed = zipped({"b.zip": zipped({"c.zip": zipped({"recipes.csv": RECIPES})})})
    root = folder({"three.zip": packed, "four.zip": zipped({"a.zip": packed})})
    assert read(root / "three.zip").recipes.height == 1
    with pytest.raises(PalateError, match=r"c\.zip is over a limit: zips may be nested 3 deep"):
        read(root / "four.zip")


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MAX_UNPACKED_BYTES", "GiB"), ("LARGE_BYTES", "200 times"), ("MAX_MEMBERS", "may hold")],
)
def test_size_is_limited(folder, zipped, monkeypatch, limit, message):
    monkeypatch.setattr(files, limit, 1)
    root = folder({"a.zip": zipped({"recipes.csv": RECIPES + "\n" * 100_000, "b.txt": ""})})
    with pytest.raises(PalateError, match=f"over a limit: .*{message}"):
        read(root / "a.zip")


def test_a_damaged_member_is_named(folder, zipped):
    packed = bytearray(zipped({"recipes.csv": RECIPES}))
    packed[45] ^= 0xFF
    with pytest.raises(PalateError, match=r"a\.zip.recipes\.csv is damaged"):
        read(folder({"a.zip": bytes(packed)}))
