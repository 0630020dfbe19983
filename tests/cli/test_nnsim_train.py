"""nnsim train and nnsim bench."""

import math
import xml.etree.ElementTree as ElementTree

from nnsim_support import NnsimTest, bare_model, birds, forward, plane, tensors_of
from support import npy_bytes

XOR = "4 2 1\n0 0\n0\n0 1\n1\n1 0\n1\n1 1\n0\n"


class Training(NnsimTest):
    def test_a_table_just_works(self):
        self.write("data.csv", birds())
        self.write("test.csv", birds(30, seed=2))
        result = self.call("train", "data.csv", "--target", "kind", "--test", "test.csv", "-o", "m")
        self.assertRegex(result.stderr, r"epoch \d+/\d+  error \S+ .*rate \S+  \d+ MCUPS .* left")
        self.assertRegex(result.stdout, r"MCUPS\n(.*\n)*Test accuracy: (100|9\d)\.\d\d% on 30 rows")
        self.assertFiles("data.csv", "test.csv", "m")

    def test_json_has_the_fixed_keys_and_agrees_with_eval(self):
        for rows, key in ((birds, "accuracy"), (plane, "rmse")):
            test = self.write("test.csv", rows(30, seed=2))
            result = self.train(rows(), "--test", test, "--epochs", 6, "--optimizer", "vogl")
            self.assertEqual(len(result["history"]), 6)
            self.assertLessEqual({"seconds", "mcups", "grid", "layout", "kernel"}, set(result))
            score = self.json("eval", "model", test)
            self.assertClose([result["test_" + key], result["test_loss"]],
                             [score[key], score["loss"]], 1e-4)

    def test_the_grid_follows_flag_then_environment_then_layout(self):
        def grid(*flags, setting=""):
            return self.train(XOR, "--epochs", 1, *flags, env={"ARCH_GRID": setting})["grid"]
        self.assertEqual(grid("--layout", "spread"), "4x8")
        self.assertEqual(grid("--layout", "spread", setting="3x5"), "3x5")
        self.assertEqual(grid("--grid", "2x3", setting="3x5"), "2x3")
        self.assertEqual(grid(), grid("--grid", "auto", "--layout", "spread", setting="3x5"))

    def test_a_first_layer_divided_by_units_has_the_bits_of_one_divided_by_rows(self):
        rows = [[(i * i + 7 * j * i + j) % 23 for j in range(300)] + ["ab"[i % 2]]
                for i in range(50)]
        for private in "01":
            self.train(rows, "--hidden", 64, "--activation", "relu", "--batch", 32, "--epochs", 3,
                       "--grid", "1x2", model=private, env={"ARCH_PRIVATE": private})
        self.assertEqual(self.read("0"), self.read("1"))

    def test_the_model_does_not_depend_on_the_workers(self):
        for layout in ("spread", "replicated"):
            for workers in (1, 2, 7):
                result = self.train(birds(), "--layout", layout, "--grid", "4x8", "--epochs", 5,
                                    "--workers", workers, model=f"on{workers}")
                self.assertEqual((result["layout"], result["workers"]), (layout, workers))
            self.assertEqual(len({self.read(f"on{workers}") for workers in (1, 2, 7)}), 1)

    def test_every_training_flag_has_an_effect(self):
        base = {"--optimizer": "sgd", "--epochs": 4, "--batch": 16, "--hidden": 5}
        changes = [
            ("--seed", 0), ("--seed", 1), ("--optimizer", "adam"), ("--epochs", 5),
            ("--batch", "all"), ("--hidden", "none"), ("--hidden", "5,4"), ("--rate", 0.2),
            ("--schedule", "cosine"), ("--momentum", 0), ("--weight-decay", 0.1),
            ("--dropout", "30%"), ("--class-weights", "1,2,5"), ("--class-weights", "gull=3"),
            ("--validation", 0.2), ("--activation", "relu"), ("--output-activation", "logistic"),
            ("--loss", "mse"), ("--scale", "none"), ("--ignore", "mass"), ("--target", "2"),
            ("--precision", "double"),
        ]
        seen = {}
        for flag, value in changes:
            self.train(birds(), *(word for pair in {**base, flag: value}.items() for word in pair))
            weights = tensors_of(self.read("model"))["0.weight"][1]
            self.assertEqual(seen.setdefault(weights, (flag, value)), (flag, value))

    def test_the_first_error_is_that_of_the_initial_weights(self):
        inputs, targets = [[0.5, -1], [2, 0.25], [-1, 1]], [[0.1], [-0.7], [0.4]]
        tensors = tensors_of(self.read(self.write("start", bare_model([2, 3, 1]))))
        result = self.json("train", self.write("x.npy", npy_bytes(inputs)), "--targets",
                           self.write("y.npy", npy_bytes(targets)), "--init", "start", "--scale",
                           "none", "--optimizer", "vogl", "--precision", "double", "--epochs", 1)
        errors = [(forward(tensors, x, "tanh", "linear")[0] - t[0]) ** 2
                  for x, t in zip(inputs, targets)]
        self.assertClose(result["history"], [sum(errors) / 3], 1e-12)

    def test_init_keeps_the_scaling_unless_told_otherwise(self):
        def inputs_after(*flags):
            self.train(plane(seed=2), "--epochs", 1, "--init", "first", *flags)
            return self.json("info", "model")["inputs"]
        self.train(plane(), "--epochs", 1, model="first")
        self.assertEqual(inputs_after(), self.json("info", "first")["inputs"])
        self.assertNotEqual(inputs_after("--weights-only"), self.json("info", "first")["inputs"])
        inputs_after("--target", "Height", "--task", "regress")
        for flags in (["--target", "x"], ["--target", "2-3"], ["--ignore", "2"],
                      ["--ignore", "x-y"], ["--categorical", "X"], ["--scale", "none"]):
            self.fails("train", "data.csv", "--init", "first", *flags,
                       saying=["differs from how", f"see {flags[0]}", "--weights-only"], status=2)
        self.fails("train", "data.csv", "--init", "first", "--target", "z", status=2,
                   saying="no column 'z'")

    def test_a_test_file_need_not_have_the_columns_that_flags_name(self):
        test = self.write("test.csv", [[row[2], row[1]] for row in plane(seed=2)])
        self.assertIn("test_rmse", self.train(plane(), "--ignore", "x", "--target", 3, "--epochs",
                                              1, "--test", test))

    def test_doubtful_settings_draw_a_warning(self):
        def warning(*flags):
            return self.call("train", self.write("data.csv", plane()), "-q", "--epochs", 2,
                             "--optimizer", "vogl", *flags).stderr
        self.assertEqual(warning("--checkpoint", "state", "--grid", "1x3"), "")
        self.assertEqual(warning("--resume", "state"), "")
        self.assertIn("on a 1x3 grid", warning("--resume", "state", "--grid", "2x1"))
        self.assertIn("replicated layout", warning("--resume", "state", "--layout", "spread"))
        self.assertIn("taking tanh", warning("--init", self.write("bare", bare_model([2, 3, 1]))))

    def test_numbers_are_scaled_to_where_the_output_units_reach(self):
        for unit in "tanh", "logistic", "relu":
            result = self.train(plane(), "--output-activation", unit, "--optimizer", "adam",
                                "--rate", 0.01, "--epochs", 500, "--test", "data.csv")
            self.assertLess(result["test_rmse"], 2, unit)  # the heights have a deviation of 22
            self.assertClose([self.json("eval", "model", "data.csv")["rmse"]],
                             [result["test_rmse"]], 1e-3)
        self.fails("train", "data.csv", "--target", "2,3", "--output-activation", "softmax",
                   saying="--scale", status=2)

    def test_under_a_machine_model_each_time_says_whose_it_is(self):
        result = self.call("train", self.write("data.csv", birds()), "--epochs", 2,
                           env={"ARCH_MODEL": "ipsc2"})
        self.assertRegex(result.stdout, r"MCUPS, on this computer.*\nModelled time .* on ipsc2")
        self.assertIn("this computer's", result.stderr)

    def test_a_generated_task_is_learned(self):
        result = self.json("train", "--generate", "400,20,4", "--epochs", 30)
        self.assertEqual((result["layers"][0], result["layers"][-1]), (20, 4))
        self.assertGreater(result["test_accuracy"], 0.6)

    def test_the_plot_shows_both_curves_and_the_kept_epoch(self):
        result = self.train(birds(), "--validation", "20%", "--epochs", 20, "--plot", "curves.svg")
        errors = result["validation_history"]
        self.assertEqual(errors[result["best_epoch"] - 1], min(errors))
        texts = set(ElementTree.fromstring(self.read("curves.svg")).itertext())
        self.assertLessEqual({"epoch", "training", "validation", "kept"}, texts)

    def test_a_file_that_cannot_be_used_is_named_and_the_earlier_model_stays(self):
        self.write("model", "earlier")
        self.write("x.npy", npy_bytes([[1, 2], [3, 4], [5, 7]]))
        self.write("y.npy", npy_bytes([[0.5], [1.5]]))
        self.write("cut.npy", self.read("x.npy")[:-5])
        self.write("cut", bare_model([1, 3, 1])[:-5])
        for line, words in {"absent.csv": ["absent.csv", "No such file"],
                            "cut.npy": ["cut.npy"],
                            "x.npy --targets y.npy": ["x.npy", "y.npy", "3", "2"],
                            "x.npy --test absent": ["absent"],
                            "x.npy --init cut": ["cut"],
                            "x.npy --plot no/curves.svg": ["no/curves.svg"]}.items():
            with self.subTest(line):
                result = self.fails("train", *line.split(), "-o", "model", saying=words)
                self.assertNotIn("epoch", result.stderr)
        self.assertEqual(self.read("model"), b"earlier")
        self.assertFiles("model", "x.npy", "y.npy", "cut.npy", "cut")


