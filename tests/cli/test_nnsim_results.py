"""nnsim predict, eval, info and export."""

import itertools
import math
import signal
import struct
import subprocess

from nnsim_support import NnsimTest, bare_model, birds, forward, plane, tensors_of

ROWS = [[0.5, -1, 2], [30, 0.25, -40], [-1, 1, 0]]
UNITS = [("tanh", "softmax"), ("relu", "linear"), ("logistic", "tanh"), ("linear", "logistic")]


class Predict(NnsimTest):
    def test_a_model_of_pytorchs_matches_plain_loops(self):
        tensors = tensors_of(self.read(self.write("model", bare_model([3, 19, 5, 2]))))
        data = self.write("data.csv", ROWS)
        self.fails("predict", "model", data, saying="--activation", status=2)
        for hidden, output in UNITS:
            flags = ["--activation", hidden, "--output-activation", output]
            got = self.predict(data, *flags, *["--probabilities"] * (output == "softmax"))
            for row, values in zip(got[1:], ROWS):
                self.assertClose(row[-2:], forward(tensors, values, hidden, output))

    def test_scores_are_not_passed_off_as_probabilities(self):
        self.train(birds(), "--output-activation", "linear", "--epochs", 1)
        said = self.call("predict", "model", "data.csv", "--probabilities", "-q").stderr
        self.assertIn("scores rather than probabilities", said)

    def test_columns_match_by_name_or_position_with_or_without_the_target(self):
        rows = birds(400)
        self.train(rows, "--epochs", 30)
        expected = self.predict("data.csv", "--probabilities")
        self.assertEqual(expected[0], ["kind", "p(auk)", "p(gull)", "p(tern)"])
        self.assertGreater(sum(a[0] == b[3] for a, b in zip(expected, rows)), 390)
        for other in ([row[2::-1] for row in rows], [row[:3] for row in rows[1:]], rows[1:]):
            self.write("new.csv", other)
            self.assertEqual(self.predict("new.csv", "--probabilities"), expected)
        kept = self.predict("data.csv", "--probabilities", "--keep", "island,4")
        self.assertEqual(kept[0][:3], ["island", "kind", "predicted(kind)"])
        self.assertEqual(kept[1:], [[a[1], a[3], *b] for a, b in zip(rows[1:], expected[1:])])

    def test_an_unseen_category_draws_a_warning(self):
        self.train(birds(), "--epochs", 30)
        data = self.write("new.csv", "length,island,mass\n56,atlantis,5800\n")
        result = self.call("predict", "model", data, "--quiet")
        self.assertEqual(result.stdout, "kind\ntern\n")
        self.assertRegex(result.stderr, "warning: .*atlantis")

    def test_a_row_with_an_unseen_label_counts_as_wrong(self):
        rows = birds()
        self.train(rows, "--epochs", 30)
        known = self.json("eval", "model", "data.csv")
        self.assertGreater(known["accuracy"], 0.9)
        self.write("more.csv", rows + [[*row[:3], "emu"] for row in rows[1:31]])
        more = self.json("eval", "model", "more.csv")
        self.assertEqual((more["rows"], more["loss"]), (120, known["loss"]))
        self.assertAlmostEqual(more["accuracy"], known["accuracy"] * 90 / 120)
        tested = self.json("train", "data.csv", "--epochs", 30, "--test", "more.csv")
        self.assertAlmostEqual(tested["test_accuracy"], more["accuracy"])
        said = self.call("eval", "model", "more.csv", "-q")
        self.assertIn(f"Accuracy: {100 * more['accuracy']:.2f}% on 120 rows", said.stdout)
        self.assertRegex(said.stderr, "warning: .*'emu'.*30 such rows")

    def test_csv_json_and_npy_hold_the_same_values_in_original_units(self):
        rows = plane()
        self.train(rows, "--optimizer", "vogl", "--epochs", 200)
        header, *values = [row[0] for row in self.predict("data.csv")]
        self.assertEqual(header, "height")
        self.assertClose(values, [row[2] for row in rows[1:]], 2e-3)
        listed = self.json("predict", "model", "data.csv")["predictions"]
        self.assertClose([row["values"][0] for row in listed], values, 1e-8)
        self.assertEqual(self.json("predict", "model", "data.csv", "-o", "out.npy"), {"rows": 80})
        self.assertIn(b"(80, 1)", self.read("out.npy")[:128])
        self.assertClose(struct.unpack("80d", self.read("out.npy")[128:]), values, 1e-8)

    def test_a_failure_or_a_signal_leaves_the_earlier_output(self):
        self.train(plane(), "--epochs", 1, "--scale", "standard")
        self.write("out.csv", "earlier")
        for cell, words in (("oops", ["data.csv", "501", "oops"]), (1e300, ["row 500"])):
            self.write("data.csv", [["x", "y"]] + [[1, 2]] * 499 + [[cell, cell]])
            self.fails("predict", "model", "data.csv", "-o", "out.csv", saying=words)

        process = self.start("predict", "model", "-", "-o", "out.csv", stdin=subprocess.PIPE)
        while not self.is_writing(process):
            process.stdin.write("1,2\n" * 20000)
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual(self.read("out.csv"), b"earlier")
        self.assertFiles("model", "data.csv", "out.csv")


