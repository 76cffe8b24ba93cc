"""Trains one of RecBole's models at its defaults. `accuracy.py` runs this in RecBole's environment.

Reads `peer/peer.{train.inter,valid.inter,user,item}` in the working folder, and writes the best
epoch's vectors to `NAME-PATIENCE.npz`.
"""

import sys
import time
import warnings

import numpy as np
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.trainer import Trainer
from recbole.utils import get_model, init_seed


@torch.no_grad()
def vectors(model, dataset):
    if hasattr(model, "norm_adj_matrix"):
        tables = model.forward()
    else:
        tables = model.user_embedding.weight, model.item_embedding.weight
    for table, field in zip(tables, (dataset.uid_field, dataset.iid_field), strict=True):
        rows = dataset.token2id(field, [str(row) for row in range(len(table) - 1)])  # 0 is padding
        yield table[rows].numpy()


def main(name: str, most_epochs: int, patience: int) -> None:
    settings = {
        "data_path": ".",
        "use_gpu": False,
        "epochs": most_epochs,
        "stopping_step": patience,
        "benchmark_filename": ["train", "valid", "valid"],  # It never sees the test rows.
        "load_col": {"inter": ["user_id", "item_id"], "user": ["user_id"], "item": ["item_id"]},
        "metrics": ["NDCG"],
        "valid_metric": "NDCG@10",
        "eval_batch_size": 1 << 22,
    }
    config = Config(model=name, dataset="peer", config_dict=settings)
    init_seed(config["seed"], config["reproducibility"])
    dataset = create_dataset(config)
    training, validation, _ = data_preparation(config, dataset)
    model = get_model(name)(config, training._dataset)
    trainer, best, start = Trainer(config, model), {}, time.perf_counter()

    def keep_best(epoch, figure):
        seconds = time.perf_counter() - start
        print(f"{name}, epoch {epoch + 1}: {figure:.4f} at {seconds:.0f} s", file=sys.stderr)
        if figure >= trainer.best_valid_score:
            users, recipes = vectors(model, dataset)
            best.update(users=users, recipes=recipes, epoch=epoch + 1, seconds=seconds)

    trainer.fit(training, validation, verbose=False, saved=False, callback_fn=keep_best)
    np.savez(f"{name}-{patience}", epochs=len(trainer.train_loss_dict), **best)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    _, model_name, epoch_cap, patience = sys.argv
    del sys.argv[1:]  # RecBole reads settings from the command line.
    main(model_name, int(epoch_cap), int(patience))
