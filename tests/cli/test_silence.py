"""A rank that stops answering ends the job, and one that is only busy does not.

These ranks share a host. tests/cluster has those that do not.
"""

import os
import shutil
import signal
import socket
import subprocess
import time
import unittest

from silence_support import (HANG, IMPATIENT, LIMIT, SILENCE, await_end, await_true, reports,
                             state_of, talkers)
from support import ProgramTest, full_only, needs_mpi, stop

needs_gdb = unittest.skipUnless(shutil.which("gdb"), "needs gdb")
GDB = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "--readnever"]


@needs_mpi
class Silence(ProgramTest):
    program = SILENCE

    def assertReports(self, job, pattern):
        stderr = job.communicate(timeout=HANG)[1]
        self.assertNotEqual(job.returncode, 0)
        self.assertEqual(len(reports(stderr)), 1, stderr)
        self.assertRegex(stderr, pattern)

    def assertGoesOn(self, job):
        self.write("enough", "")
        stderr = job.communicate(timeout=HANG)[1]
        self.assertEqual((job.returncode, reports(stderr)), (0, []), stderr)

    def stop_for_a_while(self, *pids):
        for pid in pids:
            os.kill(pid, signal.SIGSTOP)
        time.sleep(2 * LIMIT)
        for pid in pids:
            os.kill(pid, signal.SIGCONT)
            time.sleep(0.3)

    def test_a_stopped_rank_is_named_once_and_all_ranks_end(self):
        job = self.start("talk", ranks=3, transport="tcp", env=IMPATIENT)
        pids = talkers(job, 3)
        os.kill(pids[1], signal.SIGSTOP)
        self.assertReports(job, rf"rank 1 \(process {pids[1]} on {socket.gethostname()}\) has been "
                                rf"stopped for {LIMIT} s, so rank 0 .* ARCH_RANK_TIMEOUT")
        await_end(*pids)

    def test_a_node_may_compute_for_longer_even_after_another_has_failed(self):
        self.assertRegex(self.call("compute", "fail", ranks=2, env=IMPATIENT).stdout,
                         r"compute: done\nfail: .*failed on purpose\n")

    @full_only
    def test_a_rank_may_be_away_before_between_and_after_its_runs(self):
        result = self.call("away", "meet", "away", "meet", "away", ranks=2, env=IMPATIENT)
        self.assertEqual(result.stdout, "meet: done\n" * 2)

    @full_only
    def test_a_rank_that_stops_between_runs_or_before_its_exit_is_named(self):
        for last in ["meet"], []:
            self.assertReports(self.start("meet", "stop", *last, ranks=2, env=IMPATIENT),
                               "rank 1 .* has been stopped")

    @full_only
    def test_a_program_with_its_own_single_threaded_mpi_is_watched_only_in_its_runs(self):
        job = self.start("MPI_Init", "compute", "away", "MPI_Barrier", "talk", "MPI_Finalize",
                         ranks=2, env=IMPATIENT)
        self.assertEqual(job.stdout.readline(), "compute: done\n")
        os.kill(talkers(job, 2)[0], signal.SIGSTOP)
        self.assertReports(job, "rank 0 .* so rank 1")

    @full_only
    def test_a_whole_job_can_be_suspended(self):
        job = self.start("talk", ranks=2, env=IMPATIENT)
        self.stop_for_a_while(*talkers(job, 2))
        self.assertGoesOn(job)

    @full_only
    def test_the_longest_timeout_of_any_rank_holds_and_0_is_none(self):
        for seconds in 0, 30:
            (self.folder / "enough").unlink(missing_ok=True)
            job = self.start("talk", ":", "-n", 1, "env", f"ARCH_RANK_TIMEOUT={seconds}", SILENCE,
                             "talk", ranks=1, env=IMPATIENT)
            self.stop_for_a_while(talkers(job, 2)[1])
            self.assertGoesOn(job)

    @full_only
    @needs_gdb
    def test_a_debugger_can_attach_to_a_rank_and_hold_it(self):
        job = self.start("talk", ranks=2, env={"ARCH_RANK_TIMEOUT": str(2 * LIMIT)})
        pid = talkers(job, 2)[1]
        gdb = subprocess.Popen([*GDB, "-p", str(pid), "-ex", f"shell sleep {4 * LIMIT}"],
                               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(stop, gdb)
        await_true(lambda: state_of(pid) == "t" or gdb.poll() is not None, "gdb had attached")
        if gdb.poll() is not None:
            self.skipTest("gdb may not attach here")
        gdb.wait(HANG)
        self.assertGoesOn(job)


if __name__ == "__main__":
    unittest.main()
