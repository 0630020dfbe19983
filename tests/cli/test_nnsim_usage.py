"""Flags, help, exit statuses and the standard streams."""

import os
import shlex
import unittest

from nnsim_support import NnsimTest, birds


class Usage(NnsimTest):
    def test_help_is_a_command_too(self):
        self.assertEqual(self.call("help", "eval").stdout, self.call("eval", "x", "-h").stdout)

    def test_wrong_usage_is_named(self):
        cases = {
            "": "Usage:",
            "trian": "did you mean 'train'",
            "--json train": "before --json",
            "train": "DATA is missing",
            "predict model": "DATA is missing",
            "info a b": "unexpected argument 'b'",
            "train d --epoch 3": "did you mean --epochs",
            "train d --frobnicate": "unknown flag --frobnicate",
            "train d --epochs": "--epochs needs a whole number",
            "train d --epochs --json": "--epochs needs a whole number",
            "train d --epochs -1": "--epochs needs a whole number from 1, not '-1'",
            "train d --epochs=1e3": "not '1e3'",
            "train d --epochs 99999999999999999999": "--epochs needs",
            "train d --epochs 1 --epochs 2": "--epochs is given twice",
            "train d --batch 0": "--batch needs 'all' or",
            "train d --rate nan": "--rate needs a number above 0",
            "train d --dropout 1": "--dropout needs a fraction",
            "train d --validation 20": "such as 0.2 or 20%",
            "train d --hidden 8,,4": "--hidden needs",
            "train d --hidden 8,0": "--hidden needs",
            "train d --grid 4x": "--grid needs",
            "train d --grid 4": "--grid needs",
            "train d --activation softmax": "one of tanh, logistic, relu, linear, not",
            "train d --json=yes": "--json takes no value",
            "train d -o ''": "-o needs",
            "train d --header --no-header": "exclude each other",
            "train d --separator ab": "--separator needs",
            "train d --test-targets t": "--test-targets needs --test",
            "train d --generate 9,2,2": "--generate and DATA",
            "train - --targets -": "cannot both be standard input",
            "train d -o d": "-o would overwrite d",
            "train d -o m --plot ./m": "-o would overwrite ./m",
            "train d --init m --checkpoint m": "--checkpoint would overwrite m",
            "train d --resume m --plot m": "--plot would overwrite m",
            "train d -o - --plot -": "cannot both use standard output",
            "train d -o /dev/stdout --json": "cannot both use standard output",
            "train d --checkpoint -": "--checkpoint needs a file",
            "train d --targets t --test e": "needs --test-targets",
            "predict m d -o o.npy --keep 1": "--keep",
            "export m --json": "standard output",
            "bench --layers 5": "at least two widths",
        }
        for line, message in cases.items():
            with self.subTest(line):
                result = self.fails(*shlex.split(line), saying=message, status=2)
                self.assertEqual(result.stdout, "")

    def test_data_on_standard_input_is_not_overwritten(self):
        with open(self.folder / self.write("data.csv", birds())) as data:
            self.fails("train", "-", "-o", "data.csv", stdin=data, status=2,
                       saying="-o would overwrite data.csv")

    def test_settings_that_do_not_go_together_are_wrong_usage(self):
        data = self.write("data.csv", birds())
        self.fails("train", data, "--optimizer", "vogl", "--batch", 8, saying="batch", status=2)
        self.fails("train", data, "--class-weights", "1,2", saying="2 weights for 3", status=2)
        self.fails("train", data, "--class-weights", "owl=2", saying="'owl'", status=2)

    def test_a_bad_setting_in_the_environment_is_named(self):
        self.fails("train", self.write("data.csv", birds()), env={"ARCH_GRID": "big"},
                   saying=["ARCH_GRID", "big"], status=2)

    def test_the_data_is_never_overwritten_under_another_name(self):
        os.symlink(self.write("data.csv", birds()), self.folder / "link")
        self.fails("train", "data.csv", "-o", "link", saying="would overwrite data.csv", status=2)

    def test_control_codes_in_names_do_not_reach_the_terminal(self):
        self.assertNotIn("\x1b", self.fails("info", "a\x1b[2J", saying="[2J").stderr)


class Streams(NnsimTest):
    def setUp(self):
        super().setUp()
        self.train(birds(), "--epochs", 2)

    @unittest.skipUnless(os.path.exists("/dev/full"), "no /dev/full")
    def test_a_full_stdout_is_a_failure(self):
        for line in ("predict model data.csv", "predict model data.csv --json", "info model",
                     "eval model data.csv", "export model", "train data.csv --epochs 1", "--help"):
            with self.subTest(line), open("/dev/full", "w") as full:
                self.fails(*line.split(), stdout=full, saying="No space left")

    def test_a_closed_stdout_fails_but_spoils_no_file(self):
        self.fails("train", "data.csv", "--epochs", 2, "-o", "again", stdout=None,
                   preexec_fn=lambda: os.close(1), saying="cannot write")
        self.assertEqual(self.read("again"), self.read("model"))

    def test_a_closed_stdout_costs_no_plot(self):
        for line in ("train data.csv --epochs 2 --json", "tables --model-only --table 3",
                     "memory capacity --bits 32", "memory times --bits 64 --nodes 2"):
            with self.subTest(line):
                self.write("plot.svg", "earlier")
                self.fails(*line.split(), "--plot", "plot.svg", stdout=None,
                           preexec_fn=lambda: os.close(1), saying="cannot write")
                self.assertIn(b"</svg>", self.read("plot.svg"))

    def test_a_reader_that_leaves_gets_no_message(self):
        reader, writer = os.pipe()
        os.close(reader)
        result = self.call("predict", "model", "data.csv", "-q", stdout=writer, status=1)
        self.assertEqual(result.stderr, "")
        self.call("train", "data.csv", "--epochs", 2, "-o", "again", stderr=writer)
        os.close(writer)
        self.assertEqual(self.read("again"), self.read("model"))

    def test_data_comes_from_stdin(self):
        text = self.read("data.csv").decode()
        self.call("train", "-", "--epochs", 2, "-o", "again", input=text)
        self.assertEqual(self.read("again"), self.read("model"))
        self.assertEqual(self.call("predict", "model", "-", input=text).stdout,
                         self.call("predict", "model", "data.csv").stdout)
