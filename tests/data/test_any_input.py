"""Whatever a cell or a file holds, reading ends in the right answer or a clear error."""

import io
import json
import zipfile
from contextlib import suppress
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlsxwriter import Workbook

from palate.data.ids import slug
from palate.data.reading import read
from palate.data.schema import INTERACTIONS, RECIPES
from palate.data.tables.numbers import minutes_in, servings_in
from palate.errors import PalateError

PIECES = [
    *("1", "0", "12", "9" * 5000, "1e999", "½", "٣", "nan", "g", "kj", "h", "PT", "★", "out of"),
    *("2024-01-31", "31/12/", "23:59:60", "+99:99", "\\ud800", "\\N{", "c(", "Ã"),
    *"-., /:\"'\\[]|\n\x00",
]
jumbles = st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join)
cells = st.lists(jumbles, min_size=1, max_size=6)


def table(**columns):
    return pl.DataFrame(columns).with_row_index("recipe_id")


@settings(max_examples=40)
@given(st.sampled_from(["calories", "minutes", "servings", "ingredients", "name"]), cells)
def test_jumbled_recipe_cells(column, written):
    with suppress(PalateError):
        recipes = read(recipes=table(**{column: written})).recipes
        assert (recipes.schema, len(recipes)) == (RECIPES, len(written))
        amounts = recipes.select("calories", "minutes", "servings").unpivot()["value"]
        assert (amounts.is_finite() & (amounts >= 0)).all()


@settings(max_examples=40)
@given(st.sampled_from(["rating", "date"]), cells)
def test_jumbled_interaction_cells(column, written):
    with suppress(PalateError):
        log = read(interactions=table(user_id="ann", **{column: written})).interactions
        assert (log.schema, len(log)) == (INTERACTIONS, len(written))
        assert log["rating"].is_between(1, 5).all()


@given(
    st.integers(1, 30),
    st.integers(10, 59),
    st.sampled_from(["{}:{}", "PT{}H{}M", "{}h{}", "{} hrs {} mins", "About {} hours and {} min."]),
)
def test_a_duration_in_any_spelling(hours, minutes, spelling):
    assert minutes_in(spelling.format(hours, minutes)) == 60 * hours + minutes


@settings(max_examples=15)
@given(st.lists(st.integers(0, 10**8), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_with_any_marks(cents, marks):
    written = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    fat = read(recipes=table(fat_g=written)).recipes["fat_g"]
    assert fat.to_list() == [cent / 100 for cent in cents]


@settings(max_examples=8)
@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1))),
    st.sampled_from(["%Y-%m-%d %H:%M", "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d %b %Y, %H:%M"]),
)
def test_times_in_any_spelling(times, spelling):
    times = [time.replace(second=0, microsecond=0) for time in [*times, datetime(2024, 1, 31)]]
    log = table(user_id="ann", date=[time.strftime(spelling) for time in times])
    assert read(interactions=log).interactions["date"].to_list() == times


@pytest.mark.parametrize("piece", ["1", " ", ", ", "\u0301\u0316"])
def test_a_huge_cell_is_not_read_to_its_end(piece):
    huge = f"x{piece * 200_000}x"
    assert minutes_in(huge) is None
    assert servings_in(f"Serves 4 {huge}") == 4
    assert slug(f"Pie {huge}").startswith("pie-x")


@pytest.mark.parametrize("ending", [".json", ".jsonl"])
def test_objects_with_ever_new_keys_are_refused(folder, ending):
    rows = [json.dumps({f"cook {number}": 5}) for number in range(1001)]
    content = f"[{','.join(rows)}]" if ending == ".json" else "\n".join(rows)
    with pytest.raises(PalateError, match="1,001 different keys"):
        read(folder({f"log{ending}": content}))


def test_a_stray_cell_does_not_fill_the_memory(tmp_path):
    with Workbook(tmp_path / "recipes.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["recipe_id", "pie"])
        sheet.write("XFD10000", "stray")
    with pytest.raises(PalateError, match="spans over 100,000,000 cells"):
        read(tmp_path)


@pytest.mark.parametrize(
    "method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA], ids=str
)
@pytest.mark.parametrize(
    ("name", "member"), [("a.zip", "recipes.csv"), ("a.xlsx", "[Content_Types].xml")]
)
def test_a_member_that_cannot_be_unpacked(folder, name, member, method):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        archive.writestr(member, "\n".join(map(str, range(500))))
    content = bytearray(packed.getvalue())
    content[55:90] = b"\xff" * 35
    with pytest.raises(PalateError, match=f"{name}.* is damaged"):
        read(folder({name: bytes(content)}) / name)


def test_what_is_no_character_is_dropped_from_a_document(folder):
    recipe = {
        "@type": "Recipe",
        "name": "Pie",
        "image": "https://example.org/\ud800pie.jpg",
        "nutrition": {"calories": f"300&#{'9' * 5000};"},
    }
    recipes = read(folder({"a.json": recipe})).recipes
    assert recipes.select("image_url", "calories").rows() == [("https://example.org/pie.jpg", 300)]


def test_a_scale_of_thousands_of_digits_is_refused():
    with pytest.raises(PalateError, match="is not from 1 to 5"):
        read(interactions=table(user_id="ann", rating=[f"5/{'9' * 5000}"]))
