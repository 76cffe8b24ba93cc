"""Ta-da, a Chinese set. Its other headers are aliases in `lexicons/columns.toml`."""

import polars as pl

from palate.data.layouts.published import PublishedSet
from palate.data.tables import cells, lists
from palate.data.tables.sheet import Sheet


def _recipes(sheet: Sheet) -> None:
    main, minor = (lists.parsed(sheet, sheet.pop(title)) for title in ("主料", "辅料"))
    sheet.add(
        ingredients=lists.merged(main, minor),
        # The difficulty, unless it is "unknown"; and "one day" in digits.
        tags=cells.text(sheet, sheet.pop("难度")).replace("未知", None),
        minutes=cells.text(sheet, sheet.pop("时间")).replace("一天", "1天"),
        per_serving=pl.lit(False),
    )


TADA = PublishedSet(
    name="Ta-da",
    files=[{"demo-recipe": "recipes", "demo_interactions": "interactions"}],
    titles={"recipes": ["名字", "主料", "辅料"], "interactions": ["menus_id", "user_id", "评分"]},
    adapters={"recipes": _recipes},
)
