"""Flags that several commands share."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

import palate
from palate.cli.output import Format
from palate.cli.terminal import tell
from palate.errors import PalateError

if TYPE_CHECKING:
    from palate.data.dataset import Dataset
    from palate.ranking.recommender import Recommender

Several = Annotated[list[str], Parameter(consume_multiple=1, show_default=False)]
Database = Annotated[str | None, Parameter(env_var="PALATE_DATABASE")]


def pairs(flag: str, texts: Sequence[str]) -> dict[str, str]:
    """KEY=VALUE texts as a dict."""
    found: dict[str, str] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals):
            raise PalateError(f"{flag} takes KEY=VALUE, not {text!r}.")
        if found.setdefault(key, value) != value:
            raise PalateError(f"{flag} gives {key} two values. Keep one.")
    return found


@Parameter(name="*", group=Group("Reading", sort_key=3))
@dataclass(frozen=True, kw_only=True)
class ReadingFlags:
    """
    Attributes:
        column: OURS=THEIRS, for a column with another name, such as user_id=eater.
        event: NAME=like, NAME=dislike or NAME=ignore, for each value of the event column.
        rating_scale: A range such as 1-10, or thumbs. Five stars need none.
    """

    column: Several = field(default_factory=list)
    event: Several = field(default_factory=list)
    rating_scale: str | None = None

    def read(self, path: Path, *, quietly: bool = False) -> "Dataset":
        data = palate.read(
            path,
            columns=pairs("--column", self.column),
            events=pairs("--event", self.event),
            rating_scale=self.rating_scale,
        )
        for finding in () if quietly else data.findings:
            tell(str(finding))
        return data


@Parameter(name="*", group=Group("Database", sort_key=4))
@dataclass(frozen=True, kw_only=True)
class DatabaseFlags:
    """
    Attributes:
        database: The service's URL or file. By default, the one that the model is used with.
        no_database: Ignore it, and with it saved allergies, feedback and deletions.
    """

    database: Database = None
    no_database: bool = False

    def load(self, folder: Path) -> "Recommender":
        return palate.load(folder, False if self.no_database else self.database)


@Parameter(name="*", group=Group("Choosing recipes", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class ListFlags:
    """
    Attributes:
        health: From 0, taste alone, to 1. The default, 0.5, leans healthy.
        variety: From 0, the default, to 1. Spreads a list over different dishes.
        avoid: An allergen (milk, tree_nut), a food group (meat, alcohol) or any ingredient.
        diet: vegan, vegetarian, pescatarian, gluten-free or dairy-free.
        with_: An ingredient that every recipe must have.
        tag: A tag or cuisine that every recipe must have.
        course: Such as breakfast, main, side, soup or dessert.
        max_minutes: The longest that a recipe may take.
        max: NUTRIENT=N, the most in a serving, such as sodium_mg=600.
        min: NUTRIENT=N, the least in a serving.
        exclude: A recipe to leave out.
        repeats: Allow recipes that the user has liked already.
        profile: A TOML file of these options, so that an allergy is typed once.
        among: Only the recipes whose ids are in this table.
        add_recipes: Recipes that the model has never seen, to be ranked from their content.
    """

    health: float | None = None
    variety: float | None = None
    avoid: Several = field(default_factory=list)
    diet: Several = field(default_factory=list)
    with_: Several = field(default_factory=list)
    tag: Several = field(default_factory=list)
    course: str | None = None
    max_minutes: float | None = None
    max: Several = field(default_factory=list)
    min: Several = field(default_factory=list)
    exclude: Several = field(default_factory=list)
    repeats: bool = False
    profile: Path | None = None
    among: Path | None = None
    add_recipes: Path | None = None
    stored: DatabaseFlags = DatabaseFlags()
    reading: ReadingFlags = ReadingFlags()

    def load(self, folder: Path) -> "Recommender":
        model = self.stored.load(folder)
        if self.add_recipes is None:
            return model
        added = self.reading.read(self.add_recipes)
        if not any(column.count() for column in added.recipes.drop("recipe_id")):
            raise PalateError(
                f"--add-recipes {self.add_recipes} has only ids. Give names or ingredients too."
            )
        return model.with_recipes(added)

    def options(self) -> dict[str, Any]:
        """As keyword arguments of the Python API. None is "not given"."""
        options = asdict(self)
        del options["add_recipes"], options["stored"], options["reading"]
        return options | {
            "max": pairs("--max", self.max),
            "min": pairs("--min", self.min),
            "repeats": self.repeats or None,
            "among": self.among and _recipe_ids(self.among, pairs("--column", self.reading.column)),
        }


def _recipe_ids(path: Path, columns: dict[str, str]) -> list[str]:
    """Whatever else the table holds, it is not read as a log."""
    unread = dict.fromkeys(("user_id", "rating", "date", "event", "split"), "")
    return palate.read(path, columns=columns | unread).recipes["recipe_id"].to_list()


@Parameter(name="*", group=Group("Output", sort_key=2))
@dataclass(frozen=True, kw_only=True)
class OutputFlags:
    """
    Attributes:
        format: How to print the result. The default is table.
        out: Write a .csv, .json or .parquet file instead.
    """

    format: Format | None = None
    out: Path | None = None

    @property
    def for_a_person(self) -> bool:
        return self.out is None and self.format in (None, "table")


@Parameter(name="*", group=Group("Training", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class TrainingFlags:
    """
    Attributes:
        set: KEY=VALUE, such as epochs=20 or preset=paper. Overrides --config.
        config: A TOML file of settings.
        seed: The same seed gives the same result on the same machine.
        device: auto, cpu, cuda or cuda:N.
    """

    set: Several = field(default_factory=list)
    config: Path | None = None
    seed: int = 0
    device: str = "auto"

    def settings(self) -> dict[str, Any]:
        from palate.ranking.query import read_toml

        saved = read_toml(self.config) if self.config else {}
        given = {key.replace("-", "_"): value for key, value in pairs("--set", self.set).items()}
        # Settings apply in order, so the given ones must come last.
        return {key: value for key, value in saved.items() if key not in given} | given
