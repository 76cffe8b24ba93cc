"""Sharing one set of settings out among several models."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from palate.errors import unknown
from palate.evaluation.provenance import Provenance
from palate.models.configuration import TUNED, flattened, settings_for
from palate.models.registry import model_named


def _setting_names(model: str) -> set[str]:
    """A blend's are known both with their member's name and without."""
    names = flattened(asdict(model_named(model).presets["default"]))
    return {*names, *(name.rpartition(".")[2] for name in names)}


def shared_out(models: Sequence[str], layers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Each model's typed settings. A later layer overrides an earlier one.

    `epochs` goes to every model that has it, and `mkcln.epochs` to MKCLN, alone or in a blend.
    What was tuned goes only to the model that it was tuned for.
    """
    given: dict[str, dict[str, Any]] = {model: {} for model in models}
    for layer in layers:
        tuned = Provenance.of(layer)
        takers = [tuned.model] if tuned else models
        changes = flattened({key: value for key, value in layer.items() if key != TUNED})
        for key in sorted(changes, key=lambda key: "." in key):
            for model, name in _destinations(key.replace("-", "_"), changes[key], takers).items():
                given[model].pop(name, None)  # Within a blend, the last to be given wins.
                given[model][name] = changes[key]
    return {model: settings_for(model_named(model), given[model]) for model in models}


def _destinations(key: str, value: Any, models: Sequence[str]) -> dict[str, str]:
    """The models that take a setting, each with its own name for it."""
    names = {model: key.removeprefix(f"{model}.") for model in models}
    taken = {model: name for model, name in names.items() if _takes(model, name, value)}
    if taken:
        return taken
    if "preset" in names.values():
        raise unknown("preset", str(value), {p for m in models for p in model_named(m).presets})
    raise unknown("setting", key, {"preset"}.union(*map(_setting_names, models)))


def _takes(model: str, name: str, value: Any) -> bool:
    if name == "preset":
        return str(value) in model_named(model).presets
    return ("weights" if name.startswith("weights.") else name) in _setting_names(model)
