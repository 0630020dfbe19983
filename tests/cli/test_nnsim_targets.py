"""Labels, counts and quantiles, from training to export."""

import math
import random
import struct

from nnsim_support import NnsimTest, schema_of

ADAM = ("--optimizer", "adam", "--batch", 32, "--rate", 0.01, "--hidden", 16, "--grid", "1x2")
MACHINES = [("--layout", layout, "--precision", precision)
            for layout in ("spread", "replicated") for precision in ("float", "double")]


def points(count, seed):
    draw = random.Random(seed)
    return draw, [(round(draw.uniform(-1, 1), 3), round(draw.uniform(-1, 1), 3))
                  for _ in range(count)]


def labels(count=300, seed=1, kind=int):
    return [["x", "y", "a", "b"]] + [[x, y, kind(x > 0), kind(y > 0.2)]
                                     for x, y in points(count, seed)[1]]


def counts(count=1000, seed=1):
    """Poisson counts with the mean exp(2 x), and so few values that they pass for classes."""
    draw, rows = points(count, seed)

    def arrivals(mean):
        seen, time = 0, draw.expovariate(mean)
        while time < 1:
            seen, time = seen + 1, time + draw.expovariate(mean)
        return seen
    return [["x", "y", "n"]] + [[x, y, arrivals(math.exp(2 * x))] for x, y in rows]


def fan(count=2000, seed=1):
    """Two targets, of which the first has noise that grows with x."""
    draw, rows = points(count, seed)
    return [["x", "y", "u", "v"]] + [
        [x, y, round(100 + 5 * y + draw.gauss(0, 1.2 + x), 4), round(draw.expovariate(1) - x, 4)]
        for x, y in rows]


class TargetTest(NnsimTest):
    def numbers(self, data, *flags):
        return [list(map(float, row)) for row in self.predict(data, *flags)[1:]]

    def npy(self, data, *flags):
        self.call("predict", "model", data, "-o", "out.npy", *flags)
        body = self.read("out.npy").split(b"\n", 1)[1]
        return struct.unpack(f"<{len(body) // 8}d", body)

    def assertExports(self, inputs, outputs):
        for got, want in zip(self.exported(inputs), outputs, strict=True):
            self.assertClose(got[1:], want, 1e-4)


