"""Text for a person to read. Whatever the data holds stays text."""

import re
import sys
from collections.abc import Iterable, Sequence

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
PIPED_WIDTH = 160


def tell(message: str) -> None:
    """Say something on standard error, apart from the results."""
    print(_harmless(message), file=sys.stderr)


def say(message: str) -> None:
    print(_harmless(message))


def print_table(
    titles: Sequence[str], rows: Iterable[Sequence[object]], right: Sequence[str] = ()
) -> None:
    """A table on standard output. Columns whose titles are in `right` are aligned that way."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    class Quiet(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with 1.

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title in titles:
        table.add_column(
            Text(title), justify="right" if title in right else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text("" if cell is None else _harmless(str(cell))) for cell in row))
    Quiet(width=None if sys.stdout.isatty() else PIPED_WIDTH).print(table)


def print_columns(titles: Sequence[str], rows: Iterable[Sequence[str | None]]) -> None:
    """A table that is never wrapped, for more rows than rich could lay out in time."""
    lines = [titles, *([_harmless(cell or "") for cell in row] for row in rows)]
    pattern = "  ".join(f"{{:{max(map(len, column))}}}" for column in zip(*lines, strict=True))
    print("\n".join(pattern.format(*line).rstrip() for line in lines))


def _harmless(text: str) -> str:
    return _CONTROLS.sub(" ", text)
