"""Package installation, on a pretend machine whose only programs are the test's own."""

import shutil
import subprocess
import unittest

import support
from support import ROOT

# A library or program is there once the pretend apt-get has made a file with its package's name.
PROGRAMS = {
    "cc": "exit 0",
    "ls": "exit 1",
    "pkg-config": 'case $2 in jansson) test -e libjansson-dev;; check) test -e check;; esac',
    "python3": "", "c++": "", "gdb": "", "man": "", "qemu-x86_64": "", "valgrind": "",
    "id": 'echo "$PRETEND_UID"',
    "sudo": 'echo sudo >>log; exec "$@"',
    "apt-get": 'echo "$*" >>log\n'
               'for name; do case $name in dataset-*) exit 100;; [a-z]*) : >"$name";; esac; done',
}


class Packages(support.ProgramTest):
    def setUp(self):
        super().setUp()
        (self.folder / "bin").mkdir()
        (self.folder / "bin/env").symlink_to(shutil.which("env"))
        for name, script in PROGRAMS.items():
            self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n")
            (self.folder / "bin" / name).chmod(0o755)
        self.write("log", "")

    def packages(self, *args, status=0, uid="0"):
        env = {"PATH": str(self.folder / "bin"), "PRETEND_UID": uid, "FASHION": "absent"}
        result = subprocess.run([ROOT / ".make/packages", *args], cwd=self.folder, env=env,
                                capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def test_checking_names_what_is_missing_and_installs_nothing(self):
        self.assertIn("libjansson-dev", self.packages("check", "build", status=1).stderr)
        self.assertEqual(self.read("log"), b"")

    def test_installing_prints_its_command_and_is_needed_once(self):
        command = "install -y --no-install-recommends libjansson-dev check"
        self.assertIn(f"apt-get {command}", self.packages("install", "build", "test").stdout)
        self.assertEqual(self.packages("install", "build", "test").stdout, "")
        self.assertEqual(self.read("log").decode().splitlines(), ["update", command])

    def test_an_ordinary_user_goes_through_sudo(self):
        self.assertIn("sudo ", self.packages("install", "build", uid="1000").stdout)
        self.assertEqual(self.read("log").count(b"sudo"), 2)

    def test_work_goes_on_without_the_data_set(self):
        self.assertIn("without: dataset-fashion-mnist",
                      self.packages("install", "build", "run").stderr)

    def test_other_systems_get_the_names(self):
        (self.folder / "bin/apt-get").unlink()
        self.assertIn("libjansson-dev", self.packages("install", "build", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
