"""The default model: what it learns, how honest its score is, and that it works as any model."""

import math
import os
import random
import signal

from nnsim_support import NnsimTest, birds, encode_value, forward, plane, schema_of, tensors_of
from support import TIMEOUT, needs_mpi, unsanitized

SMALL = ["--hidden", "32,16", "--epochs", 30]


def shops(count=400, seed=1):
    """Steps in one number, a number with gaps, and a column in which some words are rare."""
    draw = random.Random(seed)
    rows = [["size", "age", "town", "sales"]]
    for i in range(count):
        size, age = round(draw.lognormvariate(0, 1), 3), draw.randrange(40)
        town = f"hamlet{i}" if i % 50 == 7 else draw.choice(["north", "south", "west"])
        sales = 10 * (size > 1) + 5 * (town == "south") + 8 * (i % 9 == 0) + draw.gauss(0, 0.5)
        rows.append([size, "" if i % 9 == 0 else age, town, round(sales, 3)])
    return rows


def noise(count, repeats=1, jitter=0.0):
    """Patients whose class cannot be told from their numbers, each with several rows."""
    draw = random.Random(2)
    rows = []
    for i in range(count):
        numbers, label = [draw.gauss(0, 1) for _ in range(6)], draw.choice(["ill", "well"])
        rows += [[f"p{i}", *(round(x + draw.gauss(0, jitter), 4) for x in numbers), label]
                 for _ in range(repeats)]
    draw.shuffle(rows)
    return [["patient", *"abcdef", "state"]] + rows


def spirals(offset):
    return [[sign * (1.05 - step / 100) * f(step * math.pi / 16) for f in (math.sin, math.cos)]
            + [sign] for step in (i + offset for i in range(96)) for sign in (1, -1)]


