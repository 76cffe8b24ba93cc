"""What reading skipped or doubted."""

import re
from dataclasses import dataclass

EXAMPLES = 3
_COUNTED = re.compile(r"\b(cell|column|file|list|panel|rating|recipe|row|sheet)s\b")


@dataclass(frozen=True)
class Finding:
    """One kind of row that was skipped, or of value that was doubted."""

    source: str
    """The file, or the name of the data frame."""
    problem: str
    """What was counted, in the plural, and what was done: "rows skipped: user_id is empty"."""
    count: int
    examples: tuple[str, ...] = ()
    """The first few, such as "row 12: 'pie'"."""

    def __str__(self) -> str:
        problem = _COUNTED.sub(r"\1", self.problem, count=1) if self.count == 1 else self.problem
        examples = f" ({'; '.join(self.examples)})" if self.examples else ""
        return f"{self.source}: {self.count:,} {problem}{examples}"
