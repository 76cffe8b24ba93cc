"""Text for a person to read. Whatever the data holds stays text."""

import io
import re
import sys
import threading
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"
"""What could move the cursor, start a line or turn one round."""
_CONTROLS = re.compile(CONTROLS)
_INNER_TEXT = re.compile(r"[^\n](?:.*[^\n])?", re.DOTALL)
PIPED_WIDTH = 160


def tolerate_any_encoding() -> None:
    """Print "?" for a character that the output's encoding lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


class ResultsOnly:
    """Standard output that diverts what other threads print to standard error.

    Ray prints its warnings from a thread of its own, and they would land in a piped table.
    """

    def __init__(self, output: TextIO) -> None:
        self._output = output

    def __getattr__(self, name: str) -> Any:
        is_main = threading.current_thread() is threading.main_thread()
        return getattr(self._output if is_main else sys.stderr, name)


def tell(message: str) -> None:
    """Say something on standard error, apart from the results."""
    print(_harmless(message), file=sys.stderr)


def say(*lines: str) -> None:
    """Each stays one line, though it may ask for empty ones before and after it."""
    for line in lines:
        print(_INNER_TEXT.sub(lambda text: _harmless(text[0]), line))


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
