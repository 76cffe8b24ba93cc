"""A paper's experiments and published figures, as its data file gives them."""

import tomllib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

from pydantic import TypeAdapter

from palate.errors import unknown

PAPERS = ("mkcln", "cghf")


@dataclass(frozen=True)
class Variant:
    """A row of a table."""

    label: str
    model: str | None = None
    """None for a model that has only published figures."""
    settings: dict[str, Any] = field(default_factory=dict)
    published: tuple[float, ...] = ()
    """In the order of the paper's `published`, with NaN where it gives none."""


@dataclass(frozen=True)
class Experiment:
    name: str
    """Fit for a file."""
    title: str
    note: str
    rows: tuple[Variant, ...]
    reference: str
    """The label of the row that the others are tested against."""
    swept: str | None = None
    """The setting that the rows vary, if the paper draws that as a figure."""


@dataclass(frozen=True)
class Paper:
    name: str
    """Of its model and of its protocol."""
    title: str
    caution: str
    """Why the published figures are no pass marks."""
    figures: tuple[str, ...]
    """Ours, for each table."""
    published: tuple[str, ...]
    by_length: str
    by_popularity: str
    """The paper's numbers for those two figures."""
    experiments: tuple[Experiment, ...]
    """The first compares models, and the others vary the paper's own."""


def paper_named(name: str) -> Paper:
    if name.lower() not in PAPERS:
        raise unknown("paper", name, PAPERS)
    text = (files(__package__) / f"{name.lower()}.toml").read_text("utf-8")
    return TypeAdapter(Paper).validate_python(tomllib.loads(text))
