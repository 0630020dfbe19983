"""Compares the default model with gradient boosting on public tables, all with their defaults.

The error is the log loss or the RMSE on the test file, found here from each contender's
predictions. A time is that of training: for nnsim the whole process, with reading and saving.
"""

import argparse
import csv
import io
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, NamedTuple

import catboost
import lightgbm
import numpy as np
import pandas as pd
from sklearn import ensemble, metrics


class Table(NamedTuple):
    name: str
    task: str
    files: list[Path]  # to train on, and to test on
    inputs: list[Any]  # likewise
    targets: list[Any]


class Result(NamedTuple):
    error: float
    seconds: float


def load(folder: Path, name: str, task: str) -> Table:
    files = [folder / f"{name}.{part}.csv.gz" for part in ("train", "test")]
    frames = [pd.read_csv(file, na_values="?") for file in files]
    used = frames[0].iloc[:, :-1].dropna(axis=1, how="all").columns  # scikit-learn takes no others
    inputs = [frame[used].rename(columns=used.get_loc) for frame in frames]
    for column in inputs[0].select_dtypes(exclude="number"):
        kind = pd.CategoricalDtype([*inputs[0][column].dropna().astype(str).unique(), ""])
        for part in inputs:
            words = part[column].astype(str)
            part[column] = words.where(words.isin(kind.categories), "").astype(kind)
    targets = [frame.iloc[:, -1].astype(str if task == "classify" else float) for frame in frames]
    return Table(name, task, files, inputs, targets)


def error_of(table: Table, predicted: Any) -> float:
    """Probabilities come in the order of the sorted labels."""
    if table.task == "regress":
        return float(metrics.root_mean_squared_error(table.targets[1], predicted))
    return float(metrics.log_loss(table.targets[1], predicted, labels=np.unique(table.targets[0])))


def run_nnsim(nnsim: Path, table: Table) -> Result:
    classes = table.task == "classify"
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run([nnsim, "train", "-q", table.files[0], "--task", table.task,
                        "-o", f"{folder}/model"], check=True, stdout=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        text = subprocess.check_output([nnsim, "predict", "-q", f"{folder}/model", table.files[1],
                                        *(["--probabilities"] if classes else [])], text=True)
    frame = pd.read_csv(io.StringIO(text))
    if classes:
        frame = frame[[f"p({label})" for label in np.unique(table.targets[0])]]
        frame = frame.div(frame.sum(axis=1), axis=0)
    return Result(error_of(table, frame), seconds)


def run_peer(classifier: Any, regressor: Any, table: Table, **options: Any) -> Result:
    model = (classifier if table.task == "classify" else regressor)(**options)
    start = time.perf_counter()
    model.fit(table.inputs[0], table.targets[0])
    seconds = time.perf_counter() - start
    predict = model.predict_proba if table.task == "classify" else model.predict
    return Result(error_of(table, predict(table.inputs[1])), seconds)


PEERS: dict[str, Callable[[Table], Result]] = {
    "CatBoost": lambda table: run_peer(
        catboost.CatBoostClassifier, catboost.CatBoostRegressor, table, verbose=False,
        allow_writing_files=False, cat_features=list(table.inputs[0].select_dtypes("category"))),
    "LightGBM": lambda table: run_peer(
        lightgbm.LGBMClassifier, lightgbm.LGBMRegressor, table, verbose=-1),
    "scikit-learn": lambda table: run_peer(
        ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor, table,
        random_state=0),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with tables.tsv and the tables that it lists")
    parser.add_argument("names", nargs="*", help="default: all")
    parser.add_argument("--nnsim", type=Path, default=Path("build/bin/nnsim"))
    options = parser.parse_args()
    with (options.folder / "tables.tsv").open() as file:
        listed = [row for row in csv.DictReader(file, delimiter="\t")
                  if row["name"] in options.names or not options.names]

    print(f"{'error, seconds':<14}" + "".join(f"{name:>20}" for name in ("nnsim", *PEERS))
          + f"{'to CatBoost':>13}{'to the others':>15}")
    rows, to_catboost, to_others = [], [], []
    for entry in listed:
        table = load(options.folder, entry["name"], entry["task"])
        rows.append([run_nnsim(options.nnsim, table), *(run(table) for run in PEERS.values())])
        ours, cat, *others = (result.error for result in rows[-1])
        to_catboost.append(ours / cat)
        to_others.append(ours / min(others))
        print(f"{table.name:<14}" + "".join(f"{r.error:>13.5g}{r.seconds:>7.2f}" for r in rows[-1])
              + f"{to_catboost[-1]:>13.3f}{to_others[-1]:>15.3f}", flush=True)

    totals = [sum(result.seconds for result in column) for column in zip(*rows)]
    print(f"{'all':<14}" + "".join(f"{total:>20.2f}" for total in totals)
          + f"{statistics.geometric_mean(to_catboost):>13.3f}"
          + f"{statistics.geometric_mean(to_others):>15.3f}")
    print(f"The worst error is {max(to_catboost):.2f} times CatBoost's, "
          f"and the time {totals[0] / totals[1]:.2f} times.")


if __name__ == "__main__":
    main()
