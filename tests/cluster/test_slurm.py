"""The manual's script under Slurm.

SLURM in the environment names the folder that Debian's packages were unpacked in. The daemons run
on the test's hosts, with a configuration and a key of their own.
"""

import json
import os
import shutil
import signal
import unittest
from pathlib import Path

from hosts import HYDRA, SCRATCH, TMP, ClusterTest, manual_block
from silence_support import LIMIT, SILENCE, await_true, reports
from support import BUILD, ROOT, stop

USR = ROOT / os.environ.get("SLURM", "") / "usr"
STATE = SCRATCH / "slurm"
CORES = len(os.sched_getaffinity(0))
CONFIGURATION = """
ClusterName=test
SlurmctldHost=alpha
PluginDir={plugins}
AuthInfo=socket={tmp}/munge
StateSaveLocation={state}
SlurmctldPidFile={state}/controller.pid
SlurmdPidFile={tmp}/slurmd.pid
SlurmdSpoolDir={tmp}/spool
TmpFS={tmp}
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
KillWait=2
NodeName=alpha,beta {hardware}
PartitionName=all Nodes=ALL Default=YES
"""


def daemon(name):
    """Debian adds "-wlm" to some of the names."""
    return min((USR / "sbin").glob(f"{name}*"))


@unittest.skipUnless((USR / "bin/sbatch").exists(), "Slurm has not been unpacked")
@unittest.skipIf("deny" in Path("/proc/self/setgroups").read_text(), "slurmd needs the real root")
@unittest.skipIf(HYDRA, "Debian's MPICH is not built for Slurm's PMIx")
class Slurm(ClusterTest):
    def setUp(self):
        super().setUp()
        plugins, = USR.glob("lib/*/slurm-wlm")
        self.env = ["env", f"SLURM_CONF={STATE}/slurm.conf", f"PATH={USR}/bin:{os.environ['PATH']}",
                    f"LD_LIBRARY_PATH={plugins}:{plugins.parent}", f"ARCH_RANK_TIMEOUT={LIMIT}"]
        STATE.mkdir()
        self.addCleanup(shutil.rmtree, STATE)
        hardware = self.run_on_alpha(daemon("slurmd"), "-C").splitlines()[0].split(maxsplit=1)[1]
        (STATE / "slurm.conf").write_text(
            CONFIGURATION.format(plugins=plugins, state=STATE, tmp=TMP, hardware=hardware))
        # The hosts see no control groups. This plugin can load without them, and stays unused.
        (STATE / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")

        self.run_on_alpha(daemon("mungekey"), f"--keyfile={STATE}/munge.key")
        for host in self.alpha, self.beta:
            self.serve(host, daemon("munged"), "--foreground", f"--key-file={STATE}/munge.key",
                       f"--socket={TMP}/munge", f"--pid-file={TMP}/pid", f"--seed-file={TMP}/seed")
            await_true(lambda: "munge" in host.run("ls", TMP).split(), "munged was ready")
        self.serve(self.alpha, daemon("slurmctld"), "-D")
        for host in self.alpha, self.beta:
            self.serve(host, daemon("slurmd"), "-D", "-d", daemon("slurmstepd"))
        await_true(lambda: self.run_on_alpha("sinfo", "-h", "-o", "%D %T") == "2 idle\n",
                   "both hosts were idle")

    def serve(self, host, *command):
        with open(STATE / "log", "a") as log:
            self.addCleanup(stop, host.start(*self.env, *command, stdout=log, stderr=log))

    def run_on_alpha(self, *command):
        return self.alpha.run(*self.env, *command)

    def submit(self, path, argument, *flags):
        """Submits the manual's script, in which ./program is this program with this argument."""
        for host in self.hosts:
            (host.home / "program").write_text(f"#!/bin/sh\nexec '{path}' {argument}\n")
            (host.home / "program").chmod(0o755)
        (self.alpha.home / "job.sh").write_text(manual_block("#SBATCH"))
        self.output = STATE / "output"
        self.output.write_text("")
        self.job = self.run_on_alpha("sbatch", "--parsable", "-o", self.output, *flags,
                                     "job.sh").strip()

    def outcome(self):
        """The job's last state."""
        def state():
            return self.run_on_alpha("squeue", "-h", "--states=all", "-j", self.job, "-o%T").strip()
        await_true(lambda: state() not in ("PENDING", "RUNNING", "COMPLETING"), "the job had ended")
        return state()

    def test_the_manuals_script_uses_every_core_of_one_host_or_two(self):
        for hosts in 1, 2:
            self.submit(BUILD / "tests/programs/scenario", "placement", f"--nodes={hosts}")
            self.assertEqual(self.outcome(), "COMPLETED", self.output.read_text())
            nodes = [json.loads(line) for line in self.output.read_text().splitlines()]
            self.assertEqual((len(nodes), len({node["process"] for node in nodes})), (128, hosts))
            self.assertEqual({(len(node["cores"]), node["idle"]) for node in nodes}, {(CORES, 0)})

    def test_two_ranks_share_one_host(self):
        self.submit(BUILD / "tests/programs/scenario", "placement", "--nodes=1",
                    "--ntasks-per-node=2", "--overcommit")
        self.assertEqual(self.outcome(), "COMPLETED", self.output.read_text())
        nodes = map(json.loads, self.output.read_text().splitlines())
        workers = {node["process"]: node["workers"] for node in nodes}
        self.assertEqual(len(workers), 2)
        self.assertLessEqual(sum(workers.values()), max(CORES, 2))

    def strike(self, fault):
        """Has a fault strike the far rank, and returns what was said once no rank is left."""
        self.submit(SILENCE, "talk", "--nodes=2")
        await_true(lambda: " beta\n" in self.output.read_text(), "the job was running")
        fault(*self.beta.processes(SILENCE.name))
        self.await_no(SILENCE.name)
        await_true(lambda: "alpha: task 0" in self.output.read_text(), "srun had spoken")
        return "\n".join(reports(self.output.read_text()))

    def test_a_killed_rank(self):
        self.strike(lambda pid: os.kill(pid, signal.SIGKILL))
        self.assertEqual(self.outcome(), "FAILED")

    def test_a_stopped_rank(self):
        self.assertRegex(self.strike(lambda pid: os.kill(pid, signal.SIGSTOP)), "rank 1 .* on beta")
        self.assertEqual(self.outcome(), "FAILED")

    def test_a_cut_link(self):
        self.assertRegex(self.strike(lambda pid: self.beta.cut()), "rank 1 .* on beta")
