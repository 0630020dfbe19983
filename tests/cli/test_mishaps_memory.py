"""Short of memory, a program works or says so. It does not hang, crash or go on wrongly."""

import itertools
import os
import re
import resource

import support
from mishap_support import PRINTERS, STEADY_PRINTERS, TRAIN, WRITERS, MishapTest, limit, mishap
from support import FULL, needs_mpi

MIB = 1 << 20
LACK = r"memory|no room|out of stacks|cannot start worker"
NOT_LOADED, NOTHING_FAILED = 127, 99


@support.unsanitized
class Allocations(MishapTest):
    """The suites try every allocation of the libraries. These are a sample unless FULL."""

    def outcomes(self, line):
        for nth in itertools.count(1, 1 if FULL else 53):
            result = self.call(*line.split(), env=mishap(FAIL_ALLOCATION=nth, ARCH_WORKERS=1),
                               status=None)
            if result.returncode == NOTHING_FAILED:
                self.assertGreater(nth, 1)
                return
            with self.subTest(line, nth=nth):
                self.assertIn(result.returncode, [0, 1], result.stderr)
                if result.returncode:
                    self.assertRegex(result.stderr.splitlines()[-1], LACK)
            yield nth, result

    def test_a_file_is_whole_or_untouched(self):
        for line in WRITERS:
            written = self.written_by(line)
            for nth, result in self.outcomes(line):
                with self.subTest(line, nth=nth):
                    allowed = [written, b"earlier"] if result.returncode else [written]
                    self.assertTrue(self.read("out") in allowed)
                    if "the model is kept in out.rescued" in result.stderr:
                        self.assertTrue(self.read("out.rescued") == written)
                        os.remove(self.folder / "out.rescued")
                    self.assertFiles(*self.files)
                self.write("out", "earlier")

    def test_a_success_prints_all_its_results(self):
        def shape(line, text):
            steady = line.removesuffix(" --json") in STEADY_PRINTERS
            return text if steady else re.sub(r"[-+.e\d]+", "", text)

        for line in [f"{line} --json" for line in PRINTERS] + STEADY_PRINTERS[:3]:
            printed = shape(line, self.call(*line.split(), env={"ARCH_WORKERS": "1"}).stdout)
            for nth, result in self.outcomes(line):
                with self.subTest(line, nth=nth):
                    noted = line.startswith("tables") and re.search(LACK, result.stdout)
                    if result.returncode == 0 and not noted:
                        self.assertEqual(shape(line, result.stdout), printed)


@support.unsanitized
class AddressSpace(MishapTest):
    def sweep(self, line, kind=resource.RLIMIT_AS, **env):
        """Raises the limit until the program has worked three times in a row."""
        size, successes = 16 * MIB, 0
        while successes < 3:
            result = self.call(*line.split(), status=None, env=env, preexec_fn=limit(kind, size))
            said = f"{self.program} {line} in {size / MIB:.1f} MiB: {result.stderr}"
            self.assertIn(result.returncode, [0, 1, NOT_LOADED], said)
            if result.returncode == 1:
                self.assertRegex(result.stderr, LACK, said)
            self.assertLess(size, 4096 * MIB, said)
            successes = 0 if result.returncode else successes + 1
            size += size // (30 if FULL else 4)

    def test_nnsim_works_or_refuses(self):
        for line in ["--version", *(WRITERS + PRINTERS if FULL else WRITERS[:1])]:
            self.sweep(line)
        self.sweep(TRAIN, resource.RLIMIT_DATA)

    def test_spread_products_on_several_workers_work_or_refuse(self):
        for kind in resource.RLIMIT_AS, resource.RLIMIT_DATA:
            self.sweep("train data.csv --layout spread --grid 2x2 --epochs 2 --workers 4", kind)

    def test_the_examples_work_or_refuse(self):
        for self.program, line in [("matmul", "800"), ("hello", ""), ("sample_sort", ""),
                                   ("sieve", ""), ("fit_and_predict", "")][:None if FULL else 1]:
            self.sweep(line, ARCH_GRID="1x2")


@support.unsanitized
class TooLarge(MishapTest):
    def refusal(self, line, space, **options):
        """The message of a command that must be refused before it touches much memory."""
        process = self.start(*line.split(), preexec_fn=limit(resource.RLIMIT_AS, space),
                             **options)
        message = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        self.assertEqual(os.waitstatus_to_exitcode(status), 1, message)
        self.assertLess(usage.ru_maxrss, 100 << 10, message)
        return message

    def test_a_net_is_refused_with_both_sizes_before_its_weights_are_drawn(self):
        for flags in ("--hidden 6500,6500 --optimizer adam --validation 0.2 --layout spread",
                      "--hidden 6000,6000 --optimizer vogl --layout replicated",
                      "--hidden 7000000 --layout replicated",  # the last layer is mostly padding
                      "--hidden 1000000,1000000"):
            with self.subTest(flags):
                message = self.refusal(f"train data.csv --grid 1x2 {flags}", 700 * 10**6)
                self.assertRegex(message, r"net is too large for memory.* over \S+ GB.* 0\.7 GB")

    def test_sizes_beyond_any_machine_are_refused(self):
        for line in ("train data.csv --hidden 10000000,10000000",
                     "train --generate 100000000000,1000,2",
                     "bench --layers 10000000,10000000",
                     "bench --layers 1000,10 --patterns 100000000000",
                     "bench --layers 2,1000000,2 --patterns 100000000 --layout spread",
                     "memory capacity --bits 100000000",
                     "memory store bits --locations 1000000000 -o out"):
            with self.subTest(line):
                self.assertRegex(self.refusal(line, 2048 * MIB), r"\d.*(there are|may \w+) \d")

    def test_too_many_stacks_are_refused(self):
        for flags, stack in ("--grid 128x128", "8M"), ("--grid 1x2", "1000000G"):
            self.assertIn("ARCH_STACK", self.refusal(f"train data.csv {flags}", 2048 * MIB,
                                                     env={"ARCH_STACK": stack}))
        self.assertIn("cannot start worker", self.refusal(
            "train data.csv --grid 32x32 --workers 1024", 600 * MIB, env={"ARCH_STACK": "64K"}))

    @needs_mpi
    def test_ranks_on_one_machine_share_its_memory(self):
        def room(**options):
            result = self.fails("bench", "--layers", "10000000,10000000", "--grid", "1x2",
                                saying="too large", **options)
            return float(re.search(r"there are (\S+) GB", result.stderr)[1])

        self.assertAlmostEqual(room(ranks=2) / room(), 0.5, delta=0.01)
