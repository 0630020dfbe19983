"""Log loss, AUC and importance, and what eval and info say of an ensemble."""

import json
import math
import random
from xml.etree import ElementTree

from nnsim_support import NnsimTest, bare_model, birds, join, plane, schema_of, split

ADAM = ("--optimizer", "adam", "--batch", 32, "--rate", 0.02, "--hidden", 8, "--grid", "1x1")


def area(has, scores):
    pairs = [(a > b) + (a == b) / 2 for a, yes in zip(scores, has) if yes
             for b, other in zip(scores, has) if not other]
    return sum(pairs) / len(pairs)


def coarse(classes, count=120):
    """Noisy classes of an input with so few values that most scores are tied."""
    draw = random.Random(classes)
    inputs = [draw.randrange(4) for _ in range(count)]
    return [[x, (x + draw.choice([0, 0, 0, 1, 2])) % classes] for x in inputs]


class Probabilities(NnsimTest):
    def probabilities(self):
        rows = self.json("predict", "model", "data.csv", "--probabilities")["predictions"]
        return [row["probabilities"] for row in rows]

    def test_classes_score_as_in_plain_loops(self):
        for classes, output in ((2, "softmax"), (3, "softmax"), (3, "logistic")):
            rows = coarse(classes)
            self.train([["x", "k"]] + rows, "--epochs", 5, "--output-activation", output, *ADAM)
            got, scores = self.probabilities(), self.json("eval", "model", "data.csv")
            areas = [area([k == i for _, k in rows], [p[i] for p in got]) for i in range(classes)]
            loss = -sum(math.log(p[k] / sum(p)) for p, (_, k) in zip(got, rows)) / len(rows)
            self.assertClose([row["auc"] for row in scores["classes"]], areas, 1e-12)
            self.assertClose([scores["auc"], scores["log_loss"]],
                             [sum(areas) / classes, loss], 1e-12)
        self.assertIn(f"Log loss: {loss:.5g}\nAUC: {scores['auc']:.4f}\n",
                      self.call("eval", "model", "data.csv").stdout)

    def test_labels_do_too_and_one_that_all_rows_have_has_no_auc(self):
        rows = [[x, k % 2, k // 2, 1] for x, k in coarse(4)]
        self.train([list("xabc")] + rows, "--target", "2-", "--epochs", 5, *ADAM)
        got, scores = self.probabilities(), self.json("eval", "model", "data.csv")
        areas = [area([row[1 + i] for row in rows], [p[i] for p in got]) for i in (0, 1)]
        losses = [-math.log(p if has else 1 - p)
                  for row, ours in zip(rows, got) for has, p in zip(row[1:], ours)]
        self.assertIsNone(scores["labels"][2]["auc"])
        self.assertClose([scores["auc"], scores["log_loss"]],
                         [sum(areas) / 2, sum(losses) / len(losses)], 1e-12)

    def test_scores_that_are_no_probabilities_have_only_an_auc(self):
        self.train(birds(), "--output-activation", "linear", "--epochs", 20, *ADAM)
        scores = self.json("eval", "model", "data.csv")
        self.assertIsNone(scores["log_loss"])
        self.assertGreater(scores["auc"], 0.9)


NAME = "<b>&amp;</text>"


def linear(count=1500):
    """A target of which one column has the variance 9, one 4, one 1 and one none."""
    draw = random.Random(1)
    rows = [["id", "idle", "weak", NAME, "strong", "t"]]
    for i in range(count):
        idle, weak, strong = (round(draw.gauss(0, 1), 3) for _ in range(3))
        town = draw.choice("abcd")
        rows.append([i, idle, weak, town, strong, round(weak + 3 * strong + 4 * (town < "c"), 3)])
    return rows


class Importance(NnsimTest):
    def setUp(self):
        super().setUp()
        self.train(linear(), "--ignore", "id", "--hidden", "none", "--epochs", 20, *ADAM[:6])

    def rank(self, *flags, data="data.csv", **options):
        return self.json("eval", "model", data, "--importance", *flags, **options)

    def test_a_column_costs_twice_the_variance_that_it_explains(self):
        ranked = self.rank()
        columns = ranked.pop("importance")
        self.assertEqual([(column["column"], column["name"]) for column in columns],
                         [(5, "strong"), (4, NAME), (3, "weak"), (2, "idle")])
        self.assertClose([column["importance"] for column in columns],
                         [2 * variance / 14 for variance in (9, 4, 1, 0)], 0.07)
        self.assertEqual((ranked.pop("importance_rows"), ranked.pop("importance_repeats")),
                         (1500, 5))
        self.assertEqual(ranked, self.json("eval", "model", "data.csv"))

    def test_the_seed_alone_decides_even_from_a_pipe(self):
        flags = ("--sample", 200, "--repeats", 2)
        first = self.rank(*flags)
        self.assertEqual((first["rows"], first["importance_rows"]), (1500, 200))
        self.assertEqual(first, self.rank(*flags, data="-", input=self.read("data.csv").decode()))
        self.assertNotEqual(first, self.rank(*flags, "--seed", 7))

    def test_the_sample_is_drawn_from_the_whole_file(self):
        header, *rows = linear()
        self.write("sorted.csv", [header] + sorted(rows, key=lambda row: row[3]))
        columns = self.rank("--sample", 300, data="sorted.csv")["importance"]
        self.assertEqual(columns[1]["name"], NAME)

    def test_names_stay_text_in_the_plot(self):
        self.assertIn(NAME, self.call("eval", "model", "data.csv", "--importance", "--plot",
                                      "bars.svg").stdout)
        texts = [node.text for node in ElementTree.fromstring(self.read("bars.svg")).iter()]
        self.assertEqual([text for text in texts if text in linear(0)[0]],
                         ["strong", NAME, "weak", "idle"])
        self.fails("eval", "model", "data.csv", "--plot", "p.svg", saying="--importance", status=2)

    def test_a_wide_model_gets_a_small_sample(self):
        draw = random.Random(1)
        self.write("model", bare_model([3000, 64, 1]))
        self.write("wide", "".join(f"{i} {draw.randrange(1, 2999)}:1 3000:1\n" for i in range(400)))
        ranked = self.rank("--activation", "relu", "--plot", "bars.svg", data="wide")
        self.assertEqual(len(ranked["importance"]), 3000)
        self.assertLess(ranked["importance_rows"] * ranked["importance_repeats"], 400)
        self.assertIn(b"of 3000 columns", self.read("bars.svg"))


def ensemble_of(models, schema):
    """The bytes of a file with these models as its members, by the rules in doc/model-format.md."""
    header, body = {}, b""
    for member, data in enumerate(models):
        entries, tensors = split(data)
        header["__metadata__"] = {**entries.pop("__metadata__"), "arch.members": str(len(models)),
                                  "arch.schema": json.dumps(schema)}
        for name, entry in entries.items():
            offsets = [offset + len(body) for offset in entry["data_offsets"]]
            header[f"members.{member}.{name}"] = {**entry, "data_offsets": offsets}
        body += tensors
    return join(header, body)


class Ensembles(NnsimTest):
    def test_info_gives_the_members_and_how_columns_are_described(self):
        self.train([[*row[:2], *row[:2], row[2]] for row in plane()[1:]], "--epochs", 1, *ADAM)
        plain, schema = self.json("info", "model"), schema_of(self.read("model"))
        number = dict(squashed=True, edges=[-1.0, 1.0], marks_missing=True)
        schema["inputs"] = [{**schema["inputs"][0], **number},
                            dict(column=2, categories=["a", "b", "c"], rare=[1, 2], fill=-1)]
        schema["targets"][0]["least"] = 5
        self.write("three", ensemble_of([self.read("model")] * 3, schema))
        info = self.json("info", "three")
        self.assertEqual((plain["members"], info["members"]), (1, 3))
        self.assertEqual(info["parameters"], 3 * plain["parameters"])
        self.assertEqual({key: info["inputs"][0][key] for key in number}, number)
        self.assertEqual((info["inputs"][1]["rare"], info["targets"][0]["least"]), (2, 5))
        self.assertNotIn("most", info["targets"][0])
        text = self.call("info", "three").stdout
        for words in ("3 nets", "squashed; 1 bin; marked", "2 too rare", "at least 5"):
            self.assertIn(words, text)

    def test_counts_are_the_geometric_mean_of_the_members(self):
        for seed in "12":
            self.train(plane(), "--loss", "poisson", "--epochs", 1, "--seed", seed, *ADAM,
                       model=seed)
        members = [self.read("1"), self.read("2")]
        self.write("model", ensemble_of(members, schema_of(members[0])))
        a, b, both = ([float(y) for y, in self.predict("data.csv", model=name)[1:]]
                      for name in ("1", "2", "model"))
        self.assertClose(both, [math.sqrt(x * y) for x, y in zip(a, b)])
        ranked = self.json("eval", "model", "data.csv", "--importance")
        self.assertEqual(len(ranked["importance"]), 2)
