"""archbench, and the iPSC/2 model against the hypercube paper."""

import csv
import os
import re
import unittest
from xml.etree import ElementTree

from support import ProgramTest, needs_mpi, program


class Archbench(ProgramTest):
    program = "archbench"

    def rows(self, *args, **options):
        text = self.call(*args, "--format", "csv", **options).stdout
        return list(csv.DictReader(text.splitlines()))

    def modelled(self, test):
        """Seconds by dimension, bytes and method, once checked against the paper's."""
        times, compared = {}, 0
        for row in self.rows(test, "--model", "ipsc2", "--lengths", "1024,2048,4096,8192,16384"):
            self.assertEqual(row["kind"], "modelled")
            seconds = float(row["seconds"])
            times.setdefault((int(row["dimension"]), row["bytes"]), {})[row["method"]] = seconds
            if row["paper_seconds"] and row["method"] != "built-in":
                ratio = seconds / float(row["paper_seconds"])
                self.assertAlmostEqual(ratio, 1, delta=0.06, msg=row)
                compared += 1
        return [cell for (dimension, _), cell in times.items() if dimension > 1], compared

    def test_broadcasts_match_table_5(self):
        cells, compared = self.modelled("broadcast")
        self.assertEqual(compared, 4 * 5 * 2)
        for cell in cells:
            self.assertTrue(cell["built-in"] <= cell["tree"] < cell["sequential"], cell)

    def test_sums_match_table_6(self):
        cells, compared = self.modelled("sum")
        self.assertEqual(compared, 5 * 5 * 3 + 5)
        for cell in cells:
            self.assertTrue(cell["HG"] < cell["ADE"] < cell["HG+broadcast"] < cell["RC"], cell)

    def test_the_line_through_the_echoes_is_that_of_table_4(self):
        fit = self.call("echo", "--model", "ipsc2").stdout.split("correlation\n")[1].splitlines()
        for line, beta in zip(fit, [706.5, 734.4, 767.8, 804.1, 827.8], strict=True):
            _, *figures = map(float, line.split())
            self.assertAlmostEqual(figures[0], beta, delta=6)
            self.assertEqual(figures[1:], [0.3593, 1])

    def test_the_graphs_have_the_papers_dots_only_under_its_machine(self):
        def drawn(test, model):
            self.call(test, "--model", model, "--dimension", "1-2", "--plot", "p.svg")
            figure = ElementTree.fromstring(self.read("p.svg"))
            return "|".join(figure.itertext()), len(self.read("p.svg"))

        for test, words in [("echo", ["short messages", "Start-up time", "2 hops"]),
                            ("broadcast", ["2-cube", "sequential"]), ("sum", ["1-cube", "ADE"])]:
            (texts, with_dots), (others, without) = drawn(test, "ipsc2"), drawn(test, "cm5")
            for word in [*words, "the paper"]:
                self.assertIn(word, texts)
            self.assertNotIn("the paper", others)
            self.assertGreater(with_dots, without + 1000)

    def test_a_printed_machine_can_be_edited_and_used(self):
        text = self.call("model", "ipsc2").stdout
        self.write("slow", re.sub(r"(?m)^byte_time.*", "byte_time = 1e-3", text))
        row, = self.rows("echo", "--dimension", 1, "--lengths", 1000, env={"ARCH_MODEL": "slow"})
        self.assertAlmostEqual(float(row["seconds"]), 1.0007, places=4)

    def check_measured(self, **options):
        rows = self.rows("sum", "--dimension", 2, "--lengths", 64, "--repetitions", 2, **options)
        self.assertEqual([(row["kind"], row["paper_seconds"]) for row in rows],
                         [("measured", "")] * 4)

    def test_measures(self):
        self.check_measured()

    @needs_mpi
    def test_measures_on_ranks_and_prints_once(self):
        self.check_measured(ranks=2)

    @needs_mpi
    def test_every_rank_fails_when_one_does_and_the_cause_is_said_once(self):
        good, bad = '"$0" echo --dimension 1', '"$0" echo --model ./absent'
        for commands in (good, bad), (bad, good), (bad, bad), (good, '"$0" ecco'):
            statuses, said = self.each_rank(*commands)
            self.assertEqual(statuses, [2, 2], said)
            self.assertEqual(len(re.findall("archbench: .*(absent|ecco)", said)), 1, said)

    @needs_mpi
    @unittest.skipUnless(len(os.sched_getaffinity(0)) > 1, "needs two cores")
    def test_cores_that_the_launcher_leaves_idle_are_pointed_out_once(self):
        for binding, times in ("hwthread", 1), ("none", 0):
            result = self.call("sum", "--dimension", "1-3", "--lengths", 4, "--repetitions", 1,
                               ranks=1, launcher=["--bind-to", binding])
            self.assertEqual(result.stderr.count("--bind-to none"), times, result.stderr)

    def test_wrong_usage_is_named(self):
        self.fails("ecco", saying="ecco", status=2)
        self.fails("echo", "--dimension", "5-2", saying=["--dimension", "5-2"], status=2)
        self.fails("echo", "--lengths", "1,x", saying=["--lengths", "1,x"], status=2)
        self.fails("echo", "--fast", saying="--fast", status=2)
        self.fails("echo", "--model", "cray", saying="cray", status=2)
        self.fails("echo", "--hosts", 2, saying="takes no --hosts", status=2)
        self.fails("echo", "--plot", "no/a.svg", saying="no/")
        self.fails("calibrate", saying="-o FILE", status=2)
        self.fails("calibrate", "-o", "no/file", saying="no/")
        self.fails("sweep", "true", saying="--model", status=2)
        self.fails("sweep", "--model", "cm5", saying="PROGRAM", status=2)


