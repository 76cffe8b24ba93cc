"""The nutrients that palate knows, per serving."""

NUTRIENTS = (
    "calories",
    "protein_g",
    "carbohydrate_g",
    "sugar_g",
    "fat_g",
    "saturated_fat_g",
    "fiber_g",
    "sodium_mg",
)