class Checkpoints(NnsimTest):
    FLAGS = "--optimizer adam --batch 8 --dropout 0.1 --hidden 8 --seed 5 --grid 1x3".split()

    def test_a_finished_run_can_be_extended(self):
        self.train(birds(), *self.FLAGS, "--epochs", 9, model="unbroken")
        self.train(birds(), *self.FLAGS, "--epochs", 4, "--checkpoint", "state")
        result = self.train(birds(), "--resume", "state", "--epochs", 9)
        self.assertEqual((result["grid"], len(result["history"])), ("1x3", 9))
        self.assertEqual(self.read("model"), self.read("unbroken"))
        self.fails("train", "data.csv", "--resume", "model", saying="not a checkpoint", status=2)

    def test_a_resumed_run_times_only_its_own_epochs(self):
        self.train(birds(), *self.FLAGS, "--epochs", 4, "--checkpoint", "state")
        resume = ("train", "data.csv", "--resume", "state")
        self.assertIn("Trained for 5 more epochs in", self.call(*resume, "--epochs", 9).stdout)
        self.assertIn("Nothing was left to train after epoch 4", self.call(*resume).stdout)

    def test_a_flag_that_contradicts_the_checkpoint_is_refused_also_if_it_is_the_default(self):
        pairs = {"--dropout": (0.5, 0), "--schedule": ("cosine", "constant"), "--seed": (77, 0),
                 "--momentum": (0.5, 0), "--weight-decay": (0.1, 0), "--validation": (0.2, 0),
                 "--batch": (8, "all"), "--scale": ("none", "standard"),
                 "--precision": ("double", "float")}
        first = [word for flag, (kept, _) in pairs.items() for word in (flag, kept)]
        self.train(birds(), *first, "--epochs", 2, "--checkpoint", "state")
        self.train(birds(), *first, "--epochs", 3, "--resume", "state")
        for flag, (_, other) in pairs.items():
            self.fails("train", "data.csv", "--resume", "state", flag, other, status=2,
                       saying=flag.split("-")[-1])
        self.fails("train", self.write("other", birds(seed=2)), "--resume", "state",
                   saying="other data")

    def test_defaults_may_be_repeated_to_a_checkpoint(self):
        flags = ["--dropout", 0, "--schedule", "constant", "--seed", 0, "--scale", "standard"]
        self.train(birds(), "--optimizer", "vogl", "--epochs", 2, "--checkpoint", "state")
        result = self.train(birds(), *flags, "--epochs", 3, "--resume", "state")
        self.assertEqual((result["optimizer"], result["epochs"]), ("vogl", 3))


class Bench(NnsimTest):
    def test_mcups_count_weights_and_patterns(self):
        for batch in (64, 1):
            result = self.json("bench", "--layers", "20,8,3", "--patterns", 64, "--batch", batch,
                               "--repetitions", 3, "--seconds", 0.01)
            updates = (20 * 8 + 8 * 3) * batch
            self.assertTrue(math.isclose(result["mcups"], updates / result["step_seconds"] / 1e6))
            self.assertTrue(0 < result["min_mcups"] <= result["mcups"] <= result["max_mcups"])
