"""What the programs show at a terminal: progress, lines that fit, help and hints."""

import os
import re
import subprocess
import unittest

from help_support import commands, flags_of, help_of
from nnsim_support import NnsimTest, birds, plane
from support import program
from terminal_support import Terminal
from test_scheme_examples import dictionary, invented_words, vowel_rows

CLOCK = r" \(\d+ s\)"
MANY = 10 ** 9


class TerminalTest(NnsimTest):
    def terminal(self, line, **options):
        name, *arguments = line.split()
        return Terminal(self, program(name), *arguments, **options)

    def assertFits(self, lines, columns=80):
        self.assertTrue(lines)
        self.assertEqual([line for line in lines if len(line) > columns], [])


class Progress(TerminalTest):
    def test_every_long_task_says_what_it_is_doing(self):
        self.train(birds(), "--epochs", 1)
        self.write("bits", "0110\n1010\n")
        self.call("memory", "store", "bits", "-o", "memory")
        self.write("words", dictionary(invented_words(150)))
        self.write("list", "\n".join(invented_words(150)))
        self.write("frames", "\n".join(vowel_rows()))
        os.mkfifo(self.folder / "slow")  # nobody writes to it, so its readers wait
        tasks = {
            "nnsim train slow": "reading the data" + CLOCK,
            "nnsim eval model slow": "scoring the rows" + CLOCK,
            "nnsim bench --layers 2,2 --seconds 1000": "timing the steps" + CLOCK,
            "nnsim tables --table 3 --widths 2 --seconds 1000": "measuring 1 of 1: Table 3",
            "nnsim memory store slow -o other": "storing the patterns" + CLOCK,
            "nnsim memory recall memory slow": "reading the memory and the cues" + CLOCK,
            "nnsim memory capacity --bits 64 --seeds 100000": r"\d+ of 100000 seeds",
            f"archbench echo --dimension 1 --repetitions {MANY}": "dimension 1 of 1: echo",
            "archbench sweep --model cm5 -- sleep 1000": "modelling 1 host" + CLOCK,
            "solve slow": "reading the matrix" + CLOCK,
            "regression slow": "reading the matrix" + CLOCK,
            "components slow": "reading the matrix" + CLOCK,
            "conjugate_gradient slow": "reading the matrix" + CLOCK,
            f"heat 2 {MANY}": f"taking {MANY} steps" + CLOCK,
            f"neural_net --layers 2,2 --patterns 2 --iterations {MANY}": r"iteration \d+ of",
            f"nettalk words --cubes --epochs {MANY}": "training by psbp on 1 node, seed 1 of 5",
            f"nettalk words --original --words list --epochs {MANY}": "common words, epoch",
            f"vowels frames --rate 1e-6 --epochs {MANY}": "training by pssd on a 4-cube",
            "tokamak --scaling --iterations 200": r"modelling [a-z ]+ on \d+ of 30 processors",
        }
        env = {"ARCH_WORKERS": "1", "ARCH_GRID": "1x2"}
        terminals = [self.terminal(line, env=env) for line in tasks]
        for terminal, (line, pattern) in zip(terminals, tasks.items()):
            with self.subTest(line):
                terminal.wait_for(pattern + r".*\x1b\[K")
                os.killpg(terminal.process.pid, 9)
                self.assertFits(terminal.drawn(), 79)

    def test_an_epoch_is_one_line_that_loses_whole_fields_on_a_narrow_terminal(self):
        self.write("data.csv", birds())
        train = f"nnsim train data.csv --workers 1 --epochs {MANY // 1000}"
        wide, narrow = self.terminal(train), self.terminal(train, columns=50)
        for terminal, columns, rest in [(wide, 79, r"  val .* MCUPS.*"),
                                        (narrow, 49, r"(  (val \S+|rate \S+|\d+ MCUPS))*")]:
            terminal.wait_for(r"\repoch .*\x1b\[K\repoch .*\x1b\[K")
            self.assertFits(terminal.drawn(), columns)
            self.assertRegex(terminal.drawn()[-1], rf"^epoch \d+/\d+  error \S+{rest}({CLOCK})?$")

    def test_results_replace_the_line_and_quiet_never_draws_it(self):
        self.train(plane(), "--epochs", 1)
        results = self.call("eval", "model", "data.csv").stdout.split("\n")
        for name in "slow", "slower":
            os.mkfifo(self.folder / name)
        quiet = self.terminal("nnsim eval model slower --quiet")
        usual = self.terminal("nnsim eval model slow")
        usual.wait_for(CLOCK)
        for terminal, name in (usual, "slow"), (quiet, "slower"):
            self.write(name, self.read("data.csv"))
            self.assertEqual(terminal.screen(), results)
        self.assertEqual(quiet.drawn(), [])

    def test_a_log_gets_whole_lines_and_no_control_codes(self):
        self.program = "neural_net"
        process = self.start("--layers", "2,2", "--patterns", 2, "--iterations", MANY,
                             stdout=subprocess.DEVNULL)
        self.assertRegex(process.stderr.buffer.readline(), rb"\Aiteration \d+ of \d+\n\Z")


