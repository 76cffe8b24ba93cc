"""Which rows tuning saw, so that they are never tested on."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl
from pydantic import TypeAdapter, ValidationError

from palate.data.dataset import Dataset
from palate.errors import PalateError
from palate.evaluation.holdout import Holdout
from palate.evaluation.protocols import split
from palate.models.configuration import TUNED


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
