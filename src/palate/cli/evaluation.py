"""`evaluate`."""

from pathlib import Path

import palate
from palate.cli import output
from palate.cli.flags import OutputFlags, ReadingFlags, Several, TrainingFlags
from palate.cli.terminal import print_table


def evaluate(
    data: Path,
    /,
    *,
    model: Several | None = None,
    training: TrainingFlags = TrainingFlags(),
    to: OutputFlags = OutputFlags(),
    reading: ReadingFlags = ReadingFlags(),
) -> None:
    """Compare models on held-out ratings, beside popularity.

    Example: `palate evaluate my-site --model mkcln cghf`

    Args:
        data: A folder, a zip or one file. Its layout is recognised.
        model: The models to compare. The default is blend.
    """
    output.check_ending(to.out, to.format)
    table = palate.evaluate(
        reading.read(data),
        model or ["blend"],
        settings=training.settings(),
        seed=training.seed,
        device=training.device,
    )
    if to.for_a_person:
        rows = ([*row[:2], *(f"{value:.4f}" for value in row[2:])] for row in table.rows())
        print_table(table.columns, rows, right=table.columns[2:])
    else:
        output.write([table], to.format, to.out)
