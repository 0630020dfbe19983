"""Faults that users report against other trainers. The decimal-comma locale is in tests/nn."""

import math
import xml.etree.ElementTree as ElementTree

from nnsim_support import NnsimTest, birds, plane


class Faults(NnsimTest):
    def test_a_constant_column_gives_finite_outputs(self):
        self.train("5,0,a\n5,1,b\n")
        _, (label, *shares) = self.predict(self.write("new.csv", "6,1\n"), "--probabilities")
        self.assertIn(label, "ab")
        self.assertAlmostEqual(sum(map(float, shares)), 1)

    def test_numeric_labels_come_out_as_they_went_in(self):
        for labels in (["-1", "+1"], ["2", "4"], list("345678")):
            rows = [[i + step / 50, label] for i, label in enumerate(labels) for step in range(6)]
            self.train(rows)
            self.assertEqual(self.predict("data.csv")[1:], [row[1:] for row in rows])

    def test_a_confident_mistake_has_a_finite_loss(self):
        swapped = self.write("swapped.csv", "10000,b\n-10000,a\n")
        for flags in ([], ["--hidden", "none"], ["--activation", "relu"]):
            trained = self.train("10000,a\n-10000,b\n", "--scale=none", "--test", swapped, *flags)
            result = self.json("eval", "model", swapped)
            self.assertEqual(result["accuracy"], 0)
            self.assertTrue(0.7 < result["loss"] < math.inf)
            self.assertClose([result["loss"]], [trained["test_loss"]])

    def test_a_tiny_deviation_survives_saving_and_loading(self):
        for base in (0, 1):
            rows = [[repr(base + (i - 9.5) * 2e-9), "ab"[i >= 10]] for i in range(20)]
            trained = self.train(rows)
            loaded = self.json("eval", "model", "data.csv")
            self.assertEqual(loaded["accuracy"], 1)
            self.assertClose([loaded["loss"]], [trained["train_loss"]], 1e-6)

    def test_divergence_is_reported_and_the_earlier_model_stays(self):
        self.write("model", "earlier")
        result = self.call("train", self.write("data.csv", plane()), "--optimizer", "sgd", "--rate",
                           10, "--scale", "none", "-o", "model", status=1)
        self.assertRegex(result.stderr, r"Diverged at epoch \d+")
        self.assertEqual(self.read("model"), b"earlier")
        self.assertFiles("data.csv", "model")

    def test_a_mismatch_gives_both_numbers(self):
        def fann(rows, inputs):
            return f"{rows} {inputs} 1\n" + "".join(
                f"{i} " * inputs + f"\n{i % 2}\n" for i in range(min(rows, 3)))
        self.assertRegex(self.call("train", self.write("short", fann(4, 2)), status=1).stderr,
                         r"short.*(\b4\b.*\b3\b|\b3\b.*\b4\b)")
        self.train(fann(3, 8), "--epochs", 1)
        for command in (["predict", "model"], ["eval", "model"], ["train", "--init", "model"],
                        ["train", "--weights-only", "--init", "model"]):
            result = self.call(*command, self.write("wide", fann(3, 21)), status=1)
            self.assertRegex(result.stderr.splitlines()[-1], r"\b8\b.*\b21\b|\b21\b.*\b8\b")

    def test_a_sorted_table_has_every_class_in_both_parts(self):
        # Inputs near zero leave the net only the classes' shares to learn. Its error is then their
        # entropy, which both parts have only if both hold the classes in the same shares.
        rows = [[(i + 1) * 1e-12, label] for i, label in enumerate("a" * 35 + "b" * 10 + "c" * 5)]
        entropy = -sum(share * math.log(share) for share in (0.7, 0.2, 0.1))
        for seed in range(3):
            result = self.train(rows, "--validation", 0.2, "--optimizer", "vogl", "--epochs", 100,
                                "--patience", 100, "--seed", seed, "--scale", "none")
            self.assertEqual(result["validation_patterns"], 10)
            self.assertClose([min(result["history"]), min(result["validation_history"])],
                             [entropy, entropy], 1e-4)

    def test_an_output_is_not_named_as_a_format_that_it_does_not_have(self):
        self.train(birds(), "--epochs", 1)
        self.call("memory", "store", self.write("bits", "1010\n"), "-o", "memory")
        for line in ("export model -o m.onnx", "predict model data.csv -o p.parquet",
                     "predict model data.csv -o p.CSV.GZ", "train data.csv -o m.pt",
                     "train data.csv --plot curves.png", "train data.csv --checkpoint s.npz",
                     "memory store bits -o m.h5", "memory recall memory bits -o r.png"):
            self.fails(*line.split(), saying=[line.split()[-1], "misnamed"], status=2)
        self.assertFiles("data.csv", "model", "bits", "memory")
        for line in ("export model -o m.h", "predict model data.csv -o p.txt",
                     "train data.csv --epochs 1 -o v1.2", "train data.csv --epochs 1 -o m.model"):
            self.call(*line.split())

    def test_the_flags_take_as_many_layers_as_a_net_may_have(self):
        result = self.train(birds(), "--hidden", ",".join("2" * 255), "--epochs", 1)
        self.assertEqual(len(result["layers"]), 257)
        self.fails("train", "data.csv", "--hidden", ",".join("2" * 256), saying="255", status=2)
        self.call("bench", "--layers", ",".join("2" * 257), "--patterns", 4, "--repetitions", 1)

    def test_labels_and_names_stay_text(self):
        names = {"auk": "=1+1", "gull": "<b>", "tern": '"*/"""', "kind": "=<b>&kind"}
        self.train([[*row[:3], names[row[3]]] for row in birds()], "--plot", "curves.svg")
        header, *rows = self.predict("data.csv", "--keep", 4, "--probabilities")
        self.assertEqual({cell for row in rows for cell in row[:2]}, {"'=1+1", "<b>", '*/"'})
        self.assertFalse([name for name in header if name[0] in "=+-@"])
        self.assertIn(["=1+1"], self.predict("data.csv", "--verbatim"))
        texts = "".join(ElementTree.fromstring(self.read("curves.svg")).itertext())
        self.assertIn("=<b>&kind", texts)
