"""NDCG@10 of our BPR, LightGCN and NGCF beside RecBole's, each at its own defaults.

python benchmarks/accuracy.py DATA TEST.parquet --recbole recbole-env/bin/python --work DIR

Both sides train on DATA less its validation rows, and stop early on those rows. TEST holds likes
that DATA does not. RecBole's results stay in DIR, and are used again. With LightGCN,
it also times how soon MKCLN reaches that figure.
"""

import argparse
import subprocess
import time
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

import palate
from palate.data.dataset import Dataset
from palate.evaluation.settings import fingerprint
from palate.models.building import graph_of
from palate.models.graph import Graph
from palate.models.registry import model_named
from palate.models.run import Run
from palate.models.validation import Validation
from palate.scoring.arrays import Csr, Scores, Vectors
from palate.scoring.metrics import hits, ndcg

PEER_EPOCHS = {"BPR": 300, "LightGCN": 90, "NGCF": 80}
"""Caps. RecBole's own is 300."""


def held_out(data: Dataset, graph: Graph, path: Path) -> Validation:
    """The test likes of users who have a training like."""
    likes = pl.read_parquet(path).select(
        pl.col(name).cast(pl.String).replace_strict(ids, range(len(ids)), default=None)
        for name, ids in (("user_id", data.user_ids), ("recipe_id", data.recipes["recipe_id"]))
    )
    owners, recipes = likes.drop_nulls().to_numpy().T
    users = np.intersect1d(owners, graph.without_validation().likes.nonzero()[0])
    relevant = Csr.from_pairs(owners, recipes, graph.shape[0])
    seen = Csr.from_pairs(graph.users, graph.recipes, graph.shape[0])
    return Validation(users, relevant.take(users), seen.take(users))


def gains(vectors: Vectors | Scores, test: Validation) -> np.ndarray:
    return ndcg(hits(test.lists(vectors, 10), test.relevant), test.relevant.sizes)


def write_for_recbole(graph: Graph, folder: Path) -> None:
    liked = graph.weights > 0
    tables = {
        f"{part}.inter": {"user_id:token": graph.users[rows], "item_id:token": graph.recipes[rows]}
        for part, rows in (("train", liked & ~graph.held_out), ("valid", liked & graph.held_out))
    }
    for side, count in zip(("user", "item"), graph.shape, strict=True):
        tables[side] = {f"{side}_id:token": np.arange(count)}
    (folder / "peer").mkdir(parents=True, exist_ok=True)
    for ending, columns in tables.items():
        pl.DataFrame(columns).write_csv(folder / "peer" / f"peer.{ending}", separator="\t")


def peer_fit(python: Path, folder: Path, name: str, patience: int) -> dict[str, np.ndarray]:
    result = folder / f"{name}-{patience}.npz"
    if not result.exists():
        script = Path(__file__).with_name("recbole_fit.py").absolute()
        command = [python.absolute(), script, name, str(PEER_EPOCHS[name]), str(patience)]
        subprocess.run(command, cwd=folder, check=True)
    with np.load(result) as file:
        return dict(file)


def our_fit(graph: Graph, name: str) -> tuple[Vectors | Scores, float]:
    model, start = model_named(name), time.perf_counter()
    settings = model.presets["default"]
    fit = model.fit(graph.without_validation(), settings, Run(), Validation.of(graph))
    return fit.vectors, time.perf_counter() - start


def race(graph: Graph, test: Validation, goal: float, peer_seconds: float) -> None:
    """When the default MKCLN first has vectors that reach `goal`. The fit never sees `test`."""
    checkpoints = []

    class Recording(Validation):
        def ndcg(self, vectors: Vectors | Scores) -> float:
            checkpoints.append((time.perf_counter() - start, vectors))
            return super().ndcg(vectors)

    model, start = model_named("mkcln"), time.perf_counter()
    fit = model.fit(
        graph.without_validation(), model.presets["default"], Run(), Recording.of(graph)
    )
    seconds = time.perf_counter() - start

    def tell(label: str, figure: float, seconds: float) -> None:
        print(
            f"MKCLN, {label}: {figure:.4f} at {seconds:.1f} s, {peer_seconds / seconds:.1f}× sooner"
        )

    tell("the whole fit", gains(fit.vectors, test).mean(), seconds)
    for seconds, vectors in checkpoints:
        if (figure := gains(vectors, test).mean()) >= goal:
            tell("the first to reach it", figure, seconds)
            break


@threadpool_limits.wrap(limits=1, user_api="blas")
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--recbole", type=Path, required=True, help="a Python that has RecBole")
    parser.add_argument("--work", type=Path, required=True, help="a folder for RecBole's files")
    parser.add_argument("--models", nargs="+", choices=PEER_EPOCHS, default=list(PEER_EPOCHS))
    parser.add_argument("--patience", type=int, default=10, help="RecBole's, in epochs")
    arguments = parser.parse_args()

    data = palate.read(arguments.data)
    graph = graph_of(data)
    test = held_out(data, graph, arguments.test)
    work = arguments.work / fingerprint(data.recipes, data.interactions)
    write_for_recbole(graph, work)
    popular, _ = our_fit(graph, "popularity")
    print(f"{len(test.users):,} users. Popularity: {gains(popular, test).mean():.4f}")
    for name in arguments.models:
        peer = peer_fit(arguments.recbole, work, name, arguments.patience)
        no_bias = np.zeros(graph.shape[1], np.float32)
        theirs = gains(Vectors(peer["users"], peer["recipes"], no_bias), test)
        vectors, seconds = our_fit(graph, name)
        ours = gains(vectors, test)
        error = (ours - theirs).std(ddof=1) / np.sqrt(len(ours)) / theirs.mean()
        print(
            f"{name}: palate {ours.mean():.4f} in {seconds:.0f} s; RecBole {theirs.mean():.4f}, "
            f"best in epoch {peer['epoch']} of {peer['epochs']} after {peer['seconds']:.0f} s; "
            f"ratio {ours.mean() / theirs.mean():.3f} ± {error:.3f}"
        )
        if name == "LightGCN":
            race(graph, test, theirs.mean(), float(peer["seconds"]))


if __name__ == "__main__":
    main()
