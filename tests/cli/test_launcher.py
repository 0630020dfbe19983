"""The runtime under mpirun: dealing nodes, sharing cores, failing once, and a host MPI program."""

import json
import os
import shutil
import signal
import subprocess
import unittest
from itertools import groupby

import support
from support import BUILD, MPIRUN, OLD_CPU, full_only, needs_mpi, needs_old_cpu

PROGRAMS = BUILD / "tests" / "programs"
SCENARIO = PROGRAMS / "scenario"
CORES = sorted(os.sched_getaffinity(0))
UNBOUND = {"OMPI_MCA_hwloc_base_binding_policy": "none"}
LOOPBACK = {"OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo"}


def uses_open_mpi():
    return bool(shutil.which(MPIRUN)) and "HYDRA" not in subprocess.run(
        [MPIRUN, "--version"], capture_output=True, text=True).stdout


class LauncherTest(support.ProgramTest):
    program = SCENARIO

    def placement(self, **options):
        return [json.loads(line) for line in self.call("placement", **options).stdout.splitlines()]

    def fails_once(self, *args, saying, **options):
        result = self.call(*args, status=None, **options)
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(result.stderr.count("scenario: "), 1, result.stderr)
        for word in saying:
            self.assertIn(word, result.stderr)


@needs_mpi
class WithMpi(LauncherTest):
    def test_nodes_are_dealt_in_runs_and_cores_are_not_oversubscribed(self):
        nodes = self.placement(ranks=3)
        ranks = [list(run) for _, run in groupby(nodes, lambda node: node["process"])]
        self.assertEqual(sorted(map(len, ranks)), [10, 11, 11])
        self.assertLessEqual(sum(rank[0]["workers"] for rank in ranks), max(3, len(CORES)))

    def test_unbound_ranks_together_use_every_core_that_one_process_would(self):
        alone = self.placement(env={"ARCH_GRID": "16x16"})[0]["workers"]
        for ranks in [1, 2]:
            nodes = self.placement(ranks=ranks, env={"ARCH_GRID": "16x16", **UNBOUND})
            workers = {node["process"]: node["workers"] for node in nodes}
            self.assertEqual(sum(workers.values()), max(alone, ranks))
            self.assertEqual({node["idle"] for node in nodes}, {0})

    @unittest.skipUnless(len(CORES) > 1, "needs two cores")
    def test_a_rank_never_leaves_the_cores_that_it_was_given(self):
        self.program = shutil.which("taskset")
        for ranks in [1, 2]:
            output = self.call("-c", CORES[-1], SCENARIO, "placement", ranks=ranks)
            for node in map(json.loads, output.stdout.splitlines()):
                self.assertEqual((node["workers"], node["cores"]), (1, CORES[-1:]))
                self.assertEqual(node["idle"], len(CORES) - 1)

    def test_ordered_lines_follow_the_team(self):
        numbers = list(map(str, range(32)))
        self.assertEqual(self.call("ordered", ranks=3).stdout.splitlines(),
                         numbers + ["100%"] + numbers[::-1])

    def test_statistics_are_reported_once(self):
        result = self.call("uneven", ranks=2, env={"ARCH_STATS": "1"})
        self.assertEqual(result.stderr.count("imbalance"), 1, result.stderr)

    def test_a_failure_on_one_rank_ends_all_with_one_message(self):
        self.fails_once("missing_file", ranks=3, saying=["node 31", "absent.csv"])

    def test_a_deadlock_is_found_across_ranks(self):
        self.fails_once("deadlock", ranks=3, saying=["deadlock", "node 31", "scenario.c:"])

    def test_more_ranks_than_nodes(self):
        self.fails_once("placement", ranks=3, env={"ARCH_GRID": "1x2"},
                        saying=["more ranks (3) than nodes (2"])

    def by_rank(self, *prefixes, scenario="placement"):
        """The arguments with which each rank starts the scenario behind a prefix of its own."""
        self.program = "/bin/sh"
        cases = "".join(f'{rank}) exec {prefix} "$0" {scenario};; '
                        for rank, prefix in enumerate(prefixes))
        return "-c", f"case ${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}} in {cases}esac", SCENARIO

    def test_ranks_that_differ_in_a_setting_are_told_which(self):
        for name, value in [("GRID", "4x5"), ("MODEL", "cm5"), ("PRIVATE", 1), ("STATS", 1)]:
            self.fails_once(*self.by_rank("", f"env ARCH_{name}={value}"), ranks=2,
                            saying=[f"differ in ARCH_{name}"])

    def kernels(self, *prefixes):
        output = self.call(*self.by_rank(*prefixes), ranks=len(prefixes)).stdout
        return {json.loads(line)["kernel"] for line in output.splitlines()}

    def test_kernels_that_one_rank_asks_for_serve_all(self):
        self.assertEqual(self.kernels("", "env ARCH_KERNEL=portable"), {"portable"})

    def test_ranks_that_ask_for_different_kernels_are_refused(self):
        self.fails_once(*self.by_rank("env ARCH_KERNEL=avx2", "env ARCH_KERNEL=portable"), ranks=2,
                        saying=["ARCH_KERNEL", "rank 0 asks for avx2", "rank 1 for portable"])

    @needs_old_cpu
    def test_ranks_on_different_cpus_take_the_best_kernels_that_all_run(self):
        self.assertEqual(self.kernels("", OLD_CPU), {"portable"})
        self.fails_once(*self.by_rank("env ARCH_KERNEL=avx2", OLD_CPU), ranks=2,
                        saying=["avx2", "CPU of rank 1"])

    def test_the_lowest_rank_that_withdraws_fails_the_others_run_with_its_message(self):
        statuses, said = self.each_rank('"$0" lines', 'WITHDRAW=a.csv "$0"', 'WITHDRAW=b.csv "$0"')
        self.assertEqual((statuses, said), ([1, 3, 3], "scenario: rank 1: cannot open a.csv\n"))

    def test_the_first_rank_or_all_can_withdraw(self):
        self.assertEqual(self.each_rank('WITHDRAW=a "$0"', '"$0" lines'), ([3, 1], ""))
        self.assertEqual(self.each_rank('WITHDRAW=a "$0"', 'WITHDRAW=a "$0"'), ([3, 3], ""))

    def test_a_launcher_that_gives_only_a_port_starts_one_job(self):
        if uses_open_mpi():
            self.skipTest("only MPICH's launcher has -pmi-port")
        output = self.call("ordered", ranks=2, launcher=["-pmi-port"]).stdout
        self.assertEqual(output.count("100%"), 1)

    def test_a_node_that_calls_exit_ends_the_job(self):
        self.assertNotEqual(self.call("quit", ranks=2, status=None).returncode, 0)

    def test_a_rank_can_start_a_child_that_runs_alone(self):
        nodes = [json.loads(line) for line in self.call("parent", ranks=2).stdout.splitlines()]
        self.assertEqual([(node["process"], node["mpi"]) for node in nodes],
                         [(nodes[0]["process"], 0)] * 2)

    def test_killing_a_rank_ends_the_job(self):
        job = self.start("endless", ranks=2, env={"ARCH_GRID": "1x2"})
        ranks = [json.loads(job.stdout.readline())["process"] for _ in range(2)]
        os.kill(ranks[1], signal.SIGKILL)
        job.communicate(timeout=support.TIMEOUT)
        self.assertNotEqual(job.returncode, 0)

    def test_an_mpi_program_runs_arch_on_its_own_communicators(self):
        self.program = PROGRAMS / "mpi_host"
        for threads in ["single", "multiple"]:
            self.assertEqual(self.call(threads, ranks=3).stdout, "MPI still works\n")

    @unittest.skipUnless(uses_open_mpi() and shutil.which("mpirun.mpich"), "needs both MPIs")
    def test_another_mpis_launcher_is_an_error(self):
        command = ["mpirun.mpich", "-launcher", "fork", "-localhost", "127.0.0.1", "-n", "2",
                   self.program, "placement"]
        result = subprocess.run(command, env={**os.environ, **LOOPBACK}, text=True,
                                capture_output=True, timeout=support.TIMEOUT)
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(result.stdout, "")
        self.assertIn("launcher", result.stderr)

    @full_only
    def test_transfers_beyond_two_gigabytes(self):
        if os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < 10 << 30:
            self.skipTest("needs 10 GiB of free memory")
        self.call("huge", ranks=2, env={"ARCH_GRID": "1x2"})


@unittest.skipIf(b"MPI_Init" in LauncherTest.program.read_bytes(), "this build has MPI")
class WithoutMpi(LauncherTest):
    def test_a_launcher_is_refused_rather_than_copies_run(self):
        for name, value in [("OMPI_COMM_WORLD_SIZE", "2"), ("PMI_SIZE", "2"), ("PMIX_RANK", "0"),
                            ("PMI_PORT", "localhost:1"), ("SLURM_STEP_NUM_TASKS", "2")]:
            result = self.fails("placement", env={name: value}, saying="MPI")
            self.assertEqual(result.stdout, "")
            self.assertEqual(len(self.placement(env={name: value, "ARCH_MPI": "0"})), 32)


if __name__ == "__main__":
    unittest.main()
