"""The glossary table."""

from itertools import chain

import polars as pl

from palate.data.tables import cells
from palate.data.tables.columns import GLOSSARY, ColumnAliases
from palate.data.tables.sheet import Sheet
from palate.food.glossary import Glossary, is_understood, key_of


def read_glossary(sheet: Sheet) -> Glossary:
    """A row whose meaning is still empty is skipped."""
    sheet.select(GLOSSARY, ColumnAliases())
    sheet.require("text", "means", can_map=False)
    sheet.cells = pl.DataFrame([cells.prose(sheet, column) for column in sheet.cells])
    sheet.skip(sheet.cells["means"].is_null(), sheet.cells["text"], "no meaning is given yet")
    texts, meanings = sheet.cells["text"].fill_null(""), sheet.cells["means"]
    keys = pl.Series([" ".join(chain(*key_of(text))) for text in texts], dtype=pl.String)
    sheet.refuse(keys == "", texts, "has no word. Give the word or the line that is meant.")
    sheet.refuse(
        pl.Series([not is_understood(each) for each in meanings], dtype=pl.Boolean),
        meanings,
        "cannot be read either. Name its ingredients in plain English, or write nothing for a "
        "harmless word, or equipment.",
    )
    rows = pl.DataFrame({"key": keys, "means": meanings.str.to_lowercase()})
    differs = rows.select(pl.col("means").n_unique().over("key") > 1).to_series()
    sheet.refuse(differs, texts, "has two meanings. Give both in one cell, or remove one.")
    return Glossary(dict(zip(texts, meanings, strict=True)))
