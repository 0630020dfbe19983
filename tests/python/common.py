"""What the tests of the Python package share. "make test-python" builds it and runs them."""

import os
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import archnn

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("BUILD", "build")
QUICK = dict(epochs=8, members=2, hidden=(16,), n_jobs=1)


def numbers(rows=120, columns=4):
    X = np.random.default_rng(1).normal(size=(rows, columns))
    return X, X[:, 0] - 2 * X[:, 1]


def shop(rows=400):
    """A frame with each type of column, gaps and a rare category, and numbers that follow."""
    random = np.random.default_rng(2)
    frame = pd.DataFrame({
        "price": random.lognormal(3, 1, rows),
        "items": random.integers(1, 6, rows),
        "town": random.choice(["Oslo", "Zürich", "Nice"], rows).astype(object),
        "size": pd.Categorical(random.choice(["S", "M", "L"], rows)),
        "member": random.random(rows) < 0.5,
        "when": pd.to_datetime(random.integers(-10**8, 10**8, rows), unit="s"),
    })
    y = np.log(frame.price) + (frame.town == "Nice") + frame.member + (frame.when.dt.weekday > 4)
    frame.loc[::7, "price"] = np.nan
    frame.loc[::11, "town"] = None
    frame.loc[::13, "when"] = pd.NaT
    frame.loc[5, "town"] = "Rare"
    return frame, y.rename("spent")


def kinds(y):
    return pd.Series(np.select([y < 3.5, y < 4.5], ["low", "middle"], "high"), name="kind")


def weights_of(model):
    content = model._model.to_bytes()
    return content[8 + int.from_bytes(content[:8], "little"):]


class Case(unittest.TestCase):
    """Runs in a scratch folder, and fails at a warning about data that it does not expect."""

    def setUp(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("error", archnn.DataWarning)

    def output_of(self, *command, **options):
        result = subprocess.run(command, capture_output=True, text=True, timeout=1800, **options)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def nnsim(self, line):
        return self.output_of(BUILD / "bin/nnsim", *line.split())

    def python(self, code, **options):
        return self.output_of(sys.executable, "-B", "-c", code, **options)
