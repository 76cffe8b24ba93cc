"""Which database belongs to a model folder.

A folder remembers the database that it is used with, so that a lost one is never mistaken for one
in which nobody has an allergy. SQLAlchemy is imported only once there is a database to open.
"""

import json
import logging
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from palate.errors import PalateError
from palate.writing import replacing

if TYPE_CHECKING:
    from palate.store.store import Store

log = logging.getLogger(__name__)
LINK_FILE = "palate-database.json"
Location = str | os.PathLike[str]


@dataclass(frozen=True)
class _Link:
    location: str
    """Without a password."""
    identity: str
    is_beside: bool
    """True if it was at the default path, and so may have been moved or copied with the folder."""


def beside(folder: Path) -> Path:
    """The default database. It is outside the model folder, which may be replaced or removed."""
    model = Path(os.path.normpath(folder.absolute()))
    return model.parent / f"{model.name}.sqlite"


def store_of(folder: Path, given: Location | None = None) -> "Store | None":
    """The given database or else the folder's own, if it has one.

    Raises:
        PalateError: The database that the folder remembers is lost.
    """
    link = _link_in(folder)
    if given is None and link is None and not beside(folder).exists():
        return None
    from palate.store.database import MissingError

    advice = "To go on without it, give --no-database (in Python, database=False)."
    try:
        return _open(folder, link, given, create=False, advice=advice)
    except MissingError as error:
        if given is None:  # The file at the default path is not a palate database.
            return None
        raise PalateError(f"{error} `palate serve` makes one.") from None


def chosen_store(folder: Path, given: Location | Literal[False] | None) -> "Store | None":
    """As `store_of`, for a caller in Python. False is none, and None defers to the environment."""
    if given is False:
        return None
    return store_of(folder, os.environ.get("PALATE_DATABASE") if given is None else given)


def served_store(folder: Path, given: Location | None, *, create: bool, anew: bool) -> "Store":
    """As `store_of`, for a server. `anew` accepts a database other than the remembered one."""
    link = _link_in(folder)
    if anew and link is not None:
        given, link = given or (beside(folder) if link.is_beside else link.location), None
    advice = "To serve without what it held, give --new-database."
    return _open(folder, link, given, create=create, advice=advice)


def remember(folder: Path, store: "Store", *, replace: bool = True) -> None:
    """Link a folder to a database. Without `replace`, a link to another one stays."""
    database, old = store.database, _link_in(folder)
    new = _Link(database.name, database.identity, database.name == str(beside(folder)))
    if old is not None and not replace:
        is_gone = "://" not in old.location and not Path(old.location).exists()
        if not (is_gone and old.identity == new.identity):
            return
    if new == old:
        return
    if old is not None and old.identity != new.identity:
        log.warning(
            "%s now uses %s. The allergies in %s no longer apply; serve with that to go back.",
            *(folder, new.location, old.location),
        )
    try:
        with replacing(folder / LINK_FILE) as draft:
            draft.write_text(json.dumps(asdict(new), indent=2), encoding="utf-8")
    except PalateError as error:  # The folder may be mounted read-only.
        log.warning("%s The model will not remember its database.", error)


def _open(
    folder: Path, link: _Link | None, given: Location | None, *, create: bool, advice: str
) -> "Store":
    from palate.store.database import MissingError, UnavailableError, name_of
    from palate.store.store import Store

    default = beside(folder)
    if link is None or (given is not None and name_of(given) != link.location):
        return Store(default if given is None else given, create=create)
    location = given or (default if link.is_beside and default.exists() else link.location)
    try:
        store = Store(location)
        if store.database.identity == link.identity:
            return store
        store.database.close()
        cause = f"{store.database.name} is another database."
    except (MissingError, UnavailableError) as error:
        cause = str(error)
    raise PalateError(
        f"{folder} is used with the database {link.location}, which holds its users' allergies. "
        f"{cause} Bring it back, or say where it is with --database or PALATE_DATABASE, with any "
        f"password. {advice}"
    )


def _link_in(folder: Path) -> _Link | None:
    path = folder / LINK_FILE
    try:
        fields = json.loads(path.read_bytes())
        return _Link(str(fields["location"]), fields["identity"], fields["is_beside"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise PalateError(
            f"{path} cannot be read, so the model's database is unknown. Delete that file, and "
            "give --database."
        ) from None
