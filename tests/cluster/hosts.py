"""Hosts made of namespaces, and a switch between them. It works only under `isolate`.

A host has its own name, address, shared memory, temporary folder and home. The home has the same
path on every host, and other contents. All share the machine's programs and its cores.
"""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from manual_support import blocks
from silence_support import HANG, await_true
from support import MPIRUN, ROOT, output_of, stop

SCRATCH = Path("/var/spool")
HOME, TMP = SCRATCH / "home", SCRATCH / "tmp"
ADDRESSES = {"alpha": "192.0.2.1", "beta": "192.0.2.2", "gamma": "192.0.2.3"}
NAMESPACES = ["--net", "--mount", "--uts", "--ipc"]
HYDRA = "HYDRA" in output_of(MPIRUN, "--version")

# What a login finds on every host. Open MPI cannot know that the hosts share their cores, and UCX
# would notice that they share a kernel.
LOGIN = {"PATH": f"{ROOT}/tests/cluster/bin:{os.environ['PATH']}", "HOME": HOME, "TMPDIR": TMP,
         "OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
         "OMPI_MCA_mpi_yield_when_idle": 1, "UCX_TLS": "self,tcp"}


def ip(*words):
    return output_of("ip", *words)


def manual_block(holding):
    """The block of the manual's page on clusters that holds this text."""
    block, = [text for _, _, text in blocks(ROOT / "doc/runtime/clusters.md") if holding in text]
    return block


def build_switch():
    if not (SCRATCH / "isolated").exists():
        raise SystemExit("These tests change the network, so only make test-cluster may run them.")
    if not HOME.exists():
        HOME.mkdir()
        TMP.mkdir()
        names = {"localhost": "127.0.0.1", **ADDRESSES}
        (SCRATCH / "hosts").write_text("".join(f"{names[name]} {name}\n" for name in names))
        output_of("mount", "--bind", SCRATCH / "hosts", "/etc/hosts")
        ip("link", "add", "switch", "up", "type", "bridge")


class Host:
    def __init__(self, name):
        build_switch()
        self.name, self.folder = name, SCRATCH / name
        self.home = self.folder / "home"
        self.home.mkdir(parents=True)
        boot = f"""hostname {name}
                   mount --bind {self.home} {HOME}
                   mount -t tmpfs tmp {TMP}
                   mount -t tmpfs shm /dev/shm
                   mount -t sysfs sys /sys
                   echo up && exec cat"""
        self.keeper = subprocess.Popen(["unshare", *NAMESPACES, "sh", "-ec", boot],
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.keeper.stdout.readline() == b"up\n", f"{name} did not start"
        self.network = os.readlink(f"/proc/{self.keeper.pid}/ns/net")
        enter = ["nsenter", "-t", self.keeper.pid, *NAMESPACES,
                 "env", "-i", "-C", HOME, *(f"{key}={value}" for key, value in LOGIN.items())]
        self.enter = self.folder / "enter"
        self.enter.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, enter))} "$@"\n')
        self.enter.chmod(0o755)

        ip("link", "add", name, "up", "master", "switch", "type", "veth",
           "peer", "name", "eth0", "netns", self.keeper.pid)
        self.run("ip", "-batch", "-", feed="link set lo up\nlink set eth0 addrgenmode none\n"
                 f"address add {ADDRESSES[name]}/24 dev eth0\nlink set eth0 up\n")

    def start(self, *command, **popen):
        streams = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        return subprocess.Popen([self.enter, *map(str, command)], text=True, **{**streams, **popen})

    def run(self, *command, feed=""):
        """What a command prints. It is a test's failure if the command fails."""
        process = self.start(*command, stdin=subprocess.PIPE)
        stdout, stderr = process.communicate(feed, timeout=10 * HANG)
        assert process.returncode == 0, f"{command}\n{stdout}{stderr}"
        return stdout

    def processes(self, name=None):
        """The live processes of this host, or those with a name."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(folder / "ns/net") == self.network and \
                        name in (None, (folder / "comm").read_text().strip()):
                    found.append(int(folder.name))
        return [pid for pid in found if pid != self.keeper.pid]

    def cut(self):
        """Loses every packet from now on, with no sign of it at either end."""
        (self.folder / "cut").touch()
        ip("link", "set", self.name, "nomaster")

    def mend(self):
        ip("link", "set", self.name, "master", "switch")
        (self.folder / "cut").unlink(missing_ok=True)

    def estrange(self):
        """Loses the packets between this host and others that are estranged."""
        ip("link", "set", self.name, "type", "bridge_slave", "isolated", "on")

    def kill_all(self):
        pids = self.processes()
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return not pids

    def remove(self):
        await_true(self.kill_all, f"{self.name} was empty")
        ip("link", "delete", self.name)
        self.keeper.communicate()
        shutil.rmtree(self.folder)


class ClusterTest(unittest.TestCase):
    """Gives each test the fresh hosts self.alpha, self.beta and self.gamma."""

    def setUp(self):
        self.hosts = self.alpha, self.beta, self.gamma = [Host(name) for name in ADDRESSES]
        for host in self.hosts:
            self.addCleanup(host.remove)

    def start(self, *command):
        """Starts a command on the first host. The test's end stops it."""
        job = self.alpha.start(*command)
        self.addCleanup(stop, job)
        return job

    def install(self, path):
        """Makes a program ./program on every host."""
        for host in self.hosts:
            (host.home / "program").symlink_to(path)

    def await_no(self, name):
        await_true(lambda: not any(host.processes(name) for host in self.hosts),
                   f"no host ran {name}")
