"""Jobs that mpirun starts on several hosts."""

import json
import os
import shlex
import shutil
import signal
import time

from hosts import HYDRA, ClusterTest, manual_block
from manual_support import commands
from nnsim_support import birds, tensors_of
from silence_support import HANG, LIMIT, SILENCE, await_true, reports, talkers
from support import BUILD, MPIRUN, ROOT, program

NNSIM = program("nnsim")
TRAIN = [NNSIM, "train", "data.csv", "--grid", "2x2", "--workers", 1]


def mpirun(limit=None, **ranks):
    """The launcher for so many ranks on each host. Only the first host is told the timeout."""
    hosts = ",".join(f"{name}:{count}" for name, count in ranks.items())
    return ["env", f"ARCH_RANK_TIMEOUT={limit or ''}", MPIRUN, "-hosts" if HYDRA else "--host",
            hosts, "-n", sum(ranks.values()), "--bind-to", "none"]


class HostsTest(ClusterTest):
    def setUp(self):
        super().setUp()
        rows = "".join(",".join(map(str, row)) + "\n" for row in birds())
        (self.alpha.home / "data.csv").write_text(rows)

    def read(self, name):
        return (self.alpha.home / name).read_bytes()

    def failure_of(self, job):
        stderr = job.communicate(timeout=HANG)[1]
        self.assertNotEqual(job.returncode, 0)
        return stderr


class Results(HostsTest):
    def test_the_manuals_hostfile(self):
        (_, hostfile), (command, _) = commands("console", manual_block("-f hosts" if HYDRA else
                                                                       "--hostfile"))
        (self.alpha.home / "hosts").write_text(hostfile)
        self.install(BUILD / "tests/programs/scenario")
        output = self.alpha.run(MPIRUN, *shlex.split(command)[1:], "placement")
        nodes = [json.loads(line) for line in output.splitlines()]
        self.assertEqual((len(nodes), len({node["process"] for node in nodes})), (128, 2))
        self.assertEqual({node["idle"] for node in nodes}, {0})

    def test_a_model_has_the_same_bits_and_only_the_first_host_has_files(self):
        for flags in (["--layout", "spread", "--optimizer", "vogl", "--hidden", 300],
                      ["--layout", "replicated", "--optimizer", "adam"], ["--members", 4]):
            train = [*TRAIN, *flags, "--epochs", 5, "-o"]
            self.alpha.run(*train, "alone")
            for ranks in (dict(alpha=1, beta=1), dict(alpha=2, beta=2),
                          dict(alpha=1, beta=1, gamma=1)):
                with self.subTest(flags=flags, ranks=ranks):
                    self.alpha.run(*mpirun(**ranks), *train, "model")
                    self.assertEqual(self.read("model"), self.read("alone"))
                    (self.alpha.home / "model").unlink()
        predict = [NNSIM, "predict", "alone", "data.csv"]
        self.assertEqual(self.alpha.run(*mpirun(alpha=1, beta=1), *predict),
                         self.alpha.run(*predict))
        self.assertEqual([*self.beta.home.iterdir(), *self.gamma.home.iterdir()], [])

    def test_the_runtimes_suite_on_two_hosts_of_two_ranks(self):
        self.alpha.run(*mpirun(alpha=2, beta=2), "env", "-C", ROOT, BUILD / "tests/arch")

    def test_a_file_that_only_a_later_host_has_is_missed_once(self):
        shutil.move(self.alpha.home / "data.csv", self.beta.home)
        stderr = self.failure_of(self.start(*mpirun(alpha=1, beta=1), *TRAIN))
        self.assertRegex(stderr, "nnsim: .*data.csv")
        self.assertEqual(stderr.count("nnsim: "), 1)


