"""What reading skipped or doubted."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """One kind of row that was skipped, or of value that was doubted."""

    source: str
    """The file, or the name of the data frame."""
    problem: str
    """What was found and what was done, such as "skipped: the recipe is not in the table"."""
    count: int
    examples: tuple[str, ...] = ()
    """The first few, such as "row 12: 'pie'"."""

    def __str__(self) -> str:
        examples = f" ({'; '.join(self.examples)})" if self.examples else ""
        return f"{self.source}: {self.count:,} {self.problem}{examples}"