class Learning(NnsimTest):
    def test_steps_gaps_and_words_are_learnt_and_the_score_holds_on_new_rows(self):
        result = self.train(shops(), *SMALL[:2], "--test", self.write("test.csv", shops(seed=2)))
        self.assertEqual((result["members"], result["folds"], result["optimizer"]), (6, 6, "adamw"))
        self.assertLess(result["test_rmse"], result["baseline_rmse"] / 4)
        self.assertLess(result["train_rmse"], result["held_out_rmse"])
        self.assertLess(abs(math.log(result["test_rmse"] / result["held_out_rmse"])), 0.4)
        sales = [row[3] for row in shops()[1:]]
        variance = sum((y - sum(sales) / 400) ** 2 for y in sales) / 400
        self.assertClose([result["baseline_rmse"]], [math.sqrt(variance)])

    @unsanitized
    def test_two_spirals(self):
        result = self.train(spirals(0), "--test", self.write("test.csv", spirals(0.5)))
        self.assertGreater(result["test_accuracy"], 0.95)

    def test_a_few_rows_that_repeat_are_all_learnt(self):
        rows = [[word, 10 * i + 0.5] for i, word in enumerate("abcdefghijklmnopqrstuvwxy")] * 20
        result = self.train([["shop", "y"]] + rows, *SMALL)
        self.assertNotIn("held_out_rmse", result)
        self.assertLess(result["train_rmse"], 5)

    def test_a_flag_changes_one_thing(self):
        def said(*flags):
            text = self.call("train", "data.csv", *flags).stderr
            return {part for line in text.splitlines() if line.startswith(("Network", "Training"))
                    for part in line.split(", ")}
        self.write("data.csv", birds())
        usual = said("--epochs", 1)
        for flags, part in ((["--dropout", 0.5], "dropout 0.5"), (["--rate", 0.5], "rate 0.5"),
                            (["--hidden", 9], "Network: 6 members of 6-9-3"),
                            (["--batch", 7], "7 rows a step")):
            self.assertEqual(said("--epochs", 1, *flags) - usual, {part})

    def test_a_named_optimizer_gives_one_plain_net(self):
        for name, batch in ("adam", 32), ("sgd", 32), ("vogl", 90):
            result = self.train(birds(), "--optimizer", name, "--epochs", 1)
            self.assertEqual((result["batch"], result["layers"]), (batch, [5, 32, 3]))
            self.assertFalse({"members", "held_out_loss"} & set(result))
            self.assertIn("0.weight", tensors_of(self.read("model")))

    def test_any_optimizer_can_be_cross_validated(self):
        for name in "vogl", "rprop", "cg", "sgd":
            result = self.train(birds(), "--optimizer", name, "--folds", 3, "--epochs", 30)
            self.assertEqual((result["members"], result["validation_patterns"]), (3, 90))
            self.assertGreater(result["held_out_accuracy"], 0.95)

    def test_ids_are_left_out_unless_kept(self):
        def inputs(name, *flags):
            rows = [[name, *birds()[0]]] + [[i + 1, *row] for i, row in enumerate(birds()[1:])]
            self.train(rows, "--epochs", 1, *flags)
            return [column["name"] for column in schema_of(self.read("model"))["inputs"]]
        self.assertEqual(inputs("bird_id"), inputs("serial"))
        self.assertEqual(inputs("serial"), ["length", "island", "mass"])
        self.assertIn("serial", inputs("serial", "--keep", "serial"))
        self.assertIn("day", inputs("day"))

    def test_no_count_is_predicted_below_zero(self):
        self.train([[i / 7, i // 3] for i in range(90)], *SMALL, "--scale", "standard")
        self.assertEqual(self.predict(self.write("new.csv", [[-50.5]]))[1], ["0"])

    def test_row_weights_decide_between_rows_that_disagree(self):
        rows = [["x", "w", "y"]] + [[i / 50, weight, y] for i in range(100)
                                    for weight, y in ((3, 10.5), (1, -9.5), (0, 30.5))]
        online = ["--optimizer", "sgd", "--batch", 1, "--rate", 1e-4]
        for flags in [], ["--optimizer", "vogl"], online:
            self.train(rows, "--row-weights", "w", "--hidden", 4, "--epochs", 60, *flags)
            self.assertAlmostEqual(float(self.predict(self.write("new.csv", "x\n1\n"))[1][0]), 5.5,
                                   delta=1.5)
        for weight, words in (-1, ["line 3", "weight"]), ("heavy", ["line 3", "heavy"]):
            rows[2][1] = weight
            self.fails("train", self.write("data.csv", rows), "--row-weights", "w", saying=words)

    @unsanitized
    def test_wide_data_costs_no_dense_matrix(self):
        draw = random.Random(1)
        words = [[f"w{draw.randrange(4000)}", i % 2] for i in range(30000)]
        sparse = "".join(f"{i % 2} {1 + i % 2}:1 {draw.randrange(3, 20000)}:1\n"
                         for i in range(6000))
        for name, content in ("words.csv", words), ("sparse.svm", sparse):  # 480 MB if dense
            job = self.start("train", self.write(name, content), "--hidden", 8, "--epochs", 1,
                             "--members", 2, "--grid", "1x1")
            _, status, usage = os.wait4(job.pid, 0)
            self.assertEqual(status, 0, job.stderr.read())
            self.assertLess(usage.ru_maxrss, 150_000)


class Honesty(NnsimTest):
    def held_out(self, rows, *flags):
        return self.train(rows, "--hidden", 64, "--epochs", 40, "--rate", 0.02, "--batch", 32,
                          *flags)["held_out_accuracy"]

    def test_repeated_rows_never_sit_on_both_sides(self):
        for flags in [], ["--validation", 0.5], ["--validation", 0.5, "--optimizer", "adam"]:
            self.assertLess(self.held_out(noise(100, 4), "--ignore", "patient", *flags), 0.7)

    def test_rows_that_differ_only_in_rare_categories_are_repeats(self):
        header, *rows = noise(100, 4)
        rows = [[f"remark{i}" if i % 5 > 2 else "none", *row[1:]] for i, row in enumerate(rows)]
        rows += [[f"other{i}", *row[1:]] for i, row in enumerate(rows[:100])]
        rows = [row for row in rows if row[0] != "none"] + [["none", *[0] * 6, "ill"]] * 3
        self.assertLess(self.held_out([header] + rows, "--categorical", "patient"), 0.7)

    def test_a_group_stays_together(self):
        rows = noise(100, 4, jitter=0.01)
        self.assertGreater(self.held_out(rows, "--ignore", "patient"), 0.85)
        for flags in [], ["--folds", 3], ["--optimizer", "adam", "--validation", 0.5]:
            self.assertLess(self.held_out(rows, "--group", "patient", *flags), 0.7)
        self.fails("train", "data.csv", "--group", "state", "--target", "a", "--folds", 3,
                   saying="there are 2", status=2)

    def test_the_latest_rows_are_held_out(self):
        rows = [[f"{1 + i % 25}/{1 + i // 25}/2024", i % 7, 100.5 if i >= 80 else 0.5]
                for i in range(100)]
        random.Random(1).shuffle(rows)
        for flags in [], ["--optimizer", "adam"]:
            result = self.train([["day", "x", "y"]] + rows, "--split-by", "day", "--epochs", 2,
                                *flags)
            self.assertEqual(result["validation_patterns"], 20)
            self.assertClose([result["baseline_rmse"]], [100])

    def test_the_column_of_a_split_is_not_the_default_target(self):
        rows = [["x", "y", "visit"]] + [[i / 7, i % 9 / 2, i % 5] for i in range(50)]
        for flag in "--split-by", "--group", "--row-weights":
            self.train(rows, flag, "visit", "--epochs", 1)
            self.assertEqual(schema_of(self.read("model"))["targets"][0]["name"], "y")
        self.fails("train", "data.csv", "--group", "y", "--target", "y", saying="groups", status=2)

    def test_held_out_rows_need_some_weight(self):
        self.write("data.csv", [[i / 7, int(i < 80), i % 9 / 2] for i in range(100)])
        self.fails("train", "data.csv", "--split-by", 1, "--row-weights", 2, "--grid", "1x3",
                   saying=["held out", "weight 0"], status=2)

    def test_validation_data_is_scored_as_eval_scores_it(self):
        self.write("other.csv", plane(seed=2))
        for flags in [], ["--optimizer", "adam"]:
            result = self.train(plane(), *SMALL, "--validation-data", "other.csv", *flags)
            self.assertEqual((result["patterns"], result["validation_patterns"]), (80, 80))
            self.assertClose([result["held_out_rmse"]],
                             [self.json("eval", "model", "other.csv")["rmse"]], 1e-4)
        self.write("other.csv", plane(10, seed=2) + plane()[1:])
        self.assertEqual(self.train(plane(), "--epochs", 1, "--validation-data",
                                    "other.csv")["validation_patterns"], 10)

    def test_targets_beyond_the_limits_of_predictions_are_scored_as_they_are(self):
        self.write("higher.csv", [[i / 7, 100.5] for i in range(10)])
        trained = self.train([[i / 7, min(i, 60) / 4] for i in range(90)], *SMALL,
                             "--test", "higher.csv")
        errors = [100.5 - float(y) for y, in self.predict("higher.csv")[1:]]
        self.assertClose([trained["test_rmse"], self.json("eval", "model", "higher.csv")["rmse"]],
                         [math.sqrt(sum(e * e for e in errors) / 10)] * 2)
        self.assertIn("10 such values", self.call("eval", "model", "higher.csv").stderr)
        self.train([[i / 7, i // 3] for i in range(90)], *SMALL, "--loss", "poisson")
        self.fails("eval", "model", self.write("bad.csv", [[1.5, -2]]), saying="negative")

    def test_the_baseline_of_quantiles_answers_those_of_the_training_rows(self):
        rows = [[i / 7, i * i % 101 + i / 128] for i in range(101)]
        for flags, known, held in ([], rows, rows), (["--split-by", 1], rows[:81], rows[81:]):
            result = self.train(rows, "--quantiles", "0.1,0.75", "--epochs", 1, "--scale", "none",
                                "--grid", "1x3", *flags)
            ranked = sorted(y for _, y in known)
            misses = [(level, y - ranked[int(level * len(known))])
                      for level in (0.1, 0.75) for _, y in held]
            self.assertClose([result["baseline_loss"]],
                             [sum(e * (level - (e < 0)) for level, e in misses) / len(misses)])

    def test_noise_is_predicted_no_worse_than_by_guessing(self):
        rows = noise(600)
        result = self.train(rows[:201], *SMALL, "--test",
                            self.write("test.csv", rows[:1] + rows[201:]))
        self.assertLess(result["test_loss"], 1.03 * math.log(2))
        last = self.call("train", "data.csv", "--epochs", 1).stdout.splitlines()[-2:]
        self.assertEqual([line.split()[0] for line in last], ["Held-out", "Baseline"])


class Ensembles(NnsimTest):
    def test_training_prediction_and_export_agree_with_the_documented_format(self):
        rows = shops()
        result = self.train(rows, "--hidden", 5, "--epochs", 2, "--members", 3)
        schema, tensors = schema_of(self.read("model")), tensors_of(self.read("model"))
        size, age, town = schema["inputs"]
        self.assertTrue(size["edges"] and age["marks_missing"] and len(town["rare"]) == 8)
        (target,), want = schema["targets"], []
        for row in rows[1:]:
            inputs = [unit for column, cell in zip(schema["inputs"], row)
                      for unit in encode_value(column, None if cell == "" else cell)]
            want += [y * target["scale"] + target["mean"]
                     for y in forward(tensors, inputs, "relu", "linear")]
        self.assertClose([row[0] for row in self.predict("data.csv")[1:]], want, 1e-4)
        squares = sum((y - row[3]) ** 2 for y, row in zip(want, rows[1:]))
        self.assertClose([result["train_rmse"]], [math.sqrt(squares / 400)], 1e-5)

        exported = self.exported([row[:3] for row in rows[1:]])
        self.assertClose([row[1] for row in exported], want, 1e-4)

    def test_the_bytes_do_not_depend_on_the_grid(self):
        for rows in shops(), birds():
            self.train(rows, "--hidden", 8, "--epochs", 4, "--grid", "1x1", model="alone")
            for grid, env in ("1x2", {}), ("1x7", {}), ("4x8", {}), ("2x2", {"ARCH_PRIVATE": "1"}):
                self.train(rows, "--hidden", 8, "--epochs", 4, "--grid", grid, env=env)
                self.assertEqual(self.read("model"), self.read("alone"), grid)

    @needs_mpi
    def test_the_bytes_do_not_depend_on_the_ranks(self):
        flags = ["--hidden", 8, "--epochs", 4, "--group", "patient"]
        self.train(noise(100, 3), *flags, model="alone")
        for ranks, transport in (2, "tcp"), (3, "shm"):
            self.call("train", "data.csv", *flags, "-o", "model", ranks=ranks, transport=transport)
            self.assertEqual(self.read("model"), self.read("alone"))

    def test_an_interrupted_training_ends_with_the_same_bytes_on_another_grid(self):
        flags = ["--hidden", 4, "--epochs", 4000, "--members", 3]
        self.train(birds(), *flags, model="unbroken")
        job = self.start("train", "data.csv", *flags, "-o", "model", "--checkpoint", "state")
        self.await_line(job, "epoch")
        job.send_signal(signal.SIGINT)
        job.communicate(timeout=TIMEOUT)
        self.call("train", "data.csv", "--resume", "state", "--grid", "1x3", "-o", "model")
        self.assertEqual(self.read("model"), self.read("unbroken"))

    def test_an_ensemble_can_be_trained_further(self):
        self.train(shops(), *SMALL, "--members", 3, model="first")
        again = self.train(shops(seed=2), "--init", "first", "--epochs", 1, "--rate", 1e-9)
        self.assertEqual(again["members"], 3)
        self.assertClose([again["train_rmse"]],
                         [self.json("eval", "first", "data.csv")["rmse"]], 1e-4)
        self.train(shops(), "--init", "first", "--weights-only", "--epochs", 1)
        self.assertEqual(schema_of(self.read("model")), schema_of(self.read("first")))
        for flags in ["--layout", "spread"], ["--scheme", "psbp"], ["--members", 4]:
            self.fails("train", "data.csv", "--init", "first", *flags, status=2,
                       saying="members" if flags[0] == "--members" else "ensemble")
