"""`train`, `rollback` and `demo`."""

import shlex
import sys
import time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import palate
from palate.cli.allocator import reused_memory
from palate.cli.data import summary, withheld
from palate.cli.flags import DatabaseFlags, OutputFlags, ReadingFlags, TrainingFlags
from palate.cli.lists import print_answers
from palate.cli.terminal import print_table, say, tell
from palate.data.dataset import Dataset
from palate.food.allergens import NOT_RECOGNISED
from palate.ranking.recommender import Recommender, live_model
from palate.ranking.releases import Served, erase_from_earlier
from palate.store.link import remember, store_of
from palate.trained import folder
from palate.trained.model import Record, glossary_in

DEMO_LIKES = ("Chana Masala", "Beef Lasagne")


def train(
    data: Path,
    /,
    *,
    out: Path,
    model: str = "blend",
    force: bool = False,
    stored: DatabaseFlags = DatabaseFlags(),
    training: TrainingFlags = TrainingFlags(),
    reading: ReadingFlags = ReadingFlags(),
) -> None:
    """Train a model and save it.

    If the model has a database, its feedback and recipes are learned from too, and its deleted
    users and retired recipes are left out.

    Example: `palate train my-site --out model`

    Args:
        data: A folder, a zip or one file. Its layout is recognised.
        out: The model folder. A model that is already there is kept, for `palate rollback`.
        model: blend, mkcln, cghf, or another from docs/models.md.
        force: Replace that model although likes, users, recipes or accuracy fall by over half.
    """
    folder.check_destination(out)
    store = None if stored.no_database else store_of(out, stored.database)
    dataset = reading.read(data)
    if dataset.glossary is None and (kept := glossary_in(out)).meanings:
        tell(f"Keeping the glossary of the model in {out}. Give another file to change it.")
        dataset = dataset.with_glossary(kept)
    if store is not None:
        from palate.store.merging import merged

        dataset = merged(dataset, store)
    deleted = store.deleted_users() if store else []
    served = Served.at(out, deleted)
    trained = _train(dataset, out, model, training, None if force else served)
    if store is not None:
        remember(out, store)
        erase_from_earlier(out, deleted)
    if served:
        tell(served.changes_in(live_model(trained).trained.model))
    if unread := dataset.described["unreadable"].str.starts_with(NOT_RECOGNISED).sum():
        tell(f"{withheld(int(unread))} `palate inspect` lists the causes.")
    _print_figures(trained.record)


def rollback(model: Path, /, *, stored: DatabaseFlags = DatabaseFlags()) -> None:
    """Go back to the version that was there before the last training. A running service follows.

    Example: `palate rollback model`

    Args:
        model: A model folder.
    """
    version = palate.rollback(model, False if stored.no_database else stored.database)
    tell(f"{model} is back at {version}.")


def demo(
    *,
    out: Path = Path("palate-demo"),
    serve: Annotated[bool, Parameter(negative="--no-serve")] = True,
    port: int = 8000,
    new_database: bool = False,
) -> None:
    """Train on 200 bundled recipes and simulated cooks, and show what palate does.

    Example: `palate demo --out demo-model`

    Args:
        out: The model folder. Likes are kept beside it, so they outlast another run.
        serve: End by serving the web page.
        port: The page's port.
        new_database: Serve although the likes of an earlier run are lost.
    """
    folder.check_destination(out)
    tell("The recipes are model-written, their nutrients illustrative and their cooks simulated.")
    model = _train(palate.demo(), out, "blend", TrainingFlags())
    place = shlex.quote(str(out))
    likes = " ".join(f"--liked {shlex.quote(name)}" for name in DEMO_LIKES)
    say(f"\n$ palate recommend {place} {likes} --avoid nuts")
    print_answers([model.recommend(liked=DEMO_LIKES, avoid="nuts")], OutputFlags())
    say(f"\n$ palate similar {place} {shlex.quote(DEMO_LIKES[1])} --healthier -k 1")
    print_answers([model.similar(DEMO_LIKES[1], healthier=True, k=1)], OutputFlags())
    say(f"\n$ palate serve {place}")
    if serve:
        from palate.cli import serving

        sys.stdout.flush()
        serving.serve(out, port=port, new_database=new_database)


def _train(
    data: Dataset, out: Path, model: str, flags: TrainingFlags, served: Served | None = None
) -> Recommender:
    """The new model is saved only if it passes the checks against the `served` one."""
    tell(summary(data))
    if served:
        served.check_data(data)
    start = time.perf_counter()
    with reused_memory():
        trained = palate.train(
            data, model, settings=flags.settings(), seed=flags.seed, device=flags.device
        )
    if served:
        served.check_model(trained.record)
    trained.save(out)
    tell(f"Trained {trained.record.model} in {time.perf_counter() - start:.0f} s. Saved to {out}.")
    return trained


def _print_figures(record: Record) -> None:
    popularity = record.validation["popularity"]
    if popularity is None:
        members = " and ".join(record.settings.get("weights") or ())
        used = f"the blend is {members} alone" if members else "the default settings were used"
        tell(f"There were too few ratings to validate on, so {used}.")
        return
    weights = record.settings.get("weights")
    titles = ["Model", "Validation NDCG@50", "× popularity", *(["Weight"] if weights else [])]
    rows = []
    for name, ndcg in record.validation.items():
        ratio = f"{(ndcg or 0) / popularity:.2f}" if popularity else None
        weight = None if name == record.model else f"{(weights or {}).get(name, 0):.2f}"
        rows.append([name, f"{ndcg:.4f}", ratio, weight][: len(titles)])
    print_table(titles, rows, right=titles[1:])