class Widths(TerminalTest):
    def test_the_tables_fit_without_being_folded(self):
        flags = "--patterns 512 --widths 32 --repetitions 1 --grid 1x2"
        lines = self.call("tables", *flags.split()).stdout.split("\n")
        self.assertFits(lines)
        self.assertEqual(len([line for line in lines if re.match(r"Table \d:", line)]), 4)

    def test_a_table_that_is_too_wide_comes_in_parts_which_keep_every_cell(self):
        line = "nnsim tables --table 2 --patterns 512,1024 --widths 32 --model-only --quiet"
        whole, parts = (self.terminal(line, columns=n).screen() for n in (80, 30))
        self.assertFits(parts[2:9], 30)
        self.assertEqual(parts[5], "")
        for row in range(2, 5):
            key, *rest = parts[row + 4].split()
            self.assertEqual(key, parts[row].split()[0])
            self.assertEqual(parts[row].split() + rest, whole[row].split())

    def test_a_training_fits_and_breaks_no_word(self):
        self.write("data.csv", birds())
        line = "nnsim train data.csv --epochs 3 -o model"
        screen = self.terminal(line).screen()
        self.assertFits(screen)
        logged, = re.findall(r"^Training: .*", self.call(*line.split()[1:]).stderr, re.M)
        self.assertGreater(len(logged), 80)
        self.assertIn(logged, "\n".join(screen).replace("\n  ", " "))
        self.assertEqual(re.findall(r"^epoch (\d)/3 ", "\n".join(screen), re.M), ["1", "3"])

    def test_all_help_fits(self):
        for command in ["nnsim", "nnsim memory", *commands()]:
            with self.subTest(command):
                self.assertFits(help_of(command).splitlines())


class Hints(NnsimTest):
    def test_memory_has_its_own_help(self):
        text = self.call("memory", "--help").stdout
        self.assertEqual(re.findall(r"^  (\w+(?: \w+)?)  ", text, re.M),
                         ["memory store", "memory recall", "memory capacity", "memory times"])
        self.assertEqual(self.call("help", "memory").stdout, text)
        self.assertEqual(self.call("memory", status=2).stderr, text)

    def test_familiar_names_lead_to_ours(self):
        for line, ours in {"train d --lr 0.1": "--rate", "train d --cv=5": "--folds",
                           "train d --batch_size 8": "--batch", "train d -j 2": "--workers",
                           "train d --layers 8,4": "--hidden", "bench --hidden 8": "--layers",
                           "train d --test-size 0.2": "--validation", "fit d": "'train'",
                           "predict m d --proba": "--probabilities", "score m d": "'eval'"}.items():
            self.fails(*line.split(), saying=f"did you mean {ours}?", status=2)
        self.assertNotIn("did you mean", self.call("predict", "--lr", 1, status=2).stderr)

    def test_the_help_names_every_built_in_machine(self):
        known = re.search(r"neither (.*) nor", self.call("tables", "--model", "x", status=2).stderr)
        for command in commands():
            if "--model" in flags_of(command):
                self.assertIn(known[1], " ".join(help_of(command).split()), command)

    def test_an_ensemble_runs_under_a_model_and_names_the_flags_that_exclude_it(self):
        task = ["train", "--generate", "40,2,2", "--epochs", 1, "--folds", 2]
        self.assertEqual(self.json(*task, "--model", "cm5", "--grid", "1x2")["members"], 2)
        self.fails(*task, "--layout", "spread", saying=["--folds", "--layout spread"], status=2)


if __name__ == "__main__":
    unittest.main()
