"""Ten times the work costs the runtime about ten times as much. Valgrind counts the instructions,
which unlike a time are the same on a busy machine."""

import re
import shutil
import unittest

import support
from support import BUILD, output_of, unsanitized

GROWTH = BUILD / "tests" / "programs" / "growth"
MOST = 14  # times the instructions, which leaves room for a logarithm


@unsanitized
@unittest.skipUnless(shutil.which("valgrind"), "needs valgrind")
class Growth(support.ProgramTest):
    program = shutil.which("valgrind")

    def instructions(self, runs, **env):
        """Of each run. Callgrind writes a file before each, and one at the end."""
        self.call("--tool=callgrind", "--dump-before=arch_run", "--callgrind-out-file=counts",
                  GROWTH, *(word for run in runs for word in run),
                  env={"ARCH_WORKERS": "1", "ARCH_STATS": "0", **env})
        names = [f"counts.{number + 1}" for number in range(1, len(runs))] + ["counts"]
        return [int(re.search(rb"^totals: (\d+)", self.read(name), re.M)[1]) for name in names]

    def check(self, sizes, **env):
        runs = [(job, times * size) for job, size in sizes.items() for times in (1, 10)]
        counts = self.instructions(runs[:1] + runs, **env)[1:]  # the first run binds symbols
        ratios = {job: round(large / small, 1)
                  for job, small, large in zip(sizes, counts[::2], counts[1::2])}
        self.assertEqual({job: ratio for job, ratio in ratios.items() if ratio > MOST}, {})
        self.assertGreater(min(ratios.values()), 4, f"the fixed costs hide the growth: {ratios}")

    def test_every_job_grows_in_proportion(self):
        jobs = [line.split()[:2] for line in output_of(GROWTH).splitlines()]
        self.check({job: int(size) // 10 for job, size in jobs})

    def test_teams_grow_in_proportion_on_a_modelled_machine(self):
        self.check({"split": 60, "standing": 60, "printing": 60}, ARCH_MODEL="cm5")


@unsanitized
class Memory(support.ProgramTest):
    program = GROWTH

    def megabytes(self, *args, **options):
        return int(self.call(*args, **options).stdout.split()[1]) / 1000

    def test_fast_senders_are_held_back(self):
        """They send 620 MB."""
        for ranks in [0, 2] if support.built_with_mpi() else [0]:
            self.assertLess(self.megabytes("flood", 20000, ranks=ranks), 310)

    def test_a_split_takes_kilobytes_for_each_node(self):
        """A list of all members for each would take 800 MB."""
        for private in "01":
            self.assertLess(self.megabytes("split", 8192, env={"ARCH_PRIVATE": private}), 200)


if __name__ == "__main__":
    unittest.main()
