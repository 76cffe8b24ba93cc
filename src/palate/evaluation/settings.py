"""Each model's settings for a comparison, and which rows tuning them has seen."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import polars as pl
from pydantic import TypeAdapter, ValidationError

from palate.data.dataset import Dataset
from palate.errors import PalateError, unknown
from palate.evaluation.holdout import Holdout
from palate.evaluation.protocols import split
from palate.models.configuration import TUNED, flattened, settings_for
from palate.models.registry import model_named


@dataclass(frozen=True)
class Provenance:
    """The `[tuned]` table of a settings file."""

    model: str
    protocol: str
    seed: int
    rows: str
    """The fingerprint of the rows that tuning saw."""

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self | None:
        if TUNED not in settings:
            return None
        try:
            tuned = TypeAdapter(cls).validate_python(settings[TUNED])
        except ValidationError:
            raise PalateError(f"The [{TUNED}] table is damaged. Run `palate tune` again.") from None
        return replace(tuned, model=tuned.model.lower())


def fingerprint(*parts: pl.DataFrame | str) -> str:
    """A short name for these tables and texts, the same on any machine."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update((part if isinstance(part, str) else part.write_ndjson()).encode() + b"\0")
    return digest.hexdigest()[:16]


def rows_seen(holdout: Holdout) -> str:
    return fingerprint(holdout.train.interactions["user_id", "recipe_id"].sort("*"))


def unseen_holdout(
    data: Dataset, protocol: str | None, seed: int, layers: Sequence[Mapping[str, Any]]
) -> Holdout:
    """The holdout asked for or, if any of the settings were tuned, the one that tuning left."""
    tunings = [tuned for layer in layers if (tuned := Provenance.of(layer))]
    if not tunings:
        return split(data, protocol, seed)
    holdout = split(data, protocol or tunings[0].protocol, tunings[0].seed)
    for tuned in tunings:
        if tuned.rows != rows_seen(holdout):
            raise PalateError(
                f"{tuned.model} was tuned under the {tuned.protocol} protocol with seed "
                f"{tuned.seed}, on other rows than this split trains on, so it may have seen the "
                "test rows. Use the same data, protocol and seed, or tune again. If it was tuned "
                f"on unrelated data, delete the file's [{TUNED}] table."
            )
    return holdout


def _setting_names(model: str) -> set[str]:
    """A blend's are known both with their member's name and without."""
    names = flattened(asdict(model_named(model).presets["default"]))
    return {*names, *(name.rpartition(".")[2] for name in names)}


def settings_by_model(models: Sequence[str], layers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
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
