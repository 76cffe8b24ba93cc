"""From settings as users give them to a model's typed settings."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter, ValidationError

from palate.errors import PalateError, unknown
from palate.models.registry import Model
from palate.models.run import S


def settings_for(model: Model[S], given: Mapping[str, Any]) -> S:
    """A preset with changes. The key `preset` names it; values may be text, as from a flag."""
    changes = dict(given)
    preset = str(changes.pop("preset", "default"))
    if preset not in model.presets:
        raise unknown("preset", preset, model.presets)
    settings: Any = model.presets[preset]
    values = asdict(settings)
    for key, value in changes.items():
        if key not in values:
            raise unknown("setting", key, ["preset", *values])
        values[key] = None if value == "auto" else value
    try:
        return TypeAdapter(type(model.presets[preset])).validate_python(values)
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0])
        raise PalateError(f"Setting {key}={changes[key]!r}: {problem['msg']}.") from None
