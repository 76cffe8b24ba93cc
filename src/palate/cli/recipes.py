"""`show` and `export`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Literal

from palate.cli.flags import DatabaseFlags
from palate.cli.terminal import print_table, say, tell
from palate.food.health import CRITERIA, Verdict
from palate.trained.catalogue import Details

HEALTH_CAVEAT = (
    "These are goals for a whole diet, recipes give total and not free sugars, and this is "
    "not medical advice."
)


def show(
    model: Path,
    recipe: str,
    /,
    *,
    user: str | None = None,
    format: Literal["table", "json"] = "table",
    stored: DatabaseFlags = DatabaseFlags(),
) -> None:
    """Show a recipe, its seven health criteria and the line behind each allergen.

    Example: `palate show model "Beef Lasagne"`

    Args:
        model: A model folder.
        recipe: An id or, where it is unambiguous, a name.
        user: Whose saved restrictions to warn of.
        format: How to print it.
    """
    details = stored.load(model).details(recipe, user)
    if format == "json":
        print(json.dumps(asdict(details), indent=2))
        return
    _print_recipe(details)
    _print_health(details)
    _print_allergens(details)


def export(model: Path, /, *, out: Path, stored: DatabaseFlags = DatabaseFlags()) -> None:
    """Write the vectors as Parquet, for pgvector, Faiss and the like.

    Example: `palate export model --out vectors`

    Args:
        model: A model folder.
        out: The folder for users.parquet and recipes.parquet.
    """
    stored.load(model).export(out)
    tell(f"Wrote users.parquet and recipes.parquet to {out}. The score is their inner product.")


def _print_recipe(recipe: Details) -> None:
    minutes = recipe.minutes and f"{recipe.minutes:g} minutes"
    servings = recipe.servings and f"serves {recipe.servings:g}"
    facts = [fact for fact in (recipe.cuisine, recipe.course, minutes, servings) if fact]
    say(f"{recipe.name or 'Recipe'} ({recipe.recipe_id})")
    say(", ".join(facts) + "\n")
    for each in recipe.conflicts:
        say(f"{'Breaks' if each.certain else 'May break'} {each.restriction!r}: {each.source}\n")
    for line in recipe.ingredients:
        say(f"  {line}")
    steps = [f"  - {step}" for step in (recipe.instructions or "").splitlines() if step.strip()]
    say("", *steps, *([""] if steps else []))


def print_goals(verdicts: Sequence[Verdict]) -> None:
    rows = [
        (
            v.criterion,
            f"{v.status}, estimated" if v.estimated else v.status,
            v.value if v.value is None else f"{v.value:.3g}",
            v.goal,
        )
        for v in verdicts
    ]
    print_table(["WHO goal", "Status", "Value", "Range"], rows, right=["Value"])


def _print_health(recipe: Details) -> None:
    print_goals(recipe.criteria)
    if recipe.red_lights:
        say(f"\nHigh in {', '.join(recipe.red_lights)} for one serving.")
    if recipe.energy_estimated:
        say("\nEnergy is estimated from protein, carbohydrate and fat.")
    _print_sources(recipe)
    say(f"\n{HEALTH_CAVEAT}\n")


def _print_sources(recipe: Details) -> None:
    """Of the nutrients that are not known to be within their goals."""
    rows = [
        (None if at else criterion.name, f"{source.share:.0%}", source.line)
        for criterion, verdict in zip(CRITERIA, recipe.criteria, strict=True)
        if verdict.status != "met"
        for at, source in enumerate(recipe.sources.get(criterion.nutrient, []))
    ]
    if rows:
        say("")
        print_table(["Most of the", "Estimated", "Comes from"], rows, right=["Estimated"])


def _print_allergens(recipe: Details) -> None:
    rows = [(f.tag, "contains" if f.certain else "may contain", f.source) for f in recipe.allergens]
    if rows:
        print_table(["Allergen or group", "Finding", "Because of"], rows)
    if recipe.unreadable:
        say(f"\nWithheld under any avoided food or diet: {recipe.unreadable}")
    elif not rows:
        say("No allergen was found in the recipe's words. Check the labels of what you buy.")
