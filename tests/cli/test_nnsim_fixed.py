"""--precision fixed16: it trains and predicts as float does, and keeps nnsim's promises."""

import json
import math
import random
import unittest

from nnsim_support import NnsimTest, bare_model, forward, tensors_of
from support import built_with_mpi

FIXED = ("--precision", "fixed16")
NET = ("--hidden", "70,50", "--epochs", 4, "--grid", "1x2")


def table(count, density=1.0, inputs=60):
    """Rows of three classes, whose layers are all wide enough for fixed point but the last."""
    draw = random.Random(1)
    rows = [[round(draw.gauss(0, 1), 3) * (draw.random() < density) for _ in range(inputs)]
            for _ in range(count)]
    return [row + ["abc"[row.index(max(row)) % 3]] for row in rows]


class Training(NnsimTest):
    def weights(self, *flags):
        result = self.json("train", "data.csv", "-o", "model", *flags)
        tensors = tensors_of(self.read("model"))
        return result, [value for name in sorted(tensors) for value in tensors[name][1]]

    def assertFollowsFloat(self, *flags):
        """The weights move as in float, to a hundredth of the way, and yet not with its bits."""
        _, early = self.weights(*flags, "--epochs", 1)
        plain, want = self.weights(*flags, *NET[2:4])
        result, got = self.weights(*flags, *NET[2:4], *FIXED)
        self.assertEqual((plain["precision"], result["precision"]), ("float", "fixed16"))
        self.assertNotEqual(got, want, flags)
        self.assertLess(math.dist(got, want), 0.01 * math.dist(early, want), flags)
        return result["strategy"]

    def test_every_method_follows_float(self):
        self.write("data.csv", table(150))
        for method in "vogl", "sgd", "adam", "adamw", "cg":
            self.assertFollowsFloat(*NET[:2], "--optimizer", method, "--batch", "all")
        self.assertFollowsFloat(*NET[:2], "--scheme", "pssd", "--grid", "1x2")
        self.assertFollowsFloat(*NET[:2], "--optimizer", "sgd", "--members", 2)

    def test_every_step_strategy_follows_float(self):
        sgd = (*NET[:2], *NET[4:], "--optimizer", "sgd", "--scale", "none", "--batch")
        self.write("data.csv", table(600, density=0.1))
        taken = {self.assertFollowsFloat(*sgd, "all")}
        self.write("data.csv", table(600))
        taken |= {self.assertFollowsFloat(*sgd, "all"), self.assertFollowsFloat(*sgd, 70),
                  self.assertFollowsFloat(*sgd, 70, "--dropout", 0.2)}
        self.assertEqual(taken, {"sparse", "gradients", "shared-batch"})

    def test_narrow_layers_and_small_batches_stay_in_float(self):
        self.write("data.csv", table(100))
        for flags in ("--hidden", 8, "--batch", 100), (*NET[:2], "--batch", 1):
            flags += ("--optimizer", "sgd", "--epochs", 2)
            self.assertEqual(self.weights(*flags, *FIXED)[1], self.weights(*flags)[1])

    def test_a_huge_unscaled_column_does_not_drown_the_others(self):
        rows = [[1e5 + 1e4 * row[0]] + row[1:] for row in table(150)]
        flags = (*NET[:2], "--optimizer", "rprop", "--activation", "relu", "--scale", "none",
                 "--epochs", 200, "--test", "data.csv")
        for precision in "fixed16", "float":
            self.assertGreater(self.train(rows, *flags, "--precision", precision)["test_accuracy"],
                               0.95, precision)
        self.assertGreater(self.json("eval", "model", "data.csv", *FIXED)["accuracy"], 0.95)

    def test_scores_are_those_of_the_saved_model(self):
        result = self.train(table(150), *NET, *FIXED, "--optimizer", "rprop", "--test", "data.csv")
        saved = self.json("eval", "model", "data.csv")
        self.assertClose([result["test_loss"]], [saved["loss"]], 1e-6)

    def test_a_checkpoint_goes_on_in_fixed_point(self):
        flags = (*NET[:2], *NET[4:], "--optimizer", "adam", "--batch", 70)
        self.train(table(150), *flags, *FIXED, "--epochs", 4, model="unbroken")
        self.train(table(150), *flags, *FIXED, "--epochs", 2, "--checkpoint", "state")
        self.train(table(150), "--resume", "state", "--epochs", 4)
        self.assertEqual(self.read("model"), self.read("unbroken"))
        self.fails("train", "data.csv", "--resume", "state", "--precision", "float",
                   saying="fixed16", status=2)
        self.train(table(150), *flags, "--epochs", 2, "--checkpoint", "plain")
        self.fails("train", "data.csv", "--resume", "plain", *FIXED, saying="fixed16", status=2)

    @unittest.skipUnless(built_with_mpi(), "this build has no MPI")
    def test_ranks_give_the_bytes_of_one_process(self):
        flags = (*NET, *FIXED, "--optimizer", "adam", "--batch", 70)
        self.train(table(150), *flags, "--workers", 1, model="alone")
        self.train(table(150), *flags, ranks=2)
        self.assertEqual(self.read("model"), self.read("alone"))

    def test_what_has_no_fixed_point_is_refused(self):
        data = self.write("data.csv", table(50))
        self.fails("train", data, *FIXED, "--layout", "spread", saying="replicated", status=2)
        self.fails("train", data, *FIXED, "--model", "cm5", saying="machine model", status=2)

    def test_tables_measure_in_fixed_point_and_say_so(self):
        cell = ("tables", "--table", 2, "--widths", 64, "--patterns", 128, "--repetitions", 1)
        self.assertIn("fastest is in fixed16", self.call(*cell, *FIXED).stdout)
        printed = json.dumps(self.json(*cell, *FIXED))
        self.assertIn('"precision": "fixed16"', printed)
        self.assertIn('"replicated"', printed)


class Prediction(NnsimTest):
    def test_it_matches_plain_loops(self):
        tensors = tensors_of(self.read(self.write("model", bare_model([60, 70, 50, 2]))))
        rows = [row[:-1] for row in table(20)]
        flags = (self.write("data.csv", rows), "--activation", "relu")
        got = self.predict(*flags, *FIXED)
        self.assertNotEqual(got, self.predict(*flags, "--precision", "float"))
        for row, values in zip(got[1:], rows):
            for output, want in zip(row, forward(tensors, values, "relu", "linear")):
                self.assertAlmostEqual(float(output), want, delta=0.03)  # of outputs near 50

    def test_an_ensemble_scores_as_in_float(self):
        self.train(table(150), "--epochs", 3)
        plain = self.json("eval", "model", "data.csv")["loss"]
        fixed = self.json("eval", "model", "data.csv", *FIXED)["loss"]
        self.assertNotEqual(fixed, plain)
        self.assertClose([fixed], [plain], 1e-4)

    def test_a_precision_that_the_model_lacks_is_refused(self):
        self.train(table(50), "--precision", "double", "--epochs", 1)
        for precision in "fixed16", "float":
            self.fails("predict", "model", "data.csv", "--precision", precision,
                       saying=[precision, "is in double"], status=2)
