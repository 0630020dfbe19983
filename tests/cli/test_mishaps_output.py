"""A full disk, a lost stdout or a kill: no crash, no false success, no damaged or stray file."""

import os
import random
import resource
import signal
import time

import support
from mishap_support import PRINTERS, TRAIN, WRITERS, MishapTest, limit, mishap
from support import FULL, ProgramTest


class FullDisk(MishapTest):
    def test_the_earlier_file_stays_wherever_the_room_ends(self):
        for line in WRITERS:
            size = len(self.written_by(line))
            for room in [0, size // 2, size - 1] if FULL else [size - 1]:
                with self.subTest(line, room=room):
                    self.fails(*line.split(), saying=["out", "too large"],
                               preexec_fn=limit(resource.RLIMIT_FSIZE, room))
                    self.assertNothingWritten()

    def test_a_full_device_is_reported(self):
        for line in WRITERS:
            with self.subTest(line):
                self.fails(*line.replace(" out", " /dev/full").split(), saying="No space left")

    @support.unsanitized
    def test_the_disk_may_fill_after_the_last_write(self):
        for line in WRITERS if FULL else WRITERS[1:2]:
            for calls in "fsync", "linkat", "rename", "access,fsync", "access,rename":
                with self.subTest(line, calls=calls):
                    self.fails(*line.split(), env=mishap(FAIL_CALL=calls), saying="No space left")
                    self.assertNothingWritten()

    @support.unsanitized
    def test_a_file_is_saved_where_it_cannot_be_nameless(self):
        written = self.written_by(WRITERS[0])
        self.call(*WRITERS[0].split(), env=mishap(FAIL_CALL="access,linkat"))
        self.assertEqual(self.read("out"), written)
        self.assertFiles(*self.files)


def lost_outputs():
    """The ways in which stdout can be lost, as options for a call."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe, open("/dev/full", "w") as full:
        yield "closed", dict(stdout=None, preexec_fn=lambda: os.close(1))
        yield "unread", dict(stdout=pipe)
        yield "full", dict(stdout=full)


class LostStdout(MishapTest):
    def test_every_command_fails(self):
        lines = PRINTERS + [f"{line} --json" for line in PRINTERS]
        for line in lines + ["export model", f"{TRAIN} -o -", "--help", "--version"]:
            for way, options in lost_outputs():
                with self.subTest(line, way=way):
                    self.fails(*line.split(), saying=[] if way == "unread" else "cannot write",
                               **options)

    def test_no_file_takes_the_place_of_a_closed_stream(self):
        for line in WRITERS:
            with self.subTest(line):
                written = self.written_by(line)
                result = self.call(*line.split(), status=None,
                                   preexec_fn=lambda: os.closerange(0, 3))
                self.assertIn(result.returncode, [0, 1])
                self.assertEqual(self.read("out"), written)


class LostStdoutOfArchbench(ProgramTest):
    program = "archbench"

    def test_it_fails(self):
        for way, options in lost_outputs():
            with self.subTest(way):
                result = self.call("echo", "--dimension=1", "--lengths=8", status=None, **options)
                self.assertEqual(result.returncode, -signal.SIGPIPE if way == "unread" else 1)


class Kills(MishapTest):
    def test_a_run_that_is_killed_again_and_again_ends_with_the_same_bytes(self):
        """A checkpoint follows every step, so most kills come while one is being written."""
        draw = random.Random(1)
        start = "train data.csv --hidden 200,200 --optimizer adam --grid 1x2".split()
        self.call(*start, "--epochs", 1, "--checkpoint", "out")
        for _ in range(200 if FULL else 8):
            process = self.start("train", "data.csv", "--resume", "out", "--epochs", 10**6,
                                 "--checkpoint", "out", "--checkpoint-every", 1e-9)
            self.await_line(process, "epoch")
            time.sleep(draw.uniform(0, 0.02))
            process.kill()
            self.assertEqual(process.wait(), -signal.SIGKILL)
            for stray in set(os.listdir(self.folder)) - set(self.files):
                self.call("info", stray)  # killed between naming and renaming, so it is whole
                os.remove(self.folder / stray)

        done = self.json("train", "data.csv", "--resume", "out", "--epochs", 1)["epochs"]
        self.call("train", "data.csv", "--resume", "out", "--epochs", done + 2, "-o", "resumed")
        self.call(*start, "--epochs", done + 2, "-o", "unbroken")
        self.assertTrue(self.read("resumed") == self.read("unbroken"))
