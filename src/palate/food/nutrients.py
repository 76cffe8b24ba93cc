"""The nutrients that palate knows, and their densities relative to a recipe's energy."""

from collections.abc import Collection

import numpy as np

from palate.scoring.arrays import Floats, Ints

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
"""Per serving. An array of amounts has one column for each, in this order, and NaN for unknown."""

NAMES = dict(
    zip(
        NUTRIENTS,
        ("energy", "protein", "carbohydrate", "sugars", "fat", "saturated fat", "fibre", "sodium"),
        strict=True,
    )
)

KCAL_PER_MJ = 239
KCAL_PER_GRAM = {
    "protein_g": 4,
    "carbohydrate_g": 4,
    "sugar_g": 4,
    "fat_g": 9,
    "saturated_fat_g": 9,
}
MACRONUTRIENTS = ("protein_g", "carbohydrate_g", "fat_g")

LEVELS = ("very low", "low", "middling", "high", "very high")
_LEVEL_CUTS = {  # In the units of `densities`; roughly the quintiles of a recipe site.
    "calories": (150, 250, 350, 500),
    "protein_g": (5, 10, 17, 25),
    "carbohydrate_g": (18, 32, 45, 58),
    "sugar_g": (2.5, 6, 15, 33),
    "fat_g": (30, 42, 50, 60),
    "saturated_fat_g": (8, 14, 20, 26),
    "fiber_g": (0.6, 1.2, 2, 3),
    "sodium_mg": (0.13, 0.24, 0.4, 0.6),
}
_PER_KCAL = {name: 100 * kcal for name, kcal in KCAL_PER_GRAM.items()} | {
    "fiber_g": KCAL_PER_MJ,
    "sodium_mg": KCAL_PER_MJ / 1000,
}


def estimates_in_words(estimated: Collection[str]) -> str:
    """Such as "fibre estimated", or just "estimated" if most nutrients are. Empty for none."""
    names = " and ".join(NAMES[each] for each in estimated) if len(estimated) <= 2 else ""
    return f"{names} estimated".strip() if estimated else ""


def densities(amounts: Floats) -> Floats:
    """Energy in kcal, then each nutrient as percent of energy or, for fibre and sodium, g/MJ.

    Missing energy is estimated from the macronutrients. Negative amounts count as unknown.
    """
    amounts = np.where(np.isfinite(amounts) & (amounts >= 0), amounts, np.nan)
    columns = dict(zip(NUTRIENTS, amounts.T, strict=True))
    estimate = sum(KCAL_PER_GRAM[name] * columns[name] for name in MACRONUTRIENTS)
    energy = np.where(columns["calories"] > 0, columns["calories"], estimate)
    energy[energy == 0] = np.nan
    shares = [_PER_KCAL[name] * columns[name] / energy for name in NUTRIENTS[1:]]
    # Rounding keeps a value that is exactly on a limit from landing just beside it.
    return np.column_stack([energy, *shares]).round(9)


def levels(amounts: Floats) -> Ints:
    """Each nutrient's index in `LEVELS`, or -1 where it is unknown."""
    values = densities(amounts)
    places = [np.digitize(values[:, at], _LEVEL_CUTS[name]) for at, name in enumerate(NUTRIENTS)]
    return np.where(np.isnan(values), -1, np.column_stack(places))
