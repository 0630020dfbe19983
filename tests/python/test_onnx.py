"""ONNX Runtime, given raw columns, agrees with the library."""

import importlib.util
import pickle
import subprocess
import sys
import unittest
import warnings
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import archnn
from common import BUILD, QUICK, Case, kinds, numbers, shop

CONDA = BUILD / "conda/onnxruntime"
RUNTIME = (sys.executable if importlib.util.find_spec("onnxruntime") else
           CONDA / "bin/python" if (CONDA / "installed").exists() else None)


def raw(column):
    if column.dtype.kind == "M":
        return ((column - np.datetime64(0, "s")) / np.timedelta64(1, "s")).tolist()
    return (column if column.dtype.kind in "fib" else column.astype(object).fillna("")).tolist()


@unittest.skipUnless(importlib.util.find_spec("onnx"), "the package onnx is missing")
class Export(Case):
    def exported(self, model):
        import onnx

        proto = model.to_onnx()
        onnx.checker.check_model(proto, full_check=True)
        return proto

    def test_an_array_is_one_input_and_a_frame_one_for_each_column(self):
        frame, y = shop()
        for X, names in (frame, list(frame)), (numbers(400)[0], ["X"]):
            graph = self.exported(archnn.Regressor(**QUICK).fit(X, y)).graph
            self.assertEqual([each.name for each in graph.input], names)

    def test_an_array_with_text_is_refused(self):
        frame, y = shop()
        model = archnn.Regressor(**QUICK).fit(frame.to_numpy(), y)
        self.assertRaisesRegex(ValueError, r"X\[:, 2\] holds text", model.to_onnx)


@unittest.skipUnless(importlib.util.find_spec("onnx") and RUNTIME, "ONNX or its runtime is missing")
class Agreement(Case):
    exported = Export.exported

    @classmethod
    def setUpClass(cls):
        cls.runner = cls.enterClassContext(subprocess.Popen(
            [RUNTIME, "-E", Path(__file__).with_name("onnx_runner.py")], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE))

    def assert_agrees(self, model, X):
        columns = {"X": X.tolist()} if isinstance(X, np.ndarray) else {c: raw(X[c]) for c in X}
        pickle.dump((self.exported(model).SerializeToString(), columns), self.runner.stdin, 4)
        self.runner.stdin.flush()
        outputs = pickle.load(self.runner.stdout)
        if isinstance(model, archnn.Classifier):
            assert_allclose(outputs[1], model.predict_proba(X), rtol=0, atol=1e-5)
            assert_array_equal(outputs[0], model.predict(X))
        else:
            self.assertEqual(np.shape(outputs[0]), model.predict(X).shape)
            assert_allclose(outputs[0], model.predict(X), rtol=1e-5, atol=1e-5)

    def test_frames_with_values_that_training_never_saw(self):
        frame, y = shop(2000)
        new = frame.assign(price=frame.price * 50, items=frame["items"].where(frame.member) + 1)
        new.loc[:2, "town"] = ["Bonn", "?", "Rare"]
        warnings.filterwarnings("ignore", ".*unseen in training")
        for model, targets in [
                (archnn.Classifier(epochs=3), kinds(y)),
                (archnn.Classifier(**QUICK, activation="logistic"), np.c_[y > 4, y > 5]),
                (archnn.Classifier(**QUICK, categorical="items"), y > 4),
                (archnn.Regressor(**QUICK, precision="double", activation="tanh"), y),
                (archnn.Regressor(**QUICK, loss="poisson"), y.clip(0).round()),
                (archnn.Regressor(**QUICK, quantiles=[0.4, 0.5, 0.6]), np.c_[y, -y]),
                (archnn.Regressor(epochs=3, optimizer="adam", hidden=()), y)]:
            with self.subTest(model):
                self.assert_agrees(model.fit(frame, targets), new)

    def test_arrays(self):
        X, y = numbers(1000, 5)
        X[:, 0] += 1e6
        X[:, 2], X[:, 3] = X[:, 2].round(), np.nan
        X[::9, 1:3] = np.nan
        for array in X, X.astype(np.float32):
            self.assert_agrees(archnn.Regressor(**QUICK, categorical=2).fit(array, y), array)
            self.assert_agrees(archnn.Classifier(**QUICK).fit(array, (y > 0) * 7), array)

    def test_a_model_of_nnsim_with_its_marks_of_missing_values(self):
        frame, y = shop()
        frame = frame.fillna({"price": -999, "town": "unknown"})
        frame.assign(y=y).to_csv("shop.csv", index=False)
        self.nnsim("train shop.csv --missing -999 --missing unknown --epochs 3 -o model")
        self.assert_agrees(archnn.load("model"), frame)