class Faults(HostsTest):
    def last_words(self, job, name):
        """Checks that the ranks end on every host, and returns what the runtime said. A launcher
        may wait for its own daemon beyond a cut link, so that is mended once they have ended."""
        self.await_no(name)
        self.beta.mend()
        return "\n".join(reports(self.failure_of(job)))

    def interrupt_training(self, fault, **ranks):
        """Has the fault strike a training, and checks that the job ends on every host and that its
        checkpoint leads to the bits of an unbroken one. Returns what the runtime said."""
        train = [*TRAIN, "--optimizer", "adam", "--layout", "spread"]
        job = self.start(*mpirun(LIMIT, **ranks), *train, "--epochs", 10**8, "--quiet",
                         "--checkpoint", "state", "--checkpoint-every", 0.05)
        await_true((self.alpha.home / "state").exists, "there was a checkpoint")
        self.far = self.beta.processes("nnsim")
        fault()
        said = self.last_words(job, "nnsim")

        epochs = len(tensors_of(self.read("state"))["training.history"][1])
        self.alpha.run(*train, "--epochs", epochs + 3, "-o", "unbroken")
        self.alpha.run(*mpirun(alpha=1, gamma=1), *train, "--epochs", epochs + 3, "--resume",
                       "state", "-o", "model")
        self.assertEqual(self.read("model"), self.read("unbroken"))
        return said

    def test_a_killed_rank(self):
        self.interrupt_training(lambda: os.kill(self.far[0], signal.SIGKILL), alpha=1, beta=1)

    def test_a_stopped_rank(self):
        said = self.interrupt_training(lambda: os.kill(self.far[0], signal.SIGSTOP),
                                       alpha=2, beta=2)
        self.assertRegex(said, rf"^ARCH: rank \d \(process {self.far[0]} on beta\) has ")

    def test_a_cut_link(self):
        said = self.interrupt_training(self.beta.cut, alpha=2, beta=2)
        self.assertRegex(said, r"rank [23] \(process \d+ on beta\) has not answered for "
                         rf"{LIMIT} s, and 1 more is silent, so rank 0 on alpha ends the job")

    def test_a_cut_link_is_reported_after_a_minute_by_default(self):
        job = self.start(*mpirun(alpha=1, beta=1), SILENCE, "talk")
        talkers(job, 2)
        self.beta.cut()
        self.assertRegex(self.last_words(job, SILENCE.name), "on beta. has not answered for 60 s")

    def test_two_hosts_lose_each_other_while_the_first_hears_both(self):
        job = self.start(*mpirun(LIMIT, alpha=1, beta=1, gamma=1), SILENCE, "talk")
        talkers(job, 3)
        self.beta.estrange()
        self.gamma.estrange()
        self.assertRegex(self.last_words(job, SILENCE.name), "on (beta|gamma). has not answered")


class NoFaults(HostsTest):
    def assertGoesOn(self, job):
        (self.alpha.home / "enough").touch()
        stdout, stderr = job.communicate(timeout=HANG)
        self.assertEqual((job.returncode, stdout), (0, "talk: done\n"), stderr)

    def test_an_outage_of_twenty_seconds(self):
        job = self.start(*mpirun(alpha=1, beta=1), SILENCE, "talk")
        talkers(job, 2)
        self.beta.cut()
        time.sleep(20)
        self.beta.mend()
        self.assertGoesOn(job)

    def test_long_computations_in_and_out_of_runs(self):
        steps = ["away", "compute", "away", "meet", "away"]
        self.assertEqual(self.alpha.run(*mpirun(LIMIT, alpha=1, beta=1), SILENCE, *steps),
                         "compute: done\nmeet: done\n")

    def test_a_long_message_on_a_slow_link(self):
        self.beta.run("tc", "qdisc", "add", "dev", "eth0", "root", "tbf", "rate", "200mbit",
                      "burst", "256kb", "latency", "20ms")
        self.assertEqual(self.alpha.run(*mpirun(LIMIT, alpha=1, beta=1), SILENCE, "flood"),
                         "flood: done\n")

    def test_a_rank_that_was_started_in_a_debugger(self):
        if not shutil.which("gdb"):
            self.skipTest("needs gdb")
        commands = ["break meet", "run", f"shell sleep {2 * LIMIT}", "continue"]
        gdb = ["gdb", "-nx", "-batch", *(f"-ex={line}" for line in commands), "--args"]
        script = f'[ "$(uname -n)" = alpha ] || set -- {shlex.join(gdb)} "$@"; exec "$@"'
        output = self.alpha.run(*mpirun(LIMIT, alpha=1, beta=1), "sh", "-c", script, "sh", SILENCE,
                                "meet")
        self.assertIn("Breakpoint 1, meet", output)
        self.assertIn("meet: done", output)
