"""Seconds and peak memory of every feature, through Python, the command line and HTTP.

    python benchmarks/features.py demo DATA x1 x10 --work DIR

`xN` is simulated data of N times the size of MKCLN's. Models and figures stay in DIR, and a part
that has been measured there is not measured again. `evaluate` is of popularity, so it times
everything but a fit.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from measuring import data_folder, in_new_process, peak_gigabytes, serving

import palate
from palate.ranking.recommender import live_model

QUICK_CALLS, SLOW_CALLS = 100, 3
Figures = dict[str, tuple[float, float]]
"""Each feature's seconds and gigabytes."""


@dataclass(frozen=True)
class Case:
    data: Path
    model: Path
    device: str


@dataclass(frozen=True)
class Questions:
    users: list[str]
    recipes: list[str]
    words: list[str]
    """Empty for recipes without text, which cannot be filtered by it, searched or planned."""

    @property
    def filters(self) -> dict[str, list[str]]:
        return {"avoid": ["peanut"]} if self.words else {"exclude": self.recipes[:3]}


def questions(case: Case) -> Questions:
    model = palate.load(case.model)
    recipes = live_model(model).trained.catalogue.recipes.sample(QUICK_CALLS, seed=0, shuffle=True)
    words = [" ".join(name.split()[:2]) for name in recipes["name"].drop_nulls()]
    users = model.users.sample(QUICK_CALLS, seed=0, shuffle=True)
    return Questions(users.to_list(), recipes["recipe_id"].to_list(), words)


