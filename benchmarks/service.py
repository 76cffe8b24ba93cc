"""The service's throughput on loopback beside an empty route's, and its writes under load.

    python benchmarks/service.py MODEL [--seconds 5] [--workers 2] [--connections 16]

It needs wrk. Requests go round the model's users. "New" ones all differ, so each list is worked
out. "Repeated" ones come from a few users, so the service can reuse its lists.
"""

import argparse
import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from fastapi import FastAPI
from measuring import Server, running, serving

import palate
from palate.ranking.recommender import live_model

HERE = Path(__file__).parent
NEW_QUERIES, REPEATING_USERS = 50_000, 100
WRITERS, WRITES_EACH = 8, 40
WARMING_SECONDS = 2

empty = FastAPI()


@empty.post("/async")
async def on_the_loop() -> dict[str, str]:
    return {}


@empty.post("/def")
def in_a_thread() -> dict[str, str]:
    return {}


def measure(
    label: str, server: Server, path: str, bodies: Callable[[], Path], flags: argparse.Namespace
) -> float:
    """Print a row of figures, and return the requests a second."""

    def load(seconds: int) -> dict[str, float]:
        command = [
            "wrk",
            "-t1",
            f"-c{flags.connections}",
            f"-d{seconds}s",
            "-s",
            HERE / "service.lua",
        ]
        output = subprocess.check_output([*command, server.url + path, "--", bodies()])
        return json.loads(output.splitlines()[-1])

    load(WARMING_SECONDS)
    before = server.cpu_seconds()
    run = load(flags.seconds)
    cpu = 1000 * (server.cpu_seconds() - before) / run["requests"]
    rate = run["requests"] / run["seconds"]
    print(
        f"{label:<24}{rate:>8,.0f}/s   p50 {run['p50']:5.1f} ms   p99 {run['p99']:5.1f} ms   "
        f"{cpu:.3f} ms of CPU each   {run['errors']} errors"
    )
    return rate


def mix(url: str, recipes: list[str]) -> int:
    """Each writer likes recipes and reads each like back at once. Returns the count of faults."""

    def write(user: str) -> int:
        faults = 0
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            for recipe in recipes:
                like = {"user_id": user, "recipe_id": recipe, "liked": True}
                faults += client.post("/v1/feedback", json=like).is_error
                query = {"user": user, "among": [recipe]}
                # A new connection may reach the other worker.
                listed = client.post(
                    "/v1/recommendations", json=query, headers={"Connection": "close"}
                )
                faults += listed.json().get("recipes") != []
            return faults + len(recipes) - len(client.get(f"/v1/users/{user}").json()["feedback"])

    with ThreadPoolExecutor(WRITERS) as pool:
        return sum(pool.map(write, (f"benchmark-{number}" for number in range(WRITERS))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--seconds", type=int, default=5, choices=range(1, 61), metavar="1..60")
    parser.add_argument("--workers", type=int, default=2, choices=range(1, 17), metavar="1..16")
    parser.add_argument(
        "--connections", type=int, default=16, choices=range(1, 257), metavar="1..256"
    )
    flags = parser.parse_args()
    model, workers = palate.load(flags.model), f"--workers={flags.workers}"
    users = model.users.shuffle(seed=0).to_list() or [None]
    recipe_ids = live_model(model).trained.catalogue.ids
    print(f"{len(recipe_ids):,} recipes, {len(users):,} users in turn, {workers}")

    with TemporaryDirectory() as scratch:
        file = Path(scratch, "bodies.jsonl")

        def written(queries: Iterator[dict[str, object]]) -> Path:
            file.write_text("\n".join(json.dumps(q | {"avoid": ["peanut"]}) for q in queries))
            return file

        def new() -> Path:
            """The dial differs by too little to change a list."""
            turns = islice(cycle(users), NEW_QUERIES)
            return written({"user": user, "health": 0.5 - random.random() / 100} for user in turns)

        def repeated() -> Path:
            return written({"user": user} for user in users[:REPEATING_USERS])

        with running(
            "uvicorn",
            "service:empty",
            "--app-dir",
            HERE,
            "--log-level=error",
            "--no-access-log",
            workers,
        ) as server:
            floors = {
                kind: measure(f"empty route, {kind}", server, f"/{kind}", repeated, flags)
                for kind in ("async", "def")
            }
        with serving(flags.model, workers) as server:
            for bodies in (new, repeated):
                label = f"lists, {bodies.__name__}"
                rate = measure(label, server, "/v1/recommendations", bodies, flags)
                for kind, floor in floors.items():
                    print(f"  {rate / floor:.0%} of the empty {kind} route's rate")
            recipes = recipe_ids[:WRITES_EACH]
            faults = mix(server.url, recipes)
    print(f"{WRITERS * len(recipes)} writes among reads: {faults} errors, stale or lost writes")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
