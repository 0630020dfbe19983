"""ARCH_STATS and ARCH_TRACE, on programs whose profile is known. Measured times are held only to
lower bounds and to each other, since a busy machine can lengthen any of them."""

import json
import os
import re
import resource
import signal
import unittest
from collections import Counter, defaultdict

import support
from support import BUILD, ROOT, needs_mpi

SOURCE = "tests/programs/profiled.c"
CORE, NODE = "waiting for the core", "waiting for another node"


def line_of(comment):
    lines = (ROOT / SOURCE).read_text().splitlines()
    return f"{SOURCE}:{1 + next(i for i, line in enumerate(lines) if f'/* {comment} */' in line)}"


def totals(report):
    return {name: float(total)
            for name, total in re.findall(r"^ +([a-z ]+) \(s\) +([\d.]+)", report, re.M)}


def by_line(report):
    """The calls and the seconds of each line, by the names of the columns."""
    heading, *rows = report.split("by line (s)")[1].splitlines()
    names = re.findall("calls|compute|communication|for the core|for nodes|core idle", heading)
    rows = [row.split(maxsplit=len(names)) for row in rows]
    return {row[-1]: dict(zip(names, map(float, row[:-1]))) for row in rows}


def seconds_in(spans):
    sums = Counter()
    for span in spans:
        parts = {key[:-5]: value for key, value in span["args"].items() if key.endswith(" (us)")}
        sums.update(parts or {span["name"]: span["dur"] + 0.001})
    return {name: microseconds / 1e6 for name, microseconds in sums.items()}


