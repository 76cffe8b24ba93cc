"""One training step at batch 2,048 and 64 dimensions, beside RecBole's on the same graph.

python benchmarks/steps.py DATA --recbole recbole-env/bin/python
"""

import argparse
import json
import subprocess
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import palate
from palate.cli.allocator import reused_memory
from palate.models import mkcln
from palate.models.baselines import cke, kgcn, lightgcn, ngcf
from palate.models.building import graph_of
from palate.models.graph import Graph
from palate.models.neural.trainer import Trainer
from palate.models.run import Run

STEPS = 40
BATCH = 2048
PEER_STEPS = {"LightGCN": STEPS, "MCCLK": 4, "NGCF": STEPS, "CKE": STEPS, "KGCN": STEPS}
OURS = {
    "MKCLN": (mkcln.MKCLN, mkcln.PAPER),
    # At RecBole's default depths, and with as many facts in a step as it takes.
    "LightGCN": (lightgcn.LightGCN, replace(lightgcn.DEFAULT, layers=2)),
    "NGCF": (ngcf.NGCF, replace(ngcf.DEFAULT, layers=3, dropout=0.1)),
    "CKE": (cke.CKE, replace(cke.DEFAULT, facts=BATCH)),
    "KGCN": (kgcn.KGCN, kgcn.DEFAULT),
}
RIVALS = {"MKCLN": ["LightGCN", "MCCLK"]}
"""Each of our other models is compared with RecBole's of the same name."""


@reused_memory()
def our_step(graph: Graph, name: str) -> float:
    build, preset = OURS[name]
    settings, run = replace(preset, batch_size=BATCH, dimensions=64), Run()
    trainer = Trainer(build(graph, settings, run), graph, settings, run)
    optimiser, seconds = trainer.optimiser(), []
    for batch in islice(trainer.objective.epoch(np.random.default_rng(0)), STEPS):
        start = time.perf_counter()
        trainer.step(optimiser, batch, settings.l2)
        seconds.append(time.perf_counter() - start)
    return median(seconds[1:])


def write_for_recbole(graph: Graph, folder: Path) -> None:
    users, recipes = graph.likes.nonzero()
    liked = np.unique(recipes)
    facts = pl.concat(
        pl.DataFrame(matrix[liked].nonzero(), ["recipe", "entity"]).select(
            pl.lit(pl.Series(liked)).gather("recipe").alias("head_id:token"),
            pl.lit(name).alias("relation_id:token"),
            pl.format(f"{name}{{}}", "entity").alias("tail_id:token"),
        )
        for name, matrix in graph.relations.items()
    )
    tables = {
        "inter": pl.DataFrame({"user_id:token": users, "item_id:token": recipes}),
        "link": pl.DataFrame({"item_id:token": liked, "entity_id:token": liked}),
        "kg": facts,
    }
    (folder / "peer").mkdir()
    for ending, table in tables.items():
        table.write_csv(folder / "peer" / f"peer.{ending}", separator="\t")


def peer_step(python: Path, folder: Path, name: str) -> float:
    script = Path(__file__).with_name("recbole_peer.py").absolute()
    command = [python.absolute(), script, name, str(PEER_STEPS[name])]
    printed = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    return median(json.loads(printed.splitlines()[-1])[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--recbole", type=Path, required=True, help="a Python that has RecBole")
    parser.add_argument("--peers", nargs="+", choices=PEER_STEPS, default=list(PEER_STEPS))
    arguments = parser.parse_args()

    graph = graph_of(palate.read(arguments.data)).without_validation()
    edges = sum(relation.nnz for relation in graph.relations.values())
    print(f"{graph.likes.nnz:,} likes, {edges:,} recipe-entity edges")
    with TemporaryDirectory() as scratch:
        write_for_recbole(graph, Path(scratch))
        for name in arguments.peers:
            theirs = peer_step(arguments.recbole, Path(scratch), name)
            print(f"RecBole {name}: {theirs:.4f} s")
            for model in OURS:
                if name in RIVALS.get(model, [model]):
                    ours = our_step(graph, model)
                    print(f"    palate {model}: {ours:.4f} s, {theirs / ours:.1f}× as fast")


if __name__ == "__main__":
    main()
