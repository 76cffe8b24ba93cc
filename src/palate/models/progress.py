"""A progress bar for training."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from palate.models.run import Progress


@contextmanager
def progress_bar(shown: bool) -> Iterator[Callable[[Progress], None]]:
    """Yields what a `Run` reports to. The bar is drawn only on a terminal or in a notebook."""
    console = Console(stderr=True)
    with progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[status]}"),
        progress.TimeElapsedColumn(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not (shown and (console.is_terminal or console.is_jupyter)),
    ) as bar:
        task = bar.add_task("Building the graph", total=None, status="")

        def report(now: Progress) -> None:
            status = f"epoch {now.epoch}/{now.epochs}"
            status += "" if now.loss is None else f", loss {now.loss:.4f}"
            # Never quite complete, which would stop the clock while later stages run.
            total = now.epochs + 1e-6
            bar.update(task, description=now.stage, completed=now.epoch, total=total, status=status)

        yield report
