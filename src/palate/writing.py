"""Writing a file so that it is never seen half done."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from polars.exceptions import ComputeError

from palate.errors import PalateError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft in a scratch folder, which replaces `path` if the block ends well."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".palate-", dir=path.parent) as scratch:
            draft = Path(scratch) / path.name
            yield draft
            draft.replace(path)
    except OSError as error:
        raise PalateError(f"Cannot write {path}: {error.strerror or error}.") from error
    except ComputeError as error:  # How polars reports a full disk under a Parquet file.
        if cause := re.search(r"(\w[\w ]*) \(os error \d+\)", str(error)):
            raise PalateError(f"Cannot write {path}: {cause[1]}.") from error
        raise
