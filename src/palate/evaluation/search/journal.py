"""The file in which trials are kept, so that a search can carry on."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from palate.errors import PalateError
from palate.evaluation.search.trials import Trial
from palate.writing import replacing

_SEARCHES = TypeAdapter(dict[str, dict[int, Trial]])


class Journal:
    """One search's trials by number. The file's other searches are left as they are."""

    def __init__(self, path: Path, search: str) -> None:
        self._path, self._search = path, search
        searches = self._read()
        self.trials = searches.get(search, {})
        self._write(searches)  # A folder that cannot be written should not cost a trial.

    def add(self, number: int, trial: Trial) -> None:
        self.trials[number] = trial
        self._write(self._read() | {self._search: self.trials})

    def _read(self) -> dict[str, dict[int, Trial]]:
        try:
            return _SEARCHES.validate_json(self._path.read_bytes()) if self._path.exists() else {}
        except OSError as error:
            raise PalateError(f"Cannot open {self._path}: {error.strerror}.") from error
        except ValidationError:
            raise PalateError(f"{self._path} is no journal of trials. Move it away.") from None

    def _write(self, searches: dict[str, dict[int, Trial]]) -> None:
        with replacing(self._path) as draft:
            draft.write_bytes(_SEARCHES.dump_json(searches))
