"""The runtime as its users meet it: the examples, the tutorial, printing, statistics and gdb."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import unittest

import support
from support import BUILD, FULL, ROOT, needs_mpi

EXAMPLES = {
    "hello": "Hello from node 0 of",
    "sieve": "The first 200 primes end with 1223.",
    "philosophers": "5 philosophers ate 10 meals each.",
    "heat": "of the exact solution",
    "sample_sort": "Sorted 131072 keys",
    "search": "10 queens can be placed in 724 ways.",
}
# Each has sizes that leave some nodes without work, and some that no grid divides.
PROGRAMS = {
    "stencil": {5: "All 1 inner", 61: "All 3249 inner"},
    "transpose": {3: "All 9 elements", 101: "All 10201 elements"},
    "wavefront": {4: "right at 18.", 150: "right at 894."},
    "random_access": {2: "All 3072 updates", 12: "All 3072 updates"},
    "sparse_solve": {3: "solution is right", 9: "solution is right"},
}
SCENARIO = BUILD / "tests" / "programs" / "scenario"
COMPILER = shlex.split(os.environ.get("TEST_CC") or shutil.which("mpicc") or "cc")
SANITIZED = any(flag.startswith("-fsanitize") for flag in COMPILER)


def place_of(text, path):
    """The "file:line" of the first line of a source that holds the text."""
    lines = (ROOT / path).read_text().splitlines()
    return f"{path}:{next(n for n, line in enumerate(lines, 1) if text in line)}"


class Examples(support.ProgramTest):
    def check_all(self, **options):
        for self.program, result in EXAMPLES.items():
            with self.subTest(self.program, **options):
                self.assertEqual(self.call(**options).stdout.count(result), 1)

    def test_on_every_grid(self):
        for grid in ["1x1", "1x2", "1x7", "4x8"]:
            for private in "01":
                self.check_all(env={"ARCH_GRID": grid, "ARCH_PRIVATE": private})
        self.check_all(env={"ARCH_GRID": "3x5", "ARCH_WORKERS": "4", "ARCH_SHUFFLE": "5"})

    @unittest.skipIf(SANITIZED, "too many nodes for a sanitizer")
    def test_on_large_machines(self):
        for private in "01" if FULL else "0":
            self.check_all(env={"ARCH_GRID": "32x32", "ARCH_PRIVATE": private})
            self.check_all(env={"ARCH_GRID": "8x12", "ARCH_WORKERS": "96", "ARCH_PRIVATE": private})

    @needs_mpi
    def test_on_ranks(self):
        for ranks in [2, 3]:
            for transport in ["shm", "tcp"]:
                self.check_all(ranks=ranks, transport=transport)

    def test_hello_is_short_and_speaks_in_order(self):
        self.program = "hello"
        self.assertEqual(self.call().stdout.splitlines(),
                         [f"Hello from node {node} of 32" for node in range(32)])
        self.assertLessEqual(len((ROOT / "examples/hello.c").read_text().splitlines()), 20)

    def test_the_philosophers_deadlock_is_explained(self):
        self.program = "philosophers"
        line = place_of("the second fork", "examples/philosophers.c")
        self.fails("--deadlock", saying=["deadlock", "philosopher", "fork", "node 4", line])
        self.fails("--dine", saying="usage", status=2)

    def test_a_bad_setting_is_named(self):
        self.program = "hello"
        self.fails(env={"ARCH_GRID": "4by8"}, saying=["ARCH_GRID", "4by8"])


class Programs(support.ProgramTest):
    def results(self, grid, ranks=None, **env):
        """The first line of each run, since the second is its time."""
        lines = []
        for self.program, cases in PROGRAMS.items():
            for size, result in list(cases.items())[bool(ranks):]:
                output = self.call("--size", size, "--steps", 3, ranks=ranks,
                                   env={"ARCH_GRID": grid, **env}).stdout
                self.assertIn(result, output)
                lines.append(output.splitlines()[0])
        return lines

    def test_they_check_out_on_any_grid_with_the_same_bits_on_any_workers(self):
        for grid in ["1x1", "1x7", "4x8"]:
            with self.subTest(grid):
                plain = self.results(grid)
                self.assertEqual(self.results(grid, ARCH_PRIVATE="1"), plain)
                self.assertEqual(self.results(grid, ARCH_WORKERS="3", ARCH_SHUFFLE="5"), plain)

    def test_under_a_model(self):
        self.assertEqual(self.results("2x4", ARCH_MODEL="ipsc2"), self.results("2x4"))

    @needs_mpi
    def test_on_ranks(self):
        self.assertEqual(self.results("2x4", ranks=3), self.results("2x4")[1::2])


class Compiling(support.ProgramTest):
    def compile(self, source, *flags):
        command = [*COMPILER, "-std=c11", f"-I{ROOT}", self.write("program.c", source), *flags]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def test_a_channel_of_the_wrong_type_does_not_compile(self):
        source = ("#include <arch/arch.h>\n"
                  "void use(arch_node *node) {{ ARCH_CHANNEL(double) c; {0} x = 0; {1}; }}\n")
        for use in ["ARCH_CHANNEL_SEND(c, &x, 1)", "ARCH_CHANNEL_RECEIVE(c, &x, 1)",
                    "ARCH_CHANNEL_CREATE(node, {0}, &c)", "ARCH_CHANNEL_OPEN(node, 1, 0, {0}, &c)"]:
            for element in ["double", "int64_t"]:
                result = self.compile(source.format(element, use.format(element)), "-fsyntax-only")
                self.assertEqual(result.returncode == 0, element == "double", result.stderr)

    def test_the_bodies_in_the_tutorial_print_what_it_says(self):
        page = (ROOT / "doc/tutorials/spmd.md").read_text()
        first, rest = page.split("```c\n", 1)[1].split("```", 1)
        rest += (ROOT / "doc/runtime/ghosts.md").read_text()
        lessons = re.findall(r"```c\n(.*?)```.*?```text\n(.*?)```", rest, re.DOTALL)
        self.assertEqual(len(lessons), rest.count("```c\n"))
        preamble, main = first[:first.index("static")], first[first.index("int main"):]
        self.program = self.folder / "program"
        for code, output in lessons:
            with self.subTest(output):
                source = preamble + code + main
                result = self.compile(source, "-Wall", "-Wpedantic", "-Werror", "-o", self.program,
                                      BUILD / "lib/libarch.a",
                                      *shlex.split(os.environ.get("TEST_LIBS", "-lm -pthread")))
                self.assertEqual(result.returncode, 0, result.stderr)
                for private in "01":
                    run = self.call(env={"ARCH_GRID": "2x2", "ARCH_PRIVATE": private}, status=None)
                    self.assertEqual(run.stdout + run.stderr, output)

    def test_the_reference_names_every_function(self):
        page = (ROOT / "doc/runtime/reference.md").read_text()
        for header in re.findall(r'#include "(.*)"', (ROOT / "arch/arch.h").read_text()):
            declared = re.findall(r"^\w[^(\n]*\b(arch_\w+)\(", (ROOT / header).read_text(), re.M)
            self.assertEqual([name for name in declared if not re.search(rf"\b{name}\b", page)], [])


class Scenarios(support.ProgramTest):
    program = SCENARIO

    def test_lines_are_never_mixed(self):
        output = self.call("lines", env={"ARCH_GRID": "2x13", "ARCH_WORKERS": "8"}).stdout
        self.assertEqual(sorted(output.split("\n")),
                         [""] + [chr(ord("a") + n) * 2999 for n in range(26) for _ in range(20)])

    def test_ordered_lines_follow_the_team(self):
        numbers = list(map(str, range(32)))
        self.assertEqual(self.call("ordered", env={"ARCH_SHUFFLE": "1"}).stdout.splitlines(),
                         numbers + ["100%"] + numbers[::-1])

    def test_statistics_tell_computing_from_waiting(self):
        # On one worker, node 0 is sure to be waiting before node 1 computes.
        result = self.call("uneven", env=dict(ARCH_GRID="1x4", ARCH_STATS="1", ARCH_WORKERS="1"))
        times = [list(map(float, line.split())) for line in result.stdout.splitlines()]
        self.assertGreaterEqual(times[1][0], 0.099)
        self.assertGreater(max(waiting for _, waiting in times), 0.05)
        for word in ["compute", "waiting", "messages", "bytes", "imbalance"]:
            self.assertIn(word, result.stderr)

    def test_nothing_is_printed_unasked(self):
        self.assertEqual(self.call("uneven", env={"ARCH_GRID": "1x4"}).stderr, "")

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "one core")
    def test_idle_cores_are_pointed_out_with_the_remedy(self):
        nodes = len(self.call("placement", env={"ARCH_GRID": "auto"}).stdout.splitlines())
        for grid, idle in [("1x1", nodes > 1), ("auto", False)]:
            report = self.call("placement", env={"ARCH_GRID": grid, "ARCH_STATS": "1"}).stderr
            self.assertEqual("ARCH_GRID=auto" in report, idle, report)

    def test_mpi_is_left_alone_without_a_launcher(self):
        batch_job = {"SLURM_NTASKS": "4", "SLURM_PROCID": "0", "SLURM_JOB_ID": "1"}
        for line in self.call("placement", env=batch_job).stdout.splitlines():
            self.assertEqual(json.loads(line)["mpi"], 0)

    def test_withdrawing_without_a_launcher_does_nothing(self):
        self.assertEqual(self.call(env={"WITHDRAW": "a"}, status=3).stderr, "")

    def test_the_memory_limit_is_the_lowest_of_the_control_groups(self):
        """The files are the test's own, in a mount namespace of its own."""
        self.program = shutil.which("unshare")
        if not self.program or self.call("-rm", "true", status=None).returncode:
            self.skipTest("cannot make a mount namespace")
        script = 'mount --bind . /sys/fs/cgroup && exec "$0" memory'
        for high, most, limit in ("max", 9e7, 9e7), (8e7, "max", 8e7), (8e7, 9e7, 8e7):
            for name, value in ("memory.high", high), ("memory.max", most):
                self.write(name, "max\n" if value == "max" else f"{value:.0f}\n")
            self.assertEqual(int(self.call("-rm", "sh", "-c", script, SCENARIO).stdout), limit)

    def test_a_failure_traps_on_request(self):
        for name in ["trespass", "missing_file", "deadlock"]:
            self.call(name, env={"ARCH_TRAP": "1"}, status=-signal.SIGTRAP)

    @unittest.skipIf(SANITIZED, "the sanitizer takes the signal")
    def test_a_crash_is_not_mistaken_for_an_overflow(self):
        self.assertNotIn("overflow", self.call("crash", status=-signal.SIGSEGV).stderr)

    @unittest.skipIf(SANITIZED, "the sanitizer takes the signal")
    def test_a_handler_that_asks_for_one_fault_gets_one(self):
        result = self.call("crash", env={"HANDLE_ONE_FAULT": "1"}, status=-signal.SIGSEGV)
        self.assertEqual(result.stderr, "fault\n")

    @unittest.skipIf(SANITIZED, "the sanitizer takes the signal")
    def test_an_overflow_inside_malloc_names_its_node_and_does_not_hang(self):
        result = self.call("runaway", env={"ARCH_STACK": "64K", "ARCH_WORKERS": "2"}, status=None)
        self.assertIn("node 31: stack overflow in the body", result.stderr)
        self.assertNotEqual(result.returncode, 0)


