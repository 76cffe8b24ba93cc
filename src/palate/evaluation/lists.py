"""A table of ranked lists, made elsewhere on the output of `palate split`."""

import os
from pathlib import Path

import numpy as np
import polars as pl

from palate.data.places import places
from palate.data.tables import cells
from palate.data.tables.columns import Vocabulary
from palate.data.tables.files import open_file
from palate.data.tables.frames import open_frame
from palate.data.tables.numbers import numbers
from palate.data.tables.sheet import Sheet
from palate.data.tables.sources import File
from palate.errors import PalateError
from palate.evaluation.entrants import Trained
from palate.evaluation.holdout import Holdout
from palate.scoring.arrays import Floats, Ints, Rows

SAME_SPLIT = "Make the lists on the output of `palate split`, with the same protocol and seed."


def read_lists(source: object, holdout: Holdout) -> Trained:
    """A file or frame of `user_id`, `recipe_id`, and `rank` or else `score`."""
    if holdout.protocol.negatives:
        raise PalateError("Sampled negatives need scores, not lists. Choose another protocol.")
    sheet = _open(source)
    _read_cells(sheet)
    users, recipes = _numbered(sheet, holdout)
    entries = Rows.from_pairs(users, np.arange(len(users)), len(holdout.known.user_ids))
    lengths = entries.sizes[holdout.targets.users]
    if not lengths.all():
        missing = holdout.known.user_ids.gather(holdout.targets.users[lengths == 0])
        raise PalateError(
            f"{sheet.source} has no list for {len(missing):,} of the tested users, such as "
            f"{missing[0]!r}. They are all in the split's users.parquet."
        )
    merits = sheet.cells["merit"].to_numpy()

    def scores(wanted: Ints) -> Floats:
        listed = entries.take(wanted)
        block = np.full((len(wanted), len(holdout.known.recipes)), -np.inf)
        block[listed.owners, recipes[listed.items]] = merits[listed.items]
        return block

    return Trained(scores, depth=int(lengths.max()))


def _open(source: object) -> Sheet:
    if not isinstance(source, str | os.PathLike):
        return open_frame("lists", source)
    path = Path(source)
    try:
        sheets = open_file(File(path, path.read_bytes), Vocabulary())
    except OSError as error:
        raise PalateError(f"Cannot open {path}: {error.strerror}.") from error
    if len(sheets) != 1:
        raise PalateError(f"{path} has {len(sheets)} tables. Give a file with the lists alone.")
    return sheets[0]


def _read_cells(sheet: Sheet) -> None:
    """Leave the two ids as text, and a `merit` that is higher for a better place."""
    order = next((title for title in ("rank", "score") if sheet.has(title)), None)
    if order is None:
        raise PalateError(f"{sheet.source} needs a column 'rank' or 'score' to order its lists by.")
    written = sheet.pop(order)
    sheet.select("interactions", Vocabulary())
    if missing := [name for name in ("user_id", "recipe_id") if name not in sheet.cells]:
        raise PalateError(f"{sheet.source} needs a column {missing[0]!r}.")
    sheet.cells = sheet.cells.select("user_id", "recipe_id", written)
    for name in ("user_id", "recipe_id"):
        ids = cells.text(sheet, sheet.cells[name])
        sheet.refuse(ids.is_null(), ids, "is empty. Fill it in or remove the row.")
    cells.keep_identified(sheet, "user_id", "recipe_id")
    values = numbers(sheet, [written])[written.name]
    sheet.refuse(~values.is_finite().fill_null(False), written, "is no number.")
    sheet.cells = sheet.cells.with_columns(merit=-values if order == "rank" else values)


def _numbered(sheet: Sheet, holdout: Holdout) -> tuple[Ints, Ints]:
    """Each row's user and recipe. A list that a model could not have made is refused."""
    known, user_ids, recipe_ids = holdout.known, sheet.cells["user_id"], sheet.cells["recipe_id"]
    users = places(user_ids, known.user_ids)
    recipes = places(recipe_ids, known.recipes["recipe_id"])
    sheet.refuse(pl.Series(users < 0), user_ids, f"is no user of this split. {SAME_SPLIT}")
    candidate = (recipes >= 0) & holdout.targets.eligible[recipes]
    sheet.refuse(pl.Series(~candidate), recipe_ids, f"is no candidate recipe. {SAME_SPLIT}")
    pairs = pl.Series((users.astype(np.int64) << 32) + recipes)
    sheet.refuse(~pairs.is_first_distinct(), recipe_ids, "is in that user's list twice.")
    # Lists from another split were trained on this one's held-out rows, and this is how it shows.
    rated = np.isin(pairs, (known.user_rows.astype(np.int64) << 32) + known.recipe_rows)
    sheet.refuse(pl.Series(rated), recipe_ids, f"is in that user's history. {SAME_SPLIT}")
    return users, recipes
