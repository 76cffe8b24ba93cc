"""Flags that several commands share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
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
Files = Annotated[list[Path] | None, Parameter(consume_multiple=1)]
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
        event: NAME=like, dislike, unlike, seen, ignore or a weight such as 0.2, for each event.
        rating_scale: A range such as 1-10, or thumbs. Five stars need none.
        glossary: A table of what unread words mean. By default, glossary.csv beside the data.
        estimate: Estimate missing nutrients from the ingredient lines.
    """

    column: Several = field(default_factory=list)
    event: Several = field(default_factory=list)
    rating_scale: str | None = None
    glossary: Path | None = None
    estimate: Annotated[bool, Parameter(negative="--no-estimate")] = True

    def read(self, path: Path, *, quietly: bool = False) -> "Dataset":
        data = palate.read(
            path,
            columns=pairs("--column", self.column),
            events=pairs("--event", self.event),
            rating_scale=self.rating_scale,
            glossary=self.glossary,
            estimate=self.estimate,
        )
        for finding in () if quietly else data.findings:
            tell(str(finding))
        if not quietly and (count := data.recipes["estimated_nutrients"].count()):
            tell(f"Recipes with nutrients estimated from their ingredients: {count:,}.")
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
