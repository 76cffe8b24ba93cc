"""The errors that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 60


class PalateError(Exception):
    """A mistake in the input. The message names the cause and what to do."""


def unknown(kind: str, given: str, known: Iterable[str]) -> PalateError:
    """An error for a name that is not among `known`, with the nearest one if any is near."""
    names = sorted(known)
    nearest = get_close_matches(given.lower(), names, n=1)
    if nearest:
        advice = f"Did you mean {nearest[0]!r}?"
    elif len(names) <= _MOST_LISTED:
        advice = f"Choose from: {', '.join(names)}."
    else:
        advice = "Check its spelling."
    return PalateError(f"Unknown {kind} {given!r}. {advice}")
