"""How an epoch's time and the peak memory grow with the data.

    python benchmarks/scaling.py x1 x10 --work DIR [--device cuda]

Each model is fitted once, for a few epochs, in a new process. "The rest" is all but the epochs:
reading, the graph, the networks' set-up and the final vectors. "A fit" adds the default number of
epochs to that.
"""

import argparse
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import median

from measuring import data_folder, in_new_process, peak_gigabytes

EPOCHS = 4
SETTINGS = {"epochs": EPOCHS, "l2": 1.0, "health_weight": 0.04}
BLEND = {f"weights.{name}": 0.2 for name in ("mkcln", "cghf", "content", "recent", "popularity")}
MODELS = {"mkcln": {"epochs": EPOCHS, "l2": 1.0}, "cghf": SETTINGS, "blend": SETTINGS | BLEND}


def measure(folder: Path, name: str, device: str) -> dict[str, float]:
    from threadpoolctl import threadpool_limits

    import palate
    from palate.models.building import graph_of
    from palate.models.configuration import settings_for
    from palate.models.registry import MODELS as REGISTRY
    from palate.models.run import Run, device_named

    ends, model, read = defaultdict(list), REGISTRY[name], palate.read
    run = Run(0, device_named(device), lambda now: ends[now.stage].append(time.perf_counter()))
    start = time.perf_counter()
    with threadpool_limits(1, "blas"):
        data = read(folder)
        model.fit(graph_of(data), settings_for(model, MODELS[name]), run, None)
    seconds = time.perf_counter() - start

    epochs = {
        stage.partition(",")[0].lower(): median(b - a for a, b in pairwise(at))
        for stage, at in ends.items()
    }
    rest = seconds - EPOCHS * sum(epochs.values())
    whole = sum(REGISTRY[net].presets["default"].epochs * each for net, each in epochs.items())
    return {
        "epoch, s": sum(epochs.values()),
        "the rest, s": rest,
        "a fit, s": rest + whole,
        "peak, GB": peak_gigabytes(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs=2)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--device", default="cpu")
    flags = parser.parse_args()

    folders = [data_folder(name, flags.work) for name in flags.data]
    for name in flags.models:
        small, large = (in_new_process(measure, folder, name, flags.device) for folder in folders)
        for what in small:
            growth = large[what] / small[what]
            print(
                f"{name} {what}: {small[what]:.2f} to {large[what]:.2f}, {growth:.1f}×", flush=True
            )


if __name__ == "__main__":
    main()
