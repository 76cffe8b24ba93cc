"""Everything known about one recipe."""

from dataclasses import dataclass

from palate.food.allergens import TagFinding
from palate.food.health import RED_LIGHTS, Verdict
from palate.food.nutrients import NUTRIENTS
from palate.ranking.catalogue import Catalogue

_COPIED = (
    *("recipe_id", "name", "course", "cuisine", "minutes", "servings", "url", "image_url"),
    *("instructions", "likes", "unreadable"),
)


@dataclass(frozen=True)
class Details:
    recipe_id: str
    name: str | None
    course: str | None
    cuisine: str | None
    minutes: float | None
    servings: float | None
    url: str | None
    image_url: str | None
    ingredients: list[str]
    instructions: str | None
    likes: int
    nutrients: dict[str, float | None]
    per_serving: bool
    """False if the nutrients are for a whole dish, or for no stated amount of it."""
    energy_estimated: bool
    """True if the criteria use energy worked out from protein, carbohydrate and fat."""
    criteria: tuple[Verdict, ...]
    red_lights: list[str]
    allergens: list[TagFinding]
    unreadable: str | None
    """Why the recipe is withheld under an allergen or a diet, if it is."""


def details_of(catalogue: Catalogue, recipe: int) -> Details:
    row, health = catalogue.recipes.row(recipe, named=True), catalogue.health
    return Details(
        **{name: row[name] for name in _COPIED},
        ingredients=row["ingredients"] or [],
        nutrients={name: row[name] for name in NUTRIENTS},
        per_serving=row["per_serving"] is not False,
        energy_estimated=bool(health.energy_estimated[recipe]),
        criteria=health.verdicts(recipe),
        red_lights=[name for name, red in zip(RED_LIGHTS, health.red[recipe], strict=True) if red],
        allergens=[TagFinding(**finding) for finding in row["allergens"]],
    )
