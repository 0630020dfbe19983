"""nnsim tables and nnsim bench --model. The CM-5's errors are pinned here."""

import csv
import io
import re
import statistics
from xml.etree import ElementTree

from support import ROOT, ProgramTest, needs_mpi

ONE_CELL = ["--table", 2, "--widths", 32, "--patterns", 512, "--repetitions", 2]


def percent_errors(cells):
    sizes = [100 * abs(cell["model"] / cell["paper"] - 1) for cell in cells]
    return len(sizes), round(statistics.median(sizes), 1), round(max(sizes), 1)


class Model(ProgramTest):
    def cells(self, *flags):
        return self.json("tables", "--model-only", *flags)["cells"]

    def test_the_errors_are_those_of_the_manual(self):
        result = self.json("tables", "--model-only")
        two, three, four = ([c for c in result["cells"] if c["table"] == n] for n in (2, 3, 4))
        held_out = [c for c in two if c["patterns"] not in (512, 2048, 8192, 32768)]
        self.assertEqual([c for c in two if c["held_out"]], held_out)
        self.assertEqual([c["layers"][0] for c in three if not c["held_out"]], [32, 128, 512])
        manual = (ROOT / "doc/tables.md").read_text("utf-8")
        for key, cells, pinned in [("table_2", two, (41, 3.5, 9.6)),
                                   ("table_2_held_out", held_out, (19, 3.2, 7.3)),
                                   ("table_3", three, (6, 1.7, 4.2)),
                                   ("table_4", four, (3, 14.4, 36.2))]:
            self.assertEqual(percent_errors(cells), pinned)
            told = result["errors"][key]
            self.assertEqual((told["cells"], round(100 * told["median"], 1),
                              round(100 * told["worst"], 1)), pinned)
            self.assertIn("| {} | {}% | {}% |".format(*pinned), manual)

    def test_the_fit_gives_the_built_in_constants(self):
        fit = self.json("tables", "--fit")
        self.program = "archbench"
        built_in = dict(re.findall(r"^(\w+) *= *(\S+)", self.call("model", "cm5").stdout, re.M))
        self.assertEqual(len(fit["constants"]), 5)
        for key, value in fit["constants"].items():
            self.assertAlmostEqual(value / float(built_in[key]), 1, delta=1e-3, msg=key)
        self.assertEqual(len(fit["halved"]), 4)
        for refit in fit["halved"].values():
            self.assertAlmostEqual(refit["median"], fit["median"], delta=0.005)

    def test_bench_is_near_the_listing_on_any_kernel_and_calls_it_modelled(self):
        cell, = self.cells(*ONE_CELL)
        task = ["bench", "--layers", "32,32,32", "--patterns", 512]
        for flags, env in [(["--model", "cm5"], {"ARCH_KERNEL": "portable"}),
                           ([], {"ARCH_MODEL": "cm5"})]:
            result = self.json(*task, *flags, env=env)
            self.assertAlmostEqual(result["model_mcups"] / cell["model"], 1, delta=0.05)
            self.assertEqual((result["grid"], result["layout"]), ("4x8", "spread"))
            self.assertNotIn("mcups", result)
        self.assertIn("MCUPS, modelled on cm5", self.call(*task, "--model", "cm5").stdout)
        copied = [self.json(*task, "--model", "cm5", "--layout", "replicated") for _ in range(2)]
        self.assertEqual(copied[0], copied[1])
        self.assertNotAlmostEqual(copied[0]["model_mcups"], cell["model"])

    def test_the_model_column_is_the_step_of_the_example(self):
        for layers, patterns in [("128,256,128", 256), ("203,80,26", 500), ("40,24,56,8", 64)]:
            self.program = "nnsim"
            cell = self.cells("--table", 4, "--layers", layers, "--patterns", patterns)[-1]
            self.program = "neural_net"
            said = self.call("--layers", layers, "--patterns", patterns, "--iterations", 1,
                             env={"ARCH_MODEL": "cm5"}).stdout
            mcups = float(re.search(r"([\d.]+) MCUPS on 4x8 nodes, modelled on cm5", said)[1])
            self.assertAlmostEqual(mcups / cell["model"], 1, delta=0.01)

    def test_training_under_a_model_has_the_papers_machine_and_speed(self):
        result = self.json("train", "--generate", "512,32,32", "--hidden", 32, "--epochs", 2,
                           "--model", "cm5")
        self.assertEqual((result["grid"], result["layout"]), ("4x8", "spread"))
        self.assertAlmostEqual(result["model_mcups"] / 3.98, 1, delta=0.1)

    def test_the_machine_the_grid_and_the_precision_matter(self):
        self.write("slow.txt", "base = cm5\nbyte_time = 4e-6\n")
        task = ["--table", 2, "--widths", 1024, "--patterns", 4096]
        (plain,), (slow,), (wide,), (double,) = (
            self.cells(*task, *flags) for flags in
            [[], ["--model", "slow.txt"], ["--grid", "8x16"], ["--precision", "double"]])
        self.assertTrue(slow["model"] < double["model"] < plain["model"] < wide["model"])
        self.assertEqual((wide["paper"], wide["error"]), (167.4, None))

    def test_tables_can_be_extended(self):
        self.assertEqual(len(self.cells("--table", "2,3", "--gaps")), 7 * 8 + 7)
        cells = self.cells("--table", 2, "--widths", "100,32,32", "--patterns", "512,7")
        self.assertEqual([(c["patterns"], c["layers"][0], c["paper"]) for c in cells],
                         [(7, 32, None), (7, 100, None), (512, 32, 3.98), (512, 100, None)])
        cells = self.cells("--table", 4, "--layers", "9,8,7,6")
        self.assertEqual([c["patterns"] for c in cells], [5120, 4096, 4096, 4096])
        self.assertEqual(cells[-1]["layers"], [9, 8, 7, 6])

    def test_wrong_usage_is_named(self):
        for flags, saying in {"--table 5": "1 to 4", "--fit --grid 2x2": "no --grid",
                              "--layers 5": "two widths", "--table 4 --widths 8": "Table 2 or 3",
                              "--table 3 --patterns 8": "Table 2 or 4",
                              "--json --format csv": "exclude", "--plot -": "a file"}.items():
            self.fails("tables", *flags.split(), saying=saying, status=2)
        self.fails("tables", "--model", "cm6", saying="cm6", status=2)
        self.fails("bench", "--layers", "2,2", "--model", "cm6", saying="cm6", status=2)
        early = self.fails("tables", "--plot", "no/a.svg", saying="no/")
        self.assertEqual(early.stdout, "")


