"""nnsim on public data, and beside PyTorch. Each test is skipped where its material is absent."""

import importlib.util
import statistics
import unittest
from pathlib import Path

from nnsim_support import NnsimTest, birds
from support import DATA, full_only, needs_data

FASHION = Path("/usr/share/datasets/fashion-mnist")


@needs_data
class PublicData(NnsimTest):
    def median_accuracy(self, train, test, *flags):
        return statistics.median(
            self.json("train", DATA / train, "--test", DATA / test, "--seed", seed,
                      *flags)["test_accuracy"] for seed in (1, 2, 3))

    def test_the_defaults_come_within_a_point_of_scikit_learn(self):
        for name, theirs in (("thyroid", 0.982), ("mushroom", 1), ("diabetes", 0.745)):
            with self.subTest(name):
                ours = self.median_accuracy(f"fann/{name}.train", f"fann/{name}.test")
                self.assertGreaterEqual(ours, theirs - 0.01)

    def test_the_vowels_reach_the_published_figure(self):
        ours = self.median_accuracy("vowel/vowel-context-train.data",
                                    "vowel/vowel-context-test.data", "--ignore", "1-3")
        self.assertGreaterEqual(ours, 0.51)

    def test_tables_need_no_preparation(self):
        for name, flags, rows, least in (("csv/penguins.csv", ["--target", "species"], 344, 0.97),
                                         ("csv/iris.data", [], 150, 0.95),
                                         ("csv/breast-cancer-wisconsin.data", [], 699, 0.95),
                                         ("libsvm/heart_scale", [], 270, 0.8)):
            with self.subTest(name):
                self.call("train", DATA / name, *flags, "-o", "model")
                self.assertEqual(len(self.predict(DATA / name)), 1 + rows)
                self.assertGreaterEqual(self.json("eval", "model", DATA / name)["accuracy"], least)


@full_only
@unittest.skipUnless(FASHION.is_dir(), "no Fashion-MNIST")
class Fashion(NnsimTest):
    def accuracy(self, flags):
        return self.json("train", FASHION / "train-images-idx3-ubyte.gz",
                         "--targets", FASHION / "train-labels-idx1-ubyte.gz",
                         "--test", FASHION / "t10k-images-idx3-ubyte.gz",
                         "--test-targets", FASHION / "t10k-labels-idx1-ubyte.gz",
                         *flags.split())["test_accuracy"]

    def test_vogl_on_spread_matrices(self):
        flags = "--hidden 64 --optimizer vogl --epochs 50 --layout spread"
        self.assertGreaterEqual(self.accuracy(flags), 0.83)

    def test_adam(self):
        flags = "--hidden 256,128 --activation relu --optimizer adam --batch 128 --epochs 10"
        self.assertGreaterEqual(self.accuracy(flags), 0.875)


@unittest.skipUnless(all(map(importlib.util.find_spec, ("torch", "safetensors"))), "no PyTorch")
class PyTorch(NnsimTest):
    def test_it_loads_a_model_and_agrees_with_predict(self):
        import torch
        from safetensors.torch import load_file

        rows = [row for row in birds() if "NA" not in row]
        for name, unit in (("tanh", torch.nn.Tanh), ("relu", torch.nn.ReLU),
                           ("logistic", torch.nn.Sigmoid)):
            self.train(rows, "--hidden", "20,9", "--activation", name, "--epochs", 15)
            net = torch.nn.Sequential(torch.nn.Linear(5, 20), unit(), torch.nn.Linear(20, 9),
                                      unit(), torch.nn.Linear(9, 3), torch.nn.Softmax(-1))
            net.load_state_dict(load_file(self.folder / "model"))
            length, island, mass = self.json("info", "model")["inputs"]
            for row, ours in zip(rows[1:], self.predict("data.csv", "--probabilities")[1:]):
                inputs = [(row[0] - length["mean"]) / length["scale"],
                          *(float(row[1] == category) for category in island["categories"]),
                          (row[2] - mass["mean"]) / mass["scale"]]
                self.assertClose(ours[1:], net(torch.tensor(inputs)).tolist())
