"""Rebuild the table of USDA's figures for the foods that nutrition/foods.txt names.

    python scripts/usda_figures.py FOLDER

FOLDER holds two tables of the National Nutrient Database for Standard Reference: foods.csv, with
`ndb_no`, `description` and palate's nutrient columns per 100 g, and portions.csv, with `ndb_no`,
`amount`, `measure` and `grams`.
"""

import sys
from pathlib import Path

import polars as pl

from palate.food.amounts import MEASURES
from palate.food.nutrients import NUTRIENTS
from palate.food.nutrition.foods import entries

TABLE = Path(__file__).parent.parent / "src/palate/food/lexicons/nutrition/usda.csv"
PER_CUP = {
    unit: MEASURES["cup"].size / MEASURES[unit].size for unit in ("cup", "fl oz", "tbsp", "tsp")
}


def cups(portions: pl.DataFrame) -> pl.DataFrame:
    """Each food's grams in a cup, from the first of its largest measure of volume."""
    unit = (
        pl.col("measure").str.replace("tablespoon", "tbsp").str.extract(f"^({'|'.join(PER_CUP)})")
    )
    grams = pl.col("grams").cast(float) / pl.col("amount").cast(float)
    return (
        portions.with_columns(per_cup=unit.replace_strict(PER_CUP, default=None))
        .drop_nulls("per_cup")
        .sort("per_cup", maintain_order=True)
        .unique("ndb_no", keep="first")
        .select("ndb_no", cup_g=(grams * pl.col("per_cup")).round(1))
    )


def main(folder: Path) -> None:
    words = (word for *_, clauses in entries() for clause in clauses for word in clause)
    used = {word[1:] for word in words if word.startswith("#")}
    foods, portions = (
        pl.read_csv(folder / name, infer_schema=False) for name in ("foods.csv", "portions.csv")
    )
    table = foods.filter(pl.col("ndb_no").is_in(used)).join(cups(portions), "ndb_no", "left")
    columns = pl.col("ndb_no").alias("id"), "description", *NUTRIENTS, "cup_g"
    table.select(columns).sort("id").write_csv(TABLE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
