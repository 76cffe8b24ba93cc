"""Files as people save them, and as they arrive broken."""

import csv
import json
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlsxwriter import Workbook

from palate.data.reading import read
from palate.errors import PalateError

CLEAN = 'recipe_id,name,calories\n007,"Crème brûlée, small",1234.5\n8,Käsespätzle,\n'
EXPECTED = [("007", "Crème brûlée, small", 1234.5), ("8", "Käsespätzle", None)]


@pytest.fixture
def read_file(tmp_path):
    def save_and_read(content, name="table [1].csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path)

    return save_and_read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n  \n,,\n"),
        CLEAN.replace("recipe_id,name", "Recipe ID , NAME").replace('7,"', '7, "'),
        "Our recipes, 2024\n\n" + CLEAN + "Total,,1234.5\n",
        "sep=;\nrecipe_id;name;calories\n007;Crème brûlée, small;1.234,5\n8;Käsespätzle;\n",
        "recipe_id\tname\tcalories\n007\tCrème brûlée, small\t1234.5 kcal\n8\tKäsespätzle\n",
    ],
)
def test_delimited_text(read_file, content):
    assert read_file(content).recipes.select("recipe_id", "name", "calories").rows() == EXPECTED


@pytest.mark.parametrize("names", [['9" pie', '8" tart'], ['9" pie', "tart"], ["钉钉蕾宫", "汤"]])
def test_unquoted_names(read_file, names):
    data = read_file("recipe_id,name\n1,{}\n2,{}\n".format(*names))
    assert data.recipes["name"].to_list() == names


def test_findings_use_the_row_numbers_of_a_spreadsheet(read_file):
    data = read_file('Menu\nrecipe_id,name,fat_g\n1,"Two\nlines",3\n\n,Pie,4\n2,Tart,-1\n')
    examples = [finding.examples for finding in data.findings]
    assert examples == [("row 1",), ("row 5",), ("row 6: '-1'",)]


def test_a_json_list_is_a_table(read_file):
    data = read_file('[{"id": 7, "title": "Pie", "tags": ["a"]}, {"id": "007"}]', "menu.json")
    rows = data.recipes.select("recipe_id", "name", "tags").rows()
    assert rows == [("7", "Pie", ["a"]), ("007", None, None)]


def test_json_lines_may_mix_types(read_file):
    lines = (
        '{"recipe_id": 7, "tags": ["a", "b"], "fat_g": 1.234}\n\n{"recipe_id": "007", "tags": "c"'
    )
    for ending in ("}", ', "fat_g": NaN}'):
        data = read_file(lines + ending, "menu.jsonl")
        rows = data.recipes.select("recipe_id", "tags", "fat_g").rows()
        assert rows == [("7", ["a", "b"], 1.234), ("007", ["c"], None)]