class Clock:
    def __init__(self, process: int | str = "self") -> None:
        self.figures: Figures = {}
        self._process = process

    def once(self, feature: str, work: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        result = work()
        self.figures[feature] = time.perf_counter() - start, peak_gigabytes(self._process)
        return result

    def each(self, feature: str, call: Callable[[Any], object], items: Iterable[Any]) -> None:
        """The median call."""
        seconds = []
        for item in items:
            start = time.perf_counter()
            call(item)
            seconds.append(time.perf_counter() - start)
        if seconds:
            self.figures[feature] = median(seconds), peak_gigabytes(self._process)


def python_training(case: Case) -> Figures:
    clock, read, train = Clock(), palate.read, palate.train  # Imports are not timed here.
    data = clock.once("read", lambda: read(case.data))
    model = clock.once("train", lambda: train(data, device=case.device))
    clock.once("save", lambda: model.save(case.model))
    return clock.figures


def python_evaluating(case: Case) -> Figures:
    clock, data, evaluate = Clock(), palate.read(case.data), palate.evaluate
    clock.once("evaluate", lambda: evaluate(data, "popularity"))
    return clock.figures


def python_answering(case: Case) -> Figures:
    from palate.store.records import Feedback
    from palate.store.store import Store

    clock, asked, load = Clock(), in_new_process(questions, case), palate.load
    model = clock.once("load", lambda: load(case.model))
    clock.each("recommend", lambda u: list(model.recommend(u, **asked.filters)), asked.users)
    clock.once("batch", lambda: sum(len(answer.table) for answer in model.recommend_all()))
    clock.each("similar", lambda recipe: list(model.similar(recipe)), asked.recipes)
    clock.each("search", lambda words: list(model.search(words)), asked.words)
    if asked.words:
        clock.each("plan", lambda user: palate.plan(model, user), asked.users[:SLOW_CALLS])
    with TemporaryDirectory(dir=case.model.parent) as scratch:
        store, now = Store(f"{scratch}/db", create=True), datetime.now(UTC)
        pairs = zip(asked.users, asked.recipes, strict=True)
        clock.each("feedback", store.record, (Feedback.of_stars(*pair, 5, now) for pair in pairs))
    return clock.figures


def command(*arguments: object, times: int = 1) -> tuple[float, float]:
    """From start-up to exit."""
    line, runs = [sys.executable, "-m", "palate", *map(str, arguments)], []
    for _ in range(times):
        start = time.perf_counter()
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"Failed: {' '.join(line)}")
        runs.append((time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9))
    return sorted(runs)[times // 2]


def cli_training(case: Case) -> Figures:
    return {"train": command("train", case.data, "--out", case.model, "--device", case.device)}


def cli_evaluating(case: Case) -> Figures:
    return {"evaluate": command("evaluate", case.data, "--model", "popularity")}


def cli_answering(case: Case) -> Figures:
    asked, model = in_new_process(questions, case), case.model
    user = f"--user={asked.users[0]}"
    filters = [f"--{name}={value}" for name, values in asked.filters.items() for value in values]
    with TemporaryDirectory(dir=model.parent) as scratch:
        return {
            "read": command("inspect", case.data),
            "recommend": command("recommend", model, user, *filters, times=SLOW_CALLS),
            "batch": command("recommend", model, "--all-users", f"--out={scratch}/lists.parquet"),
            "similar": command("similar", model, asked.recipes[0], times=SLOW_CALLS),
        } | ({"plan": command("plan", model, user)} if asked.words else {})


def http_answering(case: Case) -> Figures:
    asked, start = in_new_process(questions, case), time.perf_counter()
    with (
        serving(case.model) as server,
        httpx.Client(base_url=f"{server.url}/v1", timeout=None, trust_env=False) as client,
    ):
        clock = Clock(server.process.pid)
        clock.figures["load"] = time.perf_counter() - start, peak_gigabytes(server.process.pid)

        def post(feature: str, route: str, bodies: Iterable[dict[str, Any]]) -> None:
            clock.each(feature, lambda b: client.post(route, json=b).raise_for_status(), bodies)

        post("recommend", "recommendations", ({"user": u, **asked.filters} for u in asked.users))
        post("similar", "similar", ({"recipe": recipe} for recipe in asked.recipes))
        post("search", "search", ({"text": words} for words in asked.words))
        if asked.words:
            post("plan", "plans", ({"user": user} for user in asked.users[:SLOW_CALLS]))
        pairs = islice(zip(asked.users, cycle(asked.recipes)), QUICK_CALLS)
        post(
            "feedback", "feedback", ({"user_id": u, "recipe_id": r, "rating": 5} for u, r in pairs)
        )
    return clock.figures


PARTS = {
    "python-training": python_training,
    "cli-training": cli_training,
    "python-evaluating": python_evaluating,
    "cli-evaluating": cli_evaluating,
    "python-answering": python_answering,
    "cli-answering": cli_answering,
    "http-answering": http_answering,
}
FEATURES = "read train evaluate save load recommend batch similar plan search feedback"


def cell(seconds: float, gigabytes: float) -> str:
    amount, unit = (seconds * 1000, "ms") if seconds < 0.1 else (seconds, "s")
    return (
        f"{float(f'{amount:.2g}' if amount < 100 else f'{amount:.0f}'):,g} {unit}, {gigabytes:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--skip", nargs="+", choices=PARTS, default=[])
    parser.add_argument("--device", default="cpu")
    flags = parser.parse_args()

    work = flags.work / flags.device
    work.mkdir(parents=True, exist_ok=True)
    rows: dict[tuple[str, str], dict[str, str]] = {}
    names = [Path(given).name for given in flags.data]
    for given, name in zip(flags.data, names, strict=True):
        case = Case(data_folder(given, flags.work), work / f"{name}-model", flags.device)
        for part, measure in PARTS.items():
            saved = work / f"{name}-{part}.json"
            if not saved.exists() and part not in flags.skip:
                saved.write_text(json.dumps(in_new_process(measure, case)))
            for feature, figures in json.loads(
                saved.read_text() if saved.exists() else "{}"
            ).items():
                rows.setdefault((feature, part.partition("-")[0]), {})[name] = cell(*figures)
    print("| Feature | Through |", " | ".join(names), "|")
    print("| --- " * (len(names) + 2) + "|")
    for key in sorted(rows, key=lambda key: FEATURES.index(key[0])):
        print("|", " | ".join([*key, *(rows[key].get(name, "") for name in names)]), "|")


if __name__ == "__main__":
    main()
