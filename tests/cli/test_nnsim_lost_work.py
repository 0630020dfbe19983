"""No signal, repeated command or failed write costs a training. Runs that are broken off have no
end of their own, so no verdict depends on how fast they are."""

import re
import signal
import stat

from nnsim_support import NnsimTest, birds
from support import TIMEOUT, needs_mpi

FLAGS = "--optimizer adam --batch 8 --dropout 0.1 --hidden 8 --seed 5 --grid 1x3".split()
ENDLESS = ["train", "data.csv", *FLAGS, "--epochs", 10**9]
BRIEF = ["train", "data.csv", *FLAGS, "--epochs", 3]


def hear_signals():
    for number in signal.SIGINT, signal.SIGHUP:
        signal.signal(number, signal.SIG_DFL)


class LostWorkTest(NnsimTest):
    def setUp(self):
        super().setUp()
        self.write("data.csv", birds())

    def interrupt(self, *flags, number=signal.SIGINT):
        """Signals an endless run, and returns the checkpoint that it says to resume."""
        process = self.start(*ENDLESS, *flags, preexec_fn=hear_signals)
        self.await_line(process, "epoch")
        process.send_signal(number)
        said = process.stderr.read()
        self.assertEqual(process.wait(), 1, said)
        return re.search(r"continue with --resume (.*)", said)[1]

    def assertResumes(self, checkpoint):
        """The training goes on to the bytes of an unbroken one."""
        epochs = self.json("train", "data.csv", "--resume", checkpoint, "--epochs", 1)["epochs"] + 2
        self.call("train", "data.csv", "--resume", checkpoint, "--epochs", epochs, "-o", "model")
        self.call("train", "data.csv", *FLAGS, "--epochs", epochs, "-o", "unbroken")
        self.assertTrue(self.read("model") == self.read("unbroken"))

    def assertPrivate(self, name):
        self.assertEqual(stat.S_IMODE((self.folder / name).stat().st_mode), 0o600)


class Signals(LostWorkTest):
    def test_a_signal_leaves_a_checkpoint_that_goes_once_the_model_is_saved(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            self.write("model", "earlier")
            checkpoint = self.interrupt("-o", "model", number=number)
            self.assertEqual(self.read("model"), b"earlier")
            self.assertPrivate(checkpoint)
            self.assertResumes(checkpoint)
            self.assertFiles("data.csv", "model", "unbroken")

    def test_a_kill_leaves_the_regular_checkpoint(self):
        process = self.start(*ENDLESS, "-o", "model")
        self.await_line(process, "note: the training so far is kept in model.autosave")
        process.kill()
        process.wait()
        self.assertResumes("model.autosave")

    @needs_mpi
    def test_the_regular_checkpoint_outlives_a_launcher(self):
        job = self.start(*ENDLESS, "-o", "model", "--checkpoint-every", 0.01, ranks=2)
        self.await_line(job, "note: the training so far is kept in model.autosave")
        job.terminate()
        job.communicate(timeout=TIMEOUT)
        self.assertResumes("model.autosave")

    def test_checkpoints_on_the_way_change_nothing_and_are_removed(self):
        for flags in FLAGS, "--scheme pabp --momentum 0.5 --grid 1x2".split(), ["--grid", "1x2"]:
            self.call("train", "data.csv", *flags, "--epochs", 5, "-o", "plain")
            self.call("train", "data.csv", *flags, "--epochs", 5, "-o", "model",
                      "--checkpoint-every", 1e-9)
            self.assertEqual(self.read("model"), self.read("plain"))
            self.assertFiles("data.csv", "model", "plain")

    def test_a_checkpoint_that_was_named_is_resumed_but_not_removed(self):
        self.assertResumes(self.interrupt("--checkpoint", "state"))
        self.assertFiles("data.csv", "state", "model", "unbroken")

    def test_an_automatic_checkpoint_that_was_put_aside_is_resumed_but_not_removed(self):
        (self.folder / "backup").mkdir()
        kept = "backup/model.autosave"
        (self.folder / self.interrupt("-o", "model")).rename(self.folder / kept)
        before = self.read(kept)
        self.assertResumes(kept)
        self.assertEqual(self.read(kept), before)

    def test_a_numbered_automatic_checkpoint_goes_too(self):
        first = self.interrupt("-o", "model")
        self.assertResumes(self.interrupt("-o", "model"))
        self.assertFiles("data.csv", first, "model", "unbroken")


class OtherTrainings(LostWorkTest):
    def test_their_checkpoint_is_not_replaced(self):
        self.call(*BRIEF, "--checkpoint", "state")
        self.call(*BRIEF, "--checkpoint", "other")
        before = self.read("state")
        for flags in (["--checkpoint", "state"], ["-o", "state"],
                      ["--resume", "other", "--checkpoint", "state"]):
            result = self.fails(*BRIEF, *flags, saying=["another training", "--resume"], status=2)
            self.assertNotIn("epoch 1", result.stderr)
            self.assertEqual(self.read("state"), before)

    def test_their_automatic_checkpoint_is_neither_replaced_nor_removed(self):
        first = self.interrupt("-o", "model")
        before = self.read(first)
        self.assertNotEqual(self.interrupt("-o", "model"), first)
        self.call(*BRIEF, "-o", "model", "--checkpoint-every", 1e-9)
        self.assertEqual(self.read(first), before)

    def test_one_that_takes_the_name_later_is_not_replaced(self):
        process = self.start(*ENDLESS, "--checkpoint", "state", "--checkpoint-every", 10**6)
        self.await_line(process, "epoch")
        self.call(*BRIEF, "--checkpoint", "state")
        before = self.read("state")
        process.terminate()
        elsewhere = re.search(r"continue with --resume (.*)", process.stderr.read())[1]
        self.assertEqual(self.read("state"), before)
        self.assertResumes(elsewhere)


class FailedWrites(LostWorkTest):
    def test_a_model_that_cannot_be_saved_is_kept_elsewhere(self):
        self.call(*BRIEF, "-o", "plain")
        self.fails(*BRIEF, "-o", "/dev/full", saying=["No space left", "kept in model.rescued"])
        self.assertEqual(self.read("model.rescued"), self.read("plain"))
        self.assertPrivate("model.rescued")

    def test_a_checkpoint_that_cannot_be_written_does_not_cost_the_model(self):
        self.call(*BRIEF, "-o", "plain")
        result = self.fails(*BRIEF, "-o", "model", "--checkpoint", "/dev/full",
                            "--checkpoint-every", 1e-9, saying="/dev/full")
        self.assertEqual(result.stderr.count("warning: no checkpoint"), 1)
        self.assertIn("No space left", result.stderr.splitlines()[-1])
        self.assertEqual(self.read("model"), self.read("plain"))

    def test_an_interrupted_training_is_kept_although_its_folder_is_gone(self):
        (self.folder / "gone").mkdir()
        process = self.start(*ENDLESS, "-o", "gone/model", "--checkpoint-every", 10**6)
        self.await_line(process, "epoch")
        (self.folder / "gone").rmdir()
        process.terminate()
        self.assertIn("continue with --resume model.autosave", process.stderr.read())
        self.assertResumes("model.autosave")
