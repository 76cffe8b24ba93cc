"""Text without the damage that exports do to it."""

import polars as pl

_MOJIBAKE = r"[\xc2-\xf4\u221a\u201a][^\x00-\x7f]|[ÂÃ] "
"""UTF-8 that was read as Windows-1252 or Mac Roman, perhaps losing a no-break space."""
_UNTIDY = r"[^\t\n -~]"
_LINE_END = r"\r\n?|[\v\f\x85]"
_INVISIBLE = r"\x1b\[[\d;]*m|[\p{Cc}\u200b\ufeff&&[^\t\n]]"


def repaired(written: pl.Series) -> pl.Series:
    """Undo mojibake, such as "jalapeÃ±o". Only distinct values that may hold it reach Python."""
    suspects = written.filter(written.str.contains(_MOJIBAKE)).unique()
    if suspects.is_empty():
        return written
    from ftfy import fix_encoding

    return written.replace(suspects, [fix_encoding(suspect) for suspect in suspects])


def printable(written: pl.Series) -> pl.Series:
    """Composed and trimmed, without control characters; a blank is null."""
    untidy = written.str.contains(_UNTIDY).arg_true()
    plain = written[untidy].str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
    plain = plain.str.replace_all(_LINE_END, "\n").str.replace_all(_INVISIBLE, "")
    return written.clone().scatter(untidy, plain).str.strip_chars().replace("", None)
