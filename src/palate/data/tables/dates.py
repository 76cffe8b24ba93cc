"""Dates and times, in UTC where they state a zone."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

import polars as pl
from dateutil import parser

from palate.data.tables.cells import PLACEHOLDER, text
from palate.data.tables.sheet import Sheet

_TIME = pl.Datetime("us")
_EPOCH = datetime(1970, 1, 1)
_EARLIEST_YEAR = 1900
_SPREADSHEET_EPOCH = 25_569
"""1970-01-01, as a spreadsheet counts days."""

_ISO = ("%F", "%F %T", "%FT%T%.f", "%FT%T%.fZ")
"""The commonest formats, tried first as a fast path before date and time are split."""
_CLOCK = r"(?:T|,?\s+(?:at )?)(\d{1,2}:\d\d.*)$"
_CLOCKS = [
    f"%F {clock}{zone}"
    for clock in ("%T%.f", "%R", "%I:%M:%S %p", "%I:%M %p")
    for zone in ("", "%#z", " UTC", " GMT")
]
_DAY_FIRST = ("%Y %m %d", "%d %m %Y", "%d %m %y")
_MONTH_FIRST = ("%Y %m %d", "%m %d %Y", "%m %d %y")
_MONTH_NAMES = [names[0] for names in parser.parserinfo.MONTHS]
_DAY_AND_YEAR = r"^\D{0,25}\d{1,4}\D{1,15}\d{1,4}\D{0,12}$"
_ADVICE = "Write dates as 2024-01-31 or 2024-01-31 18:30."


def dates(sheet: Sheet, column: pl.Series) -> pl.Series:
    """The column as times. A cell that is no date is unknown, and reported."""
    if column.dtype in (pl.Date, pl.Datetime):
        return column.cast(_TIME)
    if column.dtype.is_numeric():
        written = column.fill_nan(None) if column.dtype.is_float() else column
        parsed = _from_numbers(written.cast(pl.Float64))
    else:
        written = text(sheet, column)
        parsed = _from_numbers(written.cast(pl.Float64, strict=False))
        parsed = parsed.fill_null(_parsed(_unparsed(written, parsed), _ISO))
        parsed = parsed.fill_null(_from_text(sheet, _unparsed(written, parsed)))
    unread = written.is_not_null() & parsed.is_null()
    if parsed.is_null().all():
        stated = ~written.cast(pl.String).str.contains(PLACEHOLDER)
        sheet.refuse(unread & stated, written, f"is not a date. {_ADVICE}")
    sheet.note(unread, written, "date cells read as unknown: not a date")
    return parsed.alias(column.name)


def _unparsed(written: pl.Series, parsed: pl.Series) -> pl.Series:
    return written.set(parsed.is_not_null(), None)


def _from_numbers(counts: pl.Series) -> pl.Series:
    """Parse spreadsheet days, 20240131 and Unix times. Magnitude tells them apart in 1973-2099."""
    count = pl.first()
    microseconds = pl.coalesce(
        pl.when(count.is_between(_SPREADSHEET_EPOCH, 73_051)).then(
            ((count - _SPREADSHEET_EPOCH) * 86_400).round() * 1e6
        ),
        *(
            pl.when((count / per_second).is_between(1e8, 4.1e9)).then(count * (1e6 / per_second))
            for per_second in (1, 1e3, 1e6, 1e9)
        ),
    )
    digits = pl.when(count.is_between(1970_01_01, 2099_12_31)).then(count).cast(pl.Int64)
    compact = digits.cast(pl.String).str.to_datetime("%Y%m%d", time_unit="us", strict=False)
    times = pl.coalesce(microseconds.round().cast(pl.Int64).cast(_TIME), compact)
    return counts.to_frame().select(times).to_series()


def _from_text(sheet: Sheet, written: pl.Series) -> pl.Series:
    """Days and clock times are parsed separately, since each has few distinct values."""
    if written.is_null().all():
        return pl.repeat(None, written.len(), dtype=_TIME, eager=True)
    days = written.str.replace(_CLOCK, "")
    clocks = "1970-01-01 " + written.str.extract(_CLOCK).fill_null("00:00")
    return _days(sheet, days) + (_parsed(clocks, _CLOCKS) - _EPOCH)


def _days(sheet: Sheet, written: pl.Series) -> pl.Series:
    distinct = written.unique()
    named, numbers = _with_month_names(distinct), distinct.str.replace_all(r"[-/., ]+", " ")
    # Choose day-first or month-first for the whole column; dateutil would guess cell by cell.
    day_first = named.fill_null(_parsed(numbers, _DAY_FIRST))
    month_first = named.fill_null(_parsed(numbers, _MONTH_FIRST))
    # Nobody writes the month first with dots.
    month_first = day_first.zip_with(distinct.str.contains(r"^\d+\.").fill_null(False), month_first)
    must_be_day_first = (day_first.is_not_null() & month_first.is_null()).any()
    must_be_month_first = (month_first.is_not_null() & day_first.is_null()).any()
    if must_be_day_first == must_be_month_first:
        doubtful = distinct.filter(day_first.ne_missing(month_first))
        problem = f"is in a column that may put the day or the month first. {_ADVICE}"
        sheet.refuse(written.is_in(doubtful.implode()), written, problem)
    days = month_first if must_be_month_first else day_first
    return written.replace_strict(distinct, days, return_dtype=_TIME)


def _with_month_names(written: pl.Series) -> pl.Series:
    """Parse dates such as "Friday, 5th Jan 2024"; null for the other cells."""
    has_month = written.str.contains_any(_MONTH_NAMES, ascii_case_insensitive=True)
    days: list[datetime | None] = [None] * len(written)
    for index in (has_month & written.str.contains(_DAY_AND_YEAR)).arg_true():
        with suppress(ValueError):
            day = parser.parse(written[index], default=datetime.min, ignoretz=True)
            days[index] = day if day.year >= _EARLIEST_YEAR else None
    return pl.Series(days, dtype=_TIME)


def _parsed(written: pl.Series, formats: Iterable[str]) -> pl.Series:
    """Each cell under the first format that fits it."""
    times = pl.repeat(None, written.len(), dtype=_TIME, eager=True)
    for spelling in formats:
        pending = _unparsed(written, times)
        if pending.is_null().all():
            break
        attempt = pending.str.to_datetime(spelling, time_unit="us", strict=False).cast(_TIME)
        # %Y also takes the 01 of 01/02/24 for a year.
        times = attempt.zip_with((attempt.dt.year() >= _EARLIEST_YEAR).fill_null(False), times)
    return times
