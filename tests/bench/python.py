"""Usage: python.py DRIVER

The default model's fit against the C call that DRIVER times, and its predictions against ONNX
Runtime's. All run on one thread, by turns, and are timed in CPU seconds.
"""

import statistics
import subprocess
import sys
import time

import numpy as np
import onnxruntime
import pandas as pd

import archnn

BATCH = 4096  # rows for each of ONNX Runtime's runs, so that its tensors stay small


def timed(call, times=1):
    def seconds():
        start = time.process_time()
        for _ in range(times):
            call()
        return (time.process_time() - start) / times
    return seconds


def compare(title, ours, theirs, rounds):
    pairs = [(ours(), theirs()) for _ in range(rounds)]
    ratios = [a / b for a, b in pairs]
    a, b = map(statistics.median, zip(*pairs))
    print(f"{title:34} {a:10.3g} {b:10.3g} {statistics.median(ratios):6.2f}"
          f"  ({min(ratios):.2f} to {max(ratios):.2f})", flush=True)


def make_array(rows):
    X = np.random.default_rng(0).normal(size=(rows, 20))
    return X, (X[:, 0] * X[:, 1] + X[:, 2] > 0).astype(int)


def make_frame(rows):
    X, y = make_array(rows)
    words = np.array(list("abcdefgh"), object)[np.digitize(X[:, 6:10], np.linspace(-1.5, 1.5, 7))]
    return pd.DataFrame({f"n{j}": X[:, j] for j in range(6)}
                        | {f"w{j}": words[:, j] for j in range(4)}), y


def compare_fits(driver, rows):
    X, y = make_array(rows)
    content = X.tobytes() + y.astype(float).tobytes()
    compare(f"fit, {rows} rows, against C", timed(lambda: archnn.Classifier(n_jobs=1).fit(X, y)),
            lambda: float(subprocess.check_output([driver, *map(str, X.shape)], input=content)), 7)


def compare_predictions(kind, make):
    model = archnn.Classifier(n_jobs=1).fit(*make(2000))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.to_onnx().SerializeToString(), options)

    def run(X):
        feeds = {"X": X} if kind == "array" else {name: np.asarray(x) for name, x in X.items()}
        return [session.run(["probabilities"], {n: x[at:at + BATCH] for n, x in feeds.items()})[0]
                for at in range(0, len(X), BATCH)]

    for rows, times, rounds in (1, 1000, 9), (10**6, 1, 3):
        X = make(rows)[0]
        assert np.allclose(run(X[:BATCH])[0], model.predict_proba(X[:BATCH]), rtol=0, atol=1e-5)
        compare(f"predict, {kind} of {rows}", timed(lambda: model.predict_proba(X), times),
                timed(lambda: run(X), times), rounds)


print(f"{'CPU seconds':34} {'archnn':>10} {'peer':>10}  median ratio")
compare_fits(sys.argv[1], 2000)
compare_predictions("array", make_array)
compare_predictions("frame", make_frame)
