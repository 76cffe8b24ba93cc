"""From settings as users give them to a model's typed settings."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter, ValidationError

from palate.errors import PalateError, unknown
from palate.models.registry import Model
from palate.models.run import S

TUNED = "tuned"
"""The table in which a file from `palate tune` says how it was made. It holds no settings."""


def settings_for(model: Model[S], given: Mapping[str, Any]) -> S:
    """A preset with changes. The key `preset` names it; values may be text, as from a flag.

    A blend's member is reached as `mkcln.epochs`. A bare `epochs` goes to every member with one.
    """
    changes = flattened({key: value for key, value in given.items() if key != TUNED})
    preset = str(changes.pop("preset", "default"))
    if preset not in model.presets:
        raise unknown("preset", preset, model.presets)
    settings: Any = model.presets[preset]
    values = asdict(settings)
    known = flattened(values)
    for key, value in changes.items():
        targets = [name for name in known if key in (name, name.rpartition(".")[2])]
        if key.startswith("weights.") and "weights" in known:
            targets = [key]
        if not targets:
            raise unknown(
                "setting", key, {"preset", *known, *(k.rpartition(".")[2] for k in known)}
            )
        for target in targets:
            member, _, name = target.rpartition(".")
            if member:
                values[member] = values[member] or {}
            (values[member] if member else values)[name] = None if value == "auto" else value
    try:
        return TypeAdapter(type(model.presets[preset])).validate_python(values)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        raise PalateError(f"Setting {key}={problem['input']!r}: {problem['msg']}.") from None


def flattened(settings: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{name}": inner for name, inner in value.items()}
        else:
            flat.pop(key, None)  # The last to be given is applied last.
            flat[key] = value
    return flat