def test_workbook(tmp_path):
    with Workbook(tmp_path / "log.xlsx", {"default_date_format": "d/m/yy"}) as book:
        book.add_worksheet("Notes").write("A1", "Exported on Monday")
        sheet = book.add_worksheet()
        sheet.write("B2", "Ratings")
        sheet.write_row("B4", ["User ID", "Recipe ID", "Rating", "Date"])
        sheet.write_row("B5", ["007", 123456789012, 4.5, datetime(2024, 2, 1, 18, 30)])
        sheet.write_row("B6", [7, None, 1])

    data = read(tmp_path / "log.xlsx")

    assert data.interactions.rows() == [
        ("007", "123456789012", 4.5, datetime(2024, 2, 1, 18, 30), 1, None, None)
    ]
    assert [finding.examples for finding in data.findings] == [("row 2",), ("Notes",), ("row 6",)]


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A"])
def test_a_formula_error_is_no_rating(tmp_path, error):
    with Workbook(tmp_path / "log.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["user", "recipe", "stars"])
        sheet.write_row("A2", ["ann", "pie"])
        sheet.write_formula("C2", "=1/0", None, error)
    with pytest.raises(PalateError, match=f"row 2: '{error}' is a formula error"):
        read(tmp_path / "log.xlsx")


def test_one_workbook_may_hold_both_tables(tmp_path):
    with Workbook(tmp_path / "kitchen.xlsx") as book:
        for rows in ([["user", "dish"], ["ann", "Pie"]], [["title", "kcal"], ["Pie", 300]]):
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    data = read(tmp_path / "kitchen.xlsx")
    assert data.recipes.select("recipe_id", "calories").rows() == [("pie", 300)]
    assert data.interactions.select("user_id", "recipe_id").rows() == [("ann", "pie")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", b"\xef\xbb\xbf\n", "is empty"),
        ("a.csv", "recipe_id,name\n", "has no rows"),
        ("a.csv", "user_id,recipe_id\n,1\n", "no value in the column 'user_id'"),
        ("a.csv", "who,recipe_id,rating\nann,1,5\n", "no column 'user_id'.* who, .*--column"),
        ("a.csv", "sku;what\n1;Pie\n", "no column 'recipe_id'.* sku, what"),
        ("a.csv", "recipe_id,name\n1,Pie\n2,Rice, fried\n", "row 3 has 3 cells"),
        ("a.csv", 'recipe_id,name\n1,Pie\n2,"Rice, fr', "row 3 is damaged"),
        ("a.csv", "user_id,recipe_id,rating\nann,12,1\nann,1", "middle of the row 'ann,1'"),
        ("a.csv", "recipe_id;calories\n1;1.234\n", "row 2: '1.234' may have a decimal mark"),
        ("a.csv", bytes(range(256)), "not text"),
        ("a.jsonl", '{"recipe_id": 1}\n{"recipe_id"', "line 2 is damaged"),
        ("a.jsonl", "[1, 2]\n", "line 1 is damaged"),
        ("a.parquet", b"PAR1 and then nothing", "damaged"),
        ("a.xlsx", b"PK\x03\x04 and then nothing", "damaged"),
        ("a.zip", b"PK", "damaged"),
        ("a.json", '{"@type": "Recipe", "na', "damaged"),
        ("a.json", '{"version": 2}', "no layout"),
        ("a.html", "<p>No recipe here", "no layout"),
        ("a.html", "", "no layout"),
        ("a.html", '<script type="application/ld+json">{"@type": "Rec', "damaged"),
        ("a.html", "<p>Crème brûlé".encode()[:-1], "damaged"),
        ("a.csv", "recipe_id,name\n1,Crème brûlé".encode()[:-1], "damaged"),
        ("a.pdf", "%PDF", "no layout"),
    ],
)
def test_a_broken_file_is_named(read_file, name, content, message):
    with pytest.raises(PalateError, match=f"{name}.*{message}"):
        read_file(content, name)


lines = st.text("ab01 ,;|^\"'\\[]é汤", min_size=1).map(str.strip).filter(bool)
amounts = st.none() | st.floats(0.001, 1e6)
tables = st.dictionaries(lines, st.tuples(st.lists(lines, min_size=1), amounts), min_size=1)


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(table=tables, spell=st.sampled_from([json.dumps, repr]), separator=st.sampled_from(",\t|"))
def test_every_format_returns_what_was_written(tmp_path_factory, table, spell, separator):
    folder = tmp_path_factory.mktemp("round-trip")
    rows = [(recipe_id, *cells) for recipe_id, cells in table.items()]
    schema = {"recipe_id": pl.String, "ingredients": pl.List(pl.String), "fat_g": pl.Float64}
    frame = pl.DataFrame(rows, schema=schema, orient="row")
    frame.write_parquet(folder / "a.parquet")
    frame.write_ndjson(folder / "a.jsonl")
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        spelled = [(recipe_id, spell(items), fat) for recipe_id, items, fat in rows]
        csv.writer(file, delimiter=separator).writerows([list(schema), *spelled])

    for path in folder.iterdir():
        assert read(path).recipes.select(list(schema)).rows() == rows


@pytest.mark.parametrize("recipe_id", ["ab+MKY/3k8Q-", "~{<:~}"])
def test_plain_text_is_not_taken_for_an_escaped_encoding(read_file, recipe_id):
    assert read_file(f"recipe_id,name\n{recipe_id},Pie\n").recipes["recipe_id"].item() == recipe_id


def test_a_title_may_be_wrapped(read_file):
    data = read_file('recipe_id,"Sodium\n(g)",name\n1,0.5,Pie\n,1,Tart\n')
    assert data.recipes.select("recipe_id", "sodium_mg", "name").rows() == [("1", 500, "Pie")]
    assert data.findings[0].examples == ("row 3",)