class Calibration(ProgramTest):
    """How well the result predicts is for "make bench-models", which needs an idle machine."""

    program = "archbench"

    def calibrate(self, **options):
        result = self.call("calibrate", "-o", "here", "--format", "csv", **options)
        probes = {row["constant"]: row for row in csv.DictReader(result.stdout.splitlines())}
        machine = dict(re.findall(r"^(\w+) *= (\S+)", self.call("model", "here").stdout, re.M))
        for key, row in probes.items():
            self.assertEqual(float(machine[key]), float(row["value"]), key)
        return machine, probes, result.stderr

    def test_one_host_has_its_cores_and_no_network_even_under_arch_model(self):
        machine, probes, said = self.calibrate(env={"ARCH_MODEL": "ipsc2", "ARCH_WORKERS": "1"})
        self.assertEqual([machine[key] for key in ("hosts", "cores", "memory", "byte_time")],
                         ["1", "1", "unified", "0"])
        self.assertIn("network", said)
        row = probes["scalar_rate"]  # 12,000 flops, and nothing else
        self.assertAlmostEqual(float(row["value"]) * float(row["measured us"]) / 12e9, 1,
                               delta=0.02)

    @needs_mpi
    def test_each_rank_is_a_host(self):
        machine, probes, _ = self.calibrate(ranks=2, transport="tcp")
        self.assertEqual(machine["hosts"], "2")
        self.assertLessEqual({"byte_time", "occupancy", "latency", "serving_time"}, set(probes))
        self.assertGreater(float(machine["byte_time"]) + float(machine["occupancy"]), 0)


class Sweep(ProgramTest):
    program = "archbench"
    MACHINE = "cores = 2\nmemory = unified\nvector_rate = 1e9\n"

    def sweep(self, machine, *args, **options):
        result = self.call("sweep", "--model", self.write("m", machine), "--hosts", "1,2,8",
                           "--format", "csv", *args, **options)
        rows = csv.DictReader(result.stdout.splitlines())
        return [{key: float(value) for key, value in row.items()} for row in rows], result.stderr

    def test_a_product_scales_perfectly_on_a_free_network_and_worse_on_a_slow_one(self):
        product = ["--", program("matmul"), 4096, "hollow"]
        rows, said = self.sweep(self.MACHINE, "--plot", "p.svg", *product)
        self.assertIn("costs nothing", said)
        for row, hosts in zip(rows, [1, 2, 8], strict=True):
            self.assertEqual((row["hosts"], row["nodes"]), (hosts, 2 * hosts))
            self.assertAlmostEqual(row["modelled seconds"] * hosts / 4096 ** 3 * 1e9, 1, delta=0.01)
            self.assertAlmostEqual(row["speed-up"], hosts, delta=0.05)
            self.assertGreater(row["compute %"], 99)
        self.assertLessEqual({"speed-up", "communication", "matmul, modelled on m"},
                             set(ElementTree.fromstring(self.read("p.svg")).itertext()))

        (alone, _, many), said = self.sweep(self.MACHINE + "byte_time = 1e-7\n", *product)
        self.assertEqual((said, alone), ("", rows[0]))
        self.assertLess(many["efficiency %"], 70)
        self.assertGreater(many["communication %"], 20)
        self.assertAlmostEqual(many["compute %"] + many["communication %"] + many["waiting %"], 100,
                               delta=0.2)

    def test_a_grid_that_is_set_stays(self):
        rows, _ = self.sweep("base = cm5", program("heat"), env={"ARCH_GRID": "2x3"})
        self.assertEqual([row["nodes"] for row in rows], [6] * 3)

    def test_a_program_that_fails_or_reports_nothing_is_named(self):
        for line, saying in [(["./absent"], "cannot start ./absent"),
                             (["true"], "no modelled time"),
                             ([program("heat"), "many"], ["not 'many'", "failed with 1 hosts"])]:
            self.fails("sweep", "--model", "cm5", "--", *line, saying=saying)


class AnyProgram(ProgramTest):
    program = "heat"

    def test_runs_under_a_model_and_gets_the_same_report_each_time(self):
        first, second = (self.call(env={"ARCH_MODEL": "cm5"}).stderr for _ in range(2))
        self.assertEqual(first, second)
        for word in ["modelled on cm5", "vector", "scalar", "communication", "waiting"]:
            self.assertIn(word, first)
        flops = float(re.search(r"flops +(\d+)", first)[1])
        self.assertAlmostEqual(flops / (4 * 64 * 128 * 50), 1.1, delta=0.1)  # and setting up