class Eval(NnsimTest):
    def test_classes_are_scored_as_predict_says(self):
        rows = birds()
        self.train(rows, "--optimizer", "sgd", "--epochs", 3)
        labels = ["auk", "gull", "tern"]
        predicted = self.predict("data.csv", "--probabilities")[1:]
        pairs = [(row[3], guess[0]) for row, guess in zip(rows[1:], predicted)]
        matrix = [[pairs.count((actual, guess)) for guess in labels] for actual in labels]
        loss = -sum(math.log(float(guess[1 + labels.index(row[3])]))
                    for row, guess in zip(rows[1:], predicted)) / 90

        result = self.json("eval", "model", "data.csv")
        self.assertEqual(result["confusion"], matrix)
        self.assertClose([result["loss"], result["accuracy"]],
                         [loss, sum(a == b for a, b in pairs) / 90])
        self.assertClose([entry["recall"] for entry in result["classes"]],
                         [matrix[i][i] / 30 for i in range(3)])
        self.assertRegex(self.call("eval", "model", "data.csv").stdout,
                         r"precision +recall(.*\n)+gull +%d +%d +%d\n" % tuple(matrix[1]))

    def test_numbers_are_scored_as_predict_says(self):
        self.train(plane(), "--epochs", 5)
        actual = [row[2] for row in plane()[1:]]
        errors = [float(row[0]) - value for row, value in zip(self.predict("data.csv")[1:], actual)]
        squared = sum(error ** 2 for error in errors)
        variation = sum((value - sum(actual) / 80) ** 2 for value in actual)
        result = self.json("eval", "model", "data.csv")
        self.assertClose([result[key] for key in ("rmse", "mae", "r2")],
                         [math.sqrt(squared / 80), sum(map(abs, errors)) / 80,
                          1 - squared / variation])
        self.assertRegex(self.call("eval", "model", "data.csv").stdout, "RMSE +MAE +R²\nheight ")


class Info(NnsimTest):
    def test_a_model_is_described(self):
        self.train(birds(), "--hidden", 7, "--activation", "relu", "--epochs", 1, "--optimizer",
                   "vogl")
        info = self.json("info", "model")
        self.assertEqual((info["layers"], info["parameters"]), ([5, 7, 3], 6 * 7 + 8 * 3))
        self.assertEqual(info["labels"], ["auk", "gull", "tern"])
        self.assertCountEqual(info["inputs"][1]["categories"], ["north", "south", "east"])
        self.assertClose([info["inputs"][2]["mean"]], [sum(row[2] for row in birds()[1:]) / 90])
        self.assertRegex(self.call("info", "model").stdout, "(?s)5-7-3.*relu.*gull.*island.*north")

    def test_what_is_no_model_is_refused_by_every_command(self):
        self.write("data.csv", plane())
        self.write("cut", bare_model([2, 1])[:-1])
        for model, line in itertools.product(("absent", "data.csv", "cut"), (
                "info {}", "export {}", "predict {} data.csv", "eval {} data.csv")):
            self.fails(*line.format(model).split(), saying=model)


class Export(NnsimTest):
    def test_raw_rows_agree_with_predict_and_labels_stay_text(self):
        labels = {"auk": '"*/"""', "gull": "??/\\", "tern": "$@%sé", "kind": "kind"}
        self.train([[*row[:3], labels[row[3]]] for row in birds()], "--missing=-9", "--epochs=20")
        rows = [row[:3] for row in birds(30, seed=2)]
        rows += [["?", "", "-9"], [" 4.8e1 ", " east ", "+4900."], [50, "atlantis", "NA"],
                 ["None", "None", "-9.0"]]
        expected = self.predict(self.write("new.csv", rows), "--verbatim", "--probabilities")[1:]
        *got, refused = self.exported(rows[1:] + [["4x", "east", 1]])
        self.assertEqual(refused, ["error"])
        self.assertEqual([row[0] for row in got], [row[0] for row in expected])
        self.assertEqual({row[0] for row in got}, {'*/"', "??/\\", "$@%sé"})
        for ours, theirs in zip(got, expected):
            self.assertClose(ours[1:], theirs[1:])

    def test_truth_values_match_in_any_case(self):
        self.train([["wet", "slip"]] + [[i % 2 == 0, i % 2] for i in range(8)])
        self.assertEqual([row[0] for row in self.exported([["TRUE"], ["false"]])], ["0", "1"])

    def test_a_regression_in_double_agrees_with_predict(self):
        self.train(plane(), "--precision", "double", "--activation", "logistic", "--epochs", 20)
        got = self.exported([row[:2] for row in plane()[1:]])
        self.assertClose([row[1] for row in got], [row[0] for row in self.predict("data.csv")[1:]],
                         1e-13)

    def test_a_model_of_pytorchs_matches_plain_loops(self):
        tensors = tensors_of(self.read(self.write("model", bare_model([3, 19, 5, 2]))))
        got = self.exported(ROWS, "--activation", "relu", "--output-activation", "tanh")
        for row, values in zip(got, ROWS):
            self.assertClose(row[1:], forward(tensors, values, "relu", "tanh"), 1e-12)

    def test_a_prefix_must_be_an_identifier(self):
        self.write("model", bare_model([2, 1]))
        for prefix in ("3d", "a-b", "_a"):
            self.fails("export", "model", "--prefix", prefix, saying=["--prefix", prefix], status=2)
