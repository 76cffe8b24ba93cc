"""Cooking times, as sites and cooks write them."""

import re
import unicodedata

from palate.data.tables.lexicon import units_of

_LONGEST = 60
_CLOCK = re.compile(r"(\d+):([0-5]\d)(?::00)?")
_ISO_START = re.compile(r"^p(?:0y)?(?:0m)?(\d+d)?t?(?=\d|$)")
_HYPHENATED = re.compile(r"(?<=\d)-(?=\d[/\u2044]\d)")
"""In "1-1/2 hours" the hyphen is no range."""
_FILLER = re.compile(r"^(?:about |~)?(?:\d+\s*(?:-|–|to)\s*(?=\d))?|\band\b|,(?= )")
_PART = re.compile(r"\s*(?=\d)(\d+(?:[.,]\d+)?)??\s*(?:(\d)[/\u2044]([1-9]))?\s*([^\W\d]+)\.?")


def minutes_in(written: str) -> float | None:
    """90 from "PT1H30M", "1 hr 30 mins", "1½ hours" or "1:30". A range counts as its end."""
    if len(written) > _LONGEST:
        return None
    written = _HYPHENATED.sub(" ", unicodedata.normalize("NFKC", written).lower().strip())
    if clock := _CLOCK.fullmatch(written):
        return 60.0 * int(clock[1]) + int(clock[2])
    written = _FILLER.sub("", _ISO_START.sub(r"\1", written))
    written = re.sub(r"(?<=\dh)\s*(\d\d)$", r"\1m", written)
    units, parts = units_of("minutes"), _PART.findall(written)
    if not parts or _PART.sub("", written) or any(unit not in units for *_, unit in parts):
        return None
    minutes: float = sum(
        (float(whole.replace(",", ".") or 0) + int(above or 0) / int(below or 1)) * units[unit]
        for whole, above, below, unit in parts
    )
    return round(minutes, 2)