class Labels(TargetTest):
    def test_they_are_found_and_learnt_on_every_machine(self):
        self.write("test.csv", labels(seed=2))
        for machine in MACHINES:
            trained = self.train(labels(), "--target", "a,b", "--test", "test.csv", "--epochs", 30,
                                 *ADAM, *machine)
            info, scores = self.json("info", "model"), self.json("eval", "model", "test.csv")
            self.assertEqual([info[key] for key in ("task", "output_activation", "loss")],
                             ["multilabel", "logistic", "cross-entropy"])
            self.assertGreater(scores["accuracy"], 0.9)
            self.assertAlmostEqual(scores["accuracy"], trained["test_accuracy"])

    def test_every_format_gives_the_labels_and_their_probabilities(self):
        self.train(labels(kind=bool), "--target", "a,b", "--epochs", 1, *ADAM)
        rows = labels(kind=bool)[1:]
        self.assertEqual(self.predict("data.csv")[0], ["a", "b"])
        self.assertEqual(self.predict("data.csv", "--probabilities")[0], ["a", "b", "p(a)", "p(b)"])
        got = self.numbers("data.csv", "--probabilities")
        self.assertEqual([row[:2] for row in got], [[p > 0.5 for p in row[2:]] for row in got])
        self.assertClose(self.npy("data.csv"), [value for row in got for value in row[:2]])
        self.assertClose(self.npy("data.csv", "--probabilities"),
                         [value for row in got for value in row[2:]])
        first = self.json("predict", "model", "data.csv", "--probabilities")["predictions"][0]
        self.assertClose(first["values"] + first["probabilities"], got[0])
        self.assertExports([row[:2] for row in rows[:5]], [row[2:] for row in got[:5]])

        scores = self.json("eval", "model", "data.csv")
        right = [[ours[i] == row[2 + i] for i in (0, 1)] for ours, row in zip(got, rows)]
        self.assertLess(scores["accuracy"], min(label["accuracy"] for label in scores["labels"]))
        self.assertAlmostEqual(scores["accuracy"], sum(map(all, right)) / len(rows))
        self.assertClose([label["accuracy"] for label in scores["labels"]],
                         [sum(column) / len(rows) for column in zip(*right)])

    def test_rows_without_one_class_are_never_one_hot(self):
        header, one_hot = [["x", "a", "b"]], [[1, 0, 1], [2, 1, 0]] * 4
        flags = ("--target", "a,b", "--epochs", 1, *ADAM)
        for odd in ([3, 0, 0], [3, 1, 1]):
            self.train(header + one_hot + [odd], *flags, model="labels")
            self.assertEqual(schema_of(self.read("labels"))["task"], "multilabel")
            self.write("odd.csv", header + one_hot + [odd])
            refusal = dict(saying=["odd.csv", "line 10", "--task multilabel"])
            self.fails("train", "odd.csv", "--task", "classify", *flags, **refusal)
            self.train(header + one_hot, *flags)
            self.assertEqual(schema_of(self.read("model"))["task"], "classify")
            self.fails("eval", "model", "odd.csv", **refusal)
            self.fails("train", "data.csv", "--test", "odd.csv", *flags, **refusal)

    def test_lists_of_libsvm_are_labels(self):
        self.write("lists", "".join(f"{'1,' * (i % 2)}7 1:{i % 2} 2:{i}\n" for i in range(40)))
        self.call("train", "lists", "-o", "model", "--epochs", 50, *ADAM)
        self.assertEqual(self.predict("lists")[:3], [["1", "7"], ["0", "1"], ["1", "1"]])
        self.fails("train", "lists", "--task", "classify", saying="--task multilabel", status=2)

    def test_one_label_may_be_asked_for(self):
        self.train(labels(kind=bool), "--task", "multilabel", "--ignore", "a", "--epochs", 30,
                   *ADAM)
        self.assertGreater(self.json("eval", "model", "data.csv")["auc"], 0.99)

    def test_other_values_and_softmax_are_refused(self):
        self.write("bad.csv", labels(9) + [[0, 0, 2, 1]])
        self.fails("train", "bad.csv", "--target", "a,b", "--task", "multilabel", *ADAM,
                   saying=["line 11", "0 or 1"])
        self.fails("train", self.write("good.csv", labels()), "--target", "a,b", *ADAM,
                   "--output-activation", "softmax", saying="softmax", status=2)


class Counts(TargetTest):
    def test_the_mean_is_learnt_on_every_machine(self):
        probes = [[x / 4, 0] for x in range(-3, 4)]
        self.write("probes.csv", [["x", "y"]] + probes)
        for machine in MACHINES:
            self.train(counts(), "--loss", "poisson", "--epochs", 20, "--schedule", "cosine", *ADAM,
                       *machine)
            got = self.numbers("probes.csv")
            for (mean,), (x, _) in zip(got, probes):
                self.assertAlmostEqual(math.log(mean), 2 * x, delta=0.35)
        self.assertExports(probes, got)

    def test_the_loss_is_half_the_deviance_of_scaled_counts(self):
        trained = self.train(counts(), "--output-activation", "exponential", "--epochs", 2, *ADAM)
        actual = [row[2] for row in counts()[1:]]
        target, = schema_of(self.read("model"))["targets"]
        self.assertClose([target["mean"], target["scale"]], [0, sum(actual) / len(actual)])
        deviance = sum(y - t - (t and t * math.log(y / t))
                       for (y,), t in zip(self.numbers("data.csv"), actual))
        scores = self.json("eval", "model", "data.csv")
        self.assertClose([scores["loss"], scores["rmse"]],
                         [deviance / sum(actual), trained["train_rmse"]], 1e-4)

    def test_far_inputs_do_not_overflow(self):
        self.train(counts(), "--loss", "poisson", "--epochs", 2, "--hidden", "none", *ADAM[:6])
        far = [[1e9, 0, 1], [-1e9, 0, 1]]
        got = self.numbers(self.write("far.csv", [["x", "y", "n"]] + far))
        self.assertTrue(all(0 <= mean < math.inf for mean, in got), got)
        self.assertIsNotNone(self.json("eval", "model", "far.csv")["loss"])
        self.assertExports([row[:2] for row in far], got)

    def test_what_are_no_counts_is_refused(self):
        self.write("bad.csv", counts(50) + [[0, 0, -1]])
        refusal = dict(saying=["line 52", "-1", "negative"])
        self.fails("train", "bad.csv", "--loss", "poisson", *ADAM, **refusal)
        self.train(counts(50), "--loss", "poisson", "--epochs", 1, *ADAM)
        self.fails("eval", "model", "bad.csv", **refusal)
        self.fails("train", "data.csv", "--loss", "poisson", "--task", "classify", *ADAM,
                   saying="--task", status=2)
        self.train(counts(50), "--task", "regress", "--epochs", 1, *ADAM)
        self.fails("train", "data.csv", "--init", "model", "--loss", "poisson", *ADAM,
                   saying="counts", status=2)


