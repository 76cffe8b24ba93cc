"""The settings that tuning may change, and their ranges."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import asdict
from importlib.resources import files
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from palate.errors import PalateError
from palate.models.configuration import flattened

Space = Mapping[str, Mapping[str, Any]]
"""For each setting, its entry in spaces.toml."""


def space_of(model: str, settings: Any, fixed: Collection[str]) -> Space:
    """A blend's members are searched as they would be alone."""
    ranges = tomllib.loads((files(__package__) / "spaces.toml").read_text("utf-8"))
    values = flattened(asdict(settings))
    space = {}
    for key in values:
        member, dot, name = key.rpartition(".")
        entry = (ranges["any"] | ranges.get(member or model, {})).get(name)
        if not entry or key in fixed or name in fixed:
            continue
        if "loss" not in entry or values.get(f"{member}{dot}loss") in (None, entry["loss"]):
            space[key] = entry
    if not space:
        raise PalateError(f"{model} has no settings left to tune.")
    return space


def distributions_of(space: Space, untuned: Mapping[str, Any]) -> dict[str, BaseDistribution]:
    ranges: dict[str, BaseDistribution] = {}
    for key, entry in space.items():
        match entry:
            case {"choices": choices}:
                ranges[key] = CategoricalDistribution(choices)
            case {"range": [low, high]}:
                ranges[key] = FloatDistribution(low, high, log=low > 0)
            case {"factor": factor} if middle := untuned[key]:
                ranges[key] = FloatDistribution(middle / factor, middle * factor, log=True)
    return ranges