@unittest.skipUnless(shutil.which("gdb") and not SANITIZED, "needs gdb and a plain build")
class Debugger(support.ProgramTest):
    program = shutil.which("gdb")

    def debug(self, *command, then):
        steps = [word for step in ["run", *then] for word in ["-ex", step]]
        result = self.call("-batch", "-nx", "-x", ROOT / "arch/debug/arch_gdb.py", *steps, "--args",
                           *command, status=None,
                           env={"ARCH_TRAP": "1", "ARCH_GRID": "1x6", "DEBUGINFOD_URLS": ""})
        if "ptrace" in result.stderr or "Scripting in the \"Python\"" in result.stderr:
            self.skipTest("this gdb cannot trace a program, or lacks Python")
        return result.stdout

    def test_a_waiting_node_is_listed_and_its_stack_can_be_inspected(self):
        output = self.debug(SCENARIO, "deadlock",
                            then=["arch nodes", "arch backtrace 5", "arch select 5",
                                  "frame function wait_for_godot", "print node->id", "arch select",
                                  "echo afterwards", "backtrace"])
        place = place_of("arch_receive(node, 0, hat", "tests/programs/scenario.c")
        self.assertRegex(output, rf"node 5 on worker \d+, #0: the body is waiting, at {place}")
        self.assertRegex(output, r"(?s)node 5, #0.* wait_for_godot .* deadlock .*\$1 = 5")
        self.assertIn(" main ", output.split("afterwards")[1])

    def test_the_node_that_failed_is_caught_in_the_act(self):
        output = self.debug(SCENARIO, "trespass", then=["arch backtrace 5"])
        self.assertRegex(output, r"(?s)node 5, #0: the body is running.* arch_put .* trespass ")

    def test_processes_are_named_and_traced(self):
        output = self.debug(support.program("philosophers"), "--deadlock",
                            then=["arch backtrace 2"])
        self.assertRegex(output, r"(?s)process philosopher.* philosopher_body .*process fork.* "
                                 r"fork_body ")


if __name__ == "__main__":
    unittest.main()