class Vogl(ProgramTest):
    TASK = ["train", "--generate", "64,4,3", "--optimizer", "vogl", "--rate", 20, "--grid", "1x2"]
    FACTORS = ["--acceleration", 1.2, "--deceleration", 0.5]

    def history(self, *flags):
        return self.json(*self.TASK, *flags)["history"]

    def test_the_factors_are_the_papers_unless_given_and_a_checkpoint_keeps_them(self):
        usual, own = (self.history("--epochs", 12, *flags) for flags in ([], self.FACTORS))
        self.assertEqual(self.history("--epochs", 12, "--acceleration", 1.05,
                                      "--deceleration", 0.7), usual)
        self.assertNotEqual(own, usual)
        self.history("--epochs", 5, "--checkpoint", "half", *self.FACTORS)
        self.assertEqual(self.history("--epochs", 12, "--resume", "half"), own)
        self.fails(*self.TASK, "--resume", "half", "--acceleration", 1.05, status=2,
                   saying="acceleration 1.2")

    def test_factors_that_make_no_sense_are_refused(self):
        for flags, saying in {"--optimizer vogl --acceleration 0.9": "from 1",
                              "--optimizer vogl --deceleration 1": "between 0 and 1",
                              "--optimizer sgd --acceleration 2": "only vogl"}.items():
            self.fails(*self.TASK[:3], *flags.split(), saying=saying, status=2)


class Measured(ProgramTest):
    def check(self, result, ranks):
        cell, = result["cells"]
        self.assertTrue(cell["model"] < cell["spread_min"] <= cell["spread"] <= cell["fastest"])
        self.assertEqual((cell["spread_grid"], cell["spread_repetitions"]), ("4x8", 2))
        self.assertEqual(result["ranks"], ranks)
        for key in ["cpu", "workers", "kernel", "blas", "version"]:
            self.assertTrue(result[key], key)

    def test_results_say_where_they_came_from_even_under_arch_model(self):
        self.check(self.json("tables", *ONE_CELL, env={"ARCH_MODEL": "ipsc2"}), 1)

    @needs_mpi
    def test_under_a_launcher_all_ranks_measure_and_the_first_models(self):
        self.check(self.json("tables", *ONE_CELL, "--model", "ipsc2", ranks=2), 2)
        result = self.json("bench", "--layers", "32,32", "--model", "cm5", ranks=2)
        self.assertEqual(result, self.json("bench", "--layers", "32,32", "--model", "cm5"))

    def test_formats_and_the_figure(self):
        result = self.call("tables", *ONE_CELL, "--format", "csv", "--plot", "f.svg")
        row, = csv.DictReader(io.StringIO(result.stdout))
        self.assertEqual((row["layers"], row["paper"], row["grid"]), ("32-32-32", "3.98", "4x8"))
        self.assertGreater(float(row["fastest"]), 0)
        texts = "|".join(ElementTree.fromstring(self.read("f.svg")).itertext())
        for word in ["the paper", "measured", "width 32", "MCUPS"]:
            self.assertIn(word, texts)
        self.assertIn("| 512 | 32 | 3.98 |",
                      self.call("tables", *ONE_CELL, "--model-only", "--format", "markdown").stdout)
        self.assertIn("assumed", self.call("tables", "--table", 4, "--model-only").stdout)

    def test_this_machine_has_its_place_in_the_survey(self):
        survey = self.json("tables", "--table", 1, "--repetitions", 1, "--grid", "1x2")["survey"]
        speeds = [row["mcups"] for row in survey]
        self.assertEqual(speeds, sorted(speeds, reverse=True))
        sources = [row["source"] for row in survey]
        self.assertEqual((len(sources), sources.count("measured"), sources.count("modelled")),
                         (32, 2, 2))
        self.assertEqual([row["mcups"] for row in survey if "SNAP" in row["computer"]], [302, 80.4])

    def test_a_cell_too_large_for_memory_is_skipped(self):
        flags = ["--table", 2, "--widths", 8, "--patterns", f"64,{1 << 40}", "--repetitions", 1]
        small, large = self.json("tables", *flags)["cells"]
        self.assertTrue(small["spread"] > 0 and small["note"] is None and large["model"] > 0)
        self.assertEqual((large["spread"], large["fastest"]), (None, None))
        self.assertIn("memory", large["note"])
        self.assertIn(f"Skipped at 8-8-8 with {1 << 40}", self.call("tables", *flags).stdout)