class Quantiles(TargetTest):
    def test_intervals_cover_as_stated_on_every_machine(self):
        self.write("test.csv", fan(seed=2))
        for machine in MACHINES:
            trained = self.train(fan(), "--target", "u,v", "--loss", "quantile", "--epochs", 15,
                                 "--schedule", "cosine", "--test", "test.csv", *ADAM, *machine)
            scores = self.json("eval", "model", "test.csv")
            self.assertClose([scores["rmse"]], [trained["test_rmse"]], 1e-4)
            for target in scores["targets"]:
                self.assertClose([level["coverage"] for level in target["quantiles"]],
                                 [0.1, 0.5, 0.9], 0.04)
        narrow, wide = self.numbers(self.write("ends.csv", [["x", "y"], [-0.7, 0], [0.7, 0]]))
        self.assertClose([narrow[2] - narrow[0], wide[2] - wide[0]],
                         [2.563 * 0.5, 2.563 * 1.9], 0.3)

    def test_an_untrained_net_gives_sorted_quantiles_that_score_as_in_plain_loops(self):
        levels, rows = [0.05, 0.3, 0.6, 0.975], fan(60)
        self.train(rows, "--target", "u,v", "--quantiles", ",".join(map(str, levels)),
                   "--epochs", 1, *ADAM)
        self.assertEqual(self.predict("data.csv")[0],
                         [f"q{level}({name})" for name in "uv" for level in levels])
        self.assertEqual(self.json("info", "model")["quantiles"], levels)
        got = self.numbers("data.csv")
        self.assertEqual(got, [sorted(row[:4]) + sorted(row[4:]) for row in got])
        self.assertClose(self.npy("data.csv"), [value for row in got for value in row])
        self.assertExports([row[:2] for row in rows[1:]], got)
        for i, target in enumerate(self.json("eval", "model", "data.csv")["targets"]):
            for k, score in enumerate(target["quantiles"]):
                misses = [row[2 + i] - ours[4 * i + k] for row, ours in zip(rows[1:], got)]
                pinball = sum(max(levels[k] * miss, (levels[k] - 1) * miss) for miss in misses)
                self.assertClose([score["pinball"], score["coverage"]],
                                 [pinball / 60, sum(miss <= 0 for miss in misses) / 60], 1e-4)
                if levels[k] == 0.6:
                    self.assertClose([target["rmse"]], [math.hypot(*misses) / 60 ** 0.5], 1e-4)

    def test_contradictions_are_refused(self):
        self.train(fan(40), "--quantiles", "0.2,0.8", "--epochs", 1, *ADAM)
        for flags in ("0.5,0.1", "0,0.5", "0.5,1", "0.5,", "nan", "0.5 --loss mse",
                      "0.3,0.7 --init model"):
            self.fails("train", "data.csv", *ADAM, "--quantiles", *flags.split(),
                       saying="--quantiles", status=2)
        self.write("bad", self.read("model").replace(b'"quantile"', b'"mse"     '))
        self.fails("predict", "bad", "data.csv", saying="damaged")


class Resuming(TargetTest):
    def test_each_kind_resumes_to_the_same_bytes(self):
        for name, rows, flags in (("labels", labels(60), ("--target", "a,b")),
                                  ("counts", counts(60), ("--loss", "poisson")),
                                  ("levels", fan(60), ("--quantiles", "0.25,0.75"))):
            self.train(rows, *flags, *ADAM, "--epochs", 4, model="whole")
            self.train(rows, *flags, *ADAM, "--epochs", 2, "--checkpoint", name)
            self.train(rows, "--resume", name, "--epochs", 4)
            self.assertEqual(self.read("model"), self.read("whole"))
