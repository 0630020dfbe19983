"""nnsim train --scheme."""

import os

from nnsim_support import NnsimTest, birds, plane, tensors_of
from support import FULL, needs_mpi

SCHEMES = ["psbp", "pssd", "ppbp", "ppsd", "pabp", "pasd"]


class Schemes(NnsimTest):
    def test_each_learns_with_its_defaults(self):
        for scheme in SCHEMES:
            result = self.train(birds(), "--scheme", scheme, "--grid", "2x2")
            self.assertEqual((result["scheme"], result["combine"]), (scheme, "sum"))
            self.assertNotIn("optimizer", result)
            self.assertGreater(result["train_accuracy"], 0.95)
            result = self.train(plane(), "--scheme", scheme)
            self.assertNotIn("best_epoch", result)
            self.assertLess(result["train_rmse"], 4)

    def test_pssd_is_steepest_descent_on_the_sum(self):
        flags = ["--epochs", 20, "--precision", "double"]
        self.train(plane(80), *flags, "--scheme", "pssd", "--grid", "4x8", "--rate", 0.001)
        self.train(plane(80), *flags, "--optimizer", "sgd", "--momentum", 0, "--grid", "1x1",
                   "--rate", 0.001 * 80 / 2, "--batch", "all", model="plain")
        want = tensors_of(self.read("plain"))
        for name, (_, values) in tensors_of(self.read("model")).items():
            self.assertClose(values, want[name][1], 1e-12)

    def test_the_default_grid_suits_the_scheme_on_one_core(self):
        def confine():
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        for scheme, grid in ("ppbp", "1x2"), ("psbp", "1x1"):
            result = self.train(birds(), "--scheme", scheme, "--epochs", 1, preexec_fn=confine)
            self.assertEqual(result["grid"], grid)

    def test_a_checkpoint_brings_the_scheme_and_its_grid(self):
        flags = ["--scheme", "ppbp", "--pipelining", 3, "--combine", "mean", "--shuffle",
                 "--momentum", 0.5, "--grid", "1x5"]
        self.train(birds(), *flags, "--epochs", 6, model="unbroken")
        self.train(birds(), *flags, "--epochs", 2, "--checkpoint", "state")
        self.assertEqual(self.predict("data.csv", model="state"), self.predict("data.csv"))
        result = self.train(birds(), "--resume", "state", "--epochs", 6)
        self.assertEqual((result["pipelining"], result["combine"]), (3, "mean"))
        self.assertEqual(self.read("model"), self.read("unbroken"))

    def test_the_model_gives_a_time_and_the_same_net(self):
        flags = ["--scheme", "pabp", "--epochs", 3, "--grid"]
        self.assertNotIn("model_seconds", self.train(birds(), *flags, "2x4", model="real"))
        one, eight = (self.train(birds(), *flags, grid, "--model", "ipsc2")["model_seconds"]
                      for grid in ("1x1", "2x4"))
        self.assertTrue(one / 8 < eight < one / 4)
        self.assertEqual(self.read("model"), self.read("real"))
        self.assertIn("Modelled time", self.call("train", "data.csv", *flags, "2x4",
                                                 env={"ARCH_MODEL": "ipsc2"}).stdout)

    def test_wrong_usage_names_its_cause(self):
        self.write("data.csv", birds())
        for flags, saying in [
            ("--scheme psbp --grid 3x2", ["psbp", "power of two", "not 6"]),
            ("--scheme ppsd --grid 1x1", ["ppsd", "at least 2 nodes"]),
            ("--scheme psbp --optimizer sgd", ["--scheme", "--optimizer"]),
            ("--scheme psbp --layout spread", ["replicated layout"]),
            ("--scheme pssd --batch 8", ["pssd", "batch"]),
            ("--scheme pasd --pipelining 2", ["pipelining factor"]),
            ("--combine mean", ["needs a scheme"]),
            ("--scheme fast", ["psbp"]),
        ]:
            self.fails("train", "data.csv", *flags.split(), "-o", "model", status=2, saying=saying)
        self.assertFiles("data.csv")

    @needs_mpi
    def test_ranks_give_the_same_model(self):
        for scheme in SCHEMES if FULL else ["ppbp"]:
            flags = ["--scheme", scheme, "--grid", "2x4", "--epochs", 4, "--shuffle"]
            self.train(birds(), *flags, model="alone")
            self.train(birds(), *flags, ranks=3)
            self.assertEqual(self.read("model"), self.read("alone"))

    @needs_mpi
    def test_three_ranks_get_a_cube(self):
        grid = self.train(birds(), "--scheme", "pasd", "--epochs", 2, ranks=3)["grid"]
        rows, columns = map(int, grid.split("x"))
        self.assertIn(rows * columns, [2 ** d for d in range(2, 15)])
