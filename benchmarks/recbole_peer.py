"""Times RecBole's training step. `steps.py` runs this in RecBole's own environment.

Reads `peer/peer.{inter,kg,link}` in the working folder, and prints each step's seconds as JSON.
"""

import json
import sys
import time
import types
import warnings

import torch

BATCH = 2048


def scatter_sum(src, index, dim=0, dim_size=None):
    size = dim_size or int(index.max()) + 1
    return src.new_zeros(size, *src.shape[1:]).index_add_(dim, index, src)


def scatter_mean(src, index, dim=0, dim_size=None):
    counts = scatter_sum(src.new_ones(len(index)), index, dim, dim_size).clamp(min=1)
    return scatter_sum(src, index, dim, dim_size) / counts[:, None]


def scatter_softmax(src, index, dim=0):
    powers = (src - src.max()).exp()
    return powers / scatter_sum(powers, index, dim)[index]


def main(name: str, steps: int) -> None:
    # MCCLK needs two functions of torch_scatter, which has no wheel for this torch.
    sys.modules["torch_scatter"] = types.SimpleNamespace(
        scatter_mean=scatter_mean, scatter_softmax=scatter_softmax
    )
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.utils import KGDataLoaderState, get_model

    settings = {
        "data_path": ".",
        "use_gpu": False,
        "train_batch_size": BATCH,
        "embedding_size": 64,
        "eval_args": {"split": {"RS": [1, 0, 0]}},
    }
    config = Config(model=name, dataset="peer", config_dict=settings)
    loader, _, _ = data_preparation(config, create_dataset(config))
    model = get_model(name)(config, loader._dataset)
    optimiser = torch.optim.Adam(model.parameters())
    if hasattr(loader, "set_mode"):
        loader.set_mode(KGDataLoaderState.RSKG)

    seconds = []
    for _, batch in zip(range(steps), loader, strict=False):
        start = time.perf_counter()
        optimiser.zero_grad()
        losses = model.calculate_loss(batch)
        (sum(losses) if isinstance(losses, tuple) else losses).backward()
        optimiser.step()
        seconds.append(time.perf_counter() - start)
    print(json.dumps(seconds))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    _, model_name, step_count = sys.argv
    del sys.argv[1:]  # RecBole reads settings from the command line.
    main(model_name, int(step_count))
