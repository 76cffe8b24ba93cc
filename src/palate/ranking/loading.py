"""Opening a model folder, together with its database."""

import os
from pathlib import Path
from typing import Literal

from palate.ranking.model import TrainedModel
from palate.ranking.recommender import Recommender
from palate.store.link import Location, remember, store_of


def load(
    folder: str | os.PathLike[str], database: Location | Literal[False] | None = None
) -> Recommender:
    """Open a model. Its answers follow what the service has stored, saved allergies included.

    Args:
        folder: A model folder.
        database: A SQLite file or a PostgreSQL URL. By default it is `PALATE_DATABASE`, or else
            the one that the model has been used with, if any. False answers without it.

    Raises:
        PalateError: The folder is no model, or its database is lost.
    """
    path = Path(folder)
    trained = Recommender(TrainedModel.load(path))
    if database is None:
        database = os.environ.get("PALATE_DATABASE")
    if database is False or (store := store_of(path, database)) is None:
        return trained
    from palate.ranking.live import Live

    remember(path, store, replace=False)
    return Live(trained, store)
