"""The aliases and word lists in `lexicons/`."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def lexicon(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "lexicons" / f"{name}.toml").read_text("utf-8"))


@cache
def units_of(column: str) -> dict[str, float]:
    """The units that a column may be written in, each with its size in the column's own."""
    units = lexicon("units")
    sizes = units.get(units["columns"].get(column), {})
    return {unit: float(size) for unit, size in sizes.items()}
