"""archbench, and the iPSC/2 model against the hypercube paper."""

import csv
import os
import re
import unittest

from support import ProgramTest, needs_mpi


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


class AnyProgram(ProgramTest):
    program = "heat"

    def test_runs_under_a_model_and_gets_the_same_report_each_time(self):
        first, second = (self.call(env={"ARCH_MODEL": "cm5"}).stderr for _ in range(2))
        self.assertEqual(first, second)
        for word in ["modelled on cm5", "vector", "scalar", "communication", "waiting"]:
            self.assertIn(word, first)
        flops = float(re.search(r"flops +(\d+)", first)[1])
        self.assertAlmostEqual(flops / (4 * 64 * 128 * 50), 1.1, delta=0.1)  # and setting up