class Profile(support.ProgramTest):
    program = BUILD / "tests" / "programs" / "profiled"

    def profile(self, name, grid="1x4", ranks=0, status=0, **env):
        """The report, and the spans of each node, which must not overlap."""
        env = {"ARCH_GRID": grid, "ARCH_STATS": "1", "ARCH_TRACE": "t.json", **env}
        report = self.call(name, ranks=ranks, status=status, env=env).stderr
        events = json.loads(self.read("t.json").decode())["traceEvents"]
        self.nodes = {(event["pid"], event["tid"]): int(re.search(r"\d+", event["args"]["name"])[0])
                      for event in events if event["name"] == "thread_name"}
        spans = defaultdict(list)
        for event in events:
            if event["ph"] == "X":
                spans[self.nodes[event["pid"], event["tid"]]].append(event)
        for own in spans.values():
            gaps = [later["ts"] - span["ts"] - span["dur"] for span, later in zip(own, own[1:])]
            self.assertTrue(all(0 < gap < 0.1 for gap in gaps))
        return report, spans

    def check_sums(self, report, spans):
        """The three views of one run agree."""
        traced = seconds_in(span for own in spans.values() for span in own)
        for row, name in [("compute", "computing"), ("communication", "communicating"),
                          ("for the core", CORE), ("for nodes", NODE)]:
            total = totals(report).get(row, 0)
            self.assertAlmostEqual(sum(line.get(row, 0) for line in by_line(report).values()),
                                   total, delta=1e-5, msg=row)
            self.assertAlmostEqual(traced.get(name, 0), total, delta=1e-4, msg=row)

    def test_nodes_that_share_a_core_wait_for_it_and_for_nothing_else(self):
        report, spans = self.profile("apart", ARCH_WORKERS="1")
        self.assertGreaterEqual(totals(report)["for the core"], 0.02 * (1 + 2 + 3))
        self.assertEqual(totals(report)["for nodes"], 0)
        self.assertGreaterEqual(by_line(report)[line_of("the work")]["compute"], 4 * 0.02)
        self.assertEqual(by_line(report)[line_of("the work")]["calls"], 4)
        self.check_sums(report, spans)

    def test_a_wait_goes_to_its_line_and_shows_whether_the_core_was_idle(self):
        report, spans = self.profile("late", ARCH_WORKERS="1")
        wait = by_line(report)[line_of("the wait")]
        self.assertGreaterEqual(wait["for nodes"] - wait["core idle"], 3 * 0.03)
        self.assertGreater(wait["core idle"], 0)
        self.assertRegex(report, r"The workers were busy for \d\d?% of the run")
        self.check_sums(report, spans)

    def test_a_model_gives_virtual_times(self):
        report, spans = self.profile("late", ARCH_MODEL="cm5")
        first = self.read("t.json")
        [work] = [span for span in spans[3] if span["args"].get("at") == line_of("the work")]
        self.assertEqual(work["name"], "computing")
        self.assertAlmostEqual(work["dur"], 30000, delta=0.01)
        self.assertAlmostEqual(work["ts"], 50000, delta=100)
        self.assertAlmostEqual(by_line(report)[line_of("the wait")]["for nodes"], 3 * 0.08, 3)
        self.check_sums(report, spans)
        self.profile("late", ARCH_MODEL="cm5")
        self.assertEqual(self.read("t.json"), first)

    def test_a_long_run_is_merged_but_keeps_its_sums_and_its_long_spans(self):
        for model in "", "ipsc2":
            report, spans = self.profile("restless", "8x16", ARCH_MODEL=model)
            self.assertLess(sum(map(len, spans.values())), 2 ** 18)
            self.assertGreater(sum(span["args"]["spans"] for span in spans[1]), 2 * 1500)
            self.assertTrue(any(span["name"] == "computing" and span["dur"] >= 49999
                                and span["args"].get("at") == line_of("the work")
                                for span in spans[1]))
            self.check_sums(report, spans)

    @needs_mpi
    def test_ranks_share_one_file_and_one_clock(self):
        report, spans = self.profile("late", "2x3", ranks=3)
        self.assertEqual(sorted((node, pid) for (pid, _), node in self.nodes.items()),
                         [(node, 1 + node // 2) for node in range(6)])
        [work] = [span for span in spans[5] if span["args"].get("at") == line_of("the work")]
        for own in spans.values():
            self.assertGreater(own[-1]["ts"] + own[-1]["dur"], work["ts"] + work["dur"])
        self.assertEqual(by_line(report)[line_of("the wait")]["calls"], 6)
        self.check_sums(report, spans)

    def test_any_name_gives_valid_json(self):
        report, spans = self.profile("names")
        self.assertEqual({span["args"].get("at") for span in spans[0]},
                         {None, 'a"b\\c\n\t\x1b%s.c:1', "€😀.c:2", "\ufffd" * 8 + ":3",
                          "é" * 128 + ":4"})
        self.assertIn('a"b\\c???%s.c:1', report)

    def test_a_run_that_fails_has_a_trace(self):
        for ranks in [0, 2] if support.built_with_mpi() else [0]:
            report, spans = self.profile("stuck", ranks=ranks, status=1)
            self.assertIn("deadlock", report)
            self.assertEqual([(own[-1]["name"], own[-1]["args"]["at"]) for own in spans.values()],
                             4 * [(NODE, line_of("the deadlock"))])

    def test_a_file_that_cannot_be_made_fails_the_run_before_it_starts(self):
        for ranks in [0, 2] if support.built_with_mpi() else [0]:
            self.fails("stuck", ranks=ranks, env={"ARCH_TRACE": "no/t.json"},
                       saying=["ARCH_TRACE", "no/t.json"])

    def test_a_file_that_does_not_fit_leaves_the_old_one(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        self.write("t.json", "old")
        self.fails("late", env={"ARCH_TRACE": "t.json"}, preexec_fn=limit_files,
                   saying=["ARCH_TRACE", "t.json"])
        self.assertEqual((os.listdir(self.folder), self.read("t.json")), (["t.json"], b"old"))

    @needs_mpi
    def test_ranks_must_agree_on_tracing(self):
        statuses, errors = self.each_rank('ARCH_TRACE=t.json "$0" late', '"$0" late')
        self.assertEqual(statuses, [1, 1])
        self.assertIn("differ in ARCH_TRACE", errors)


if __name__ == "__main__":
    unittest.main()
